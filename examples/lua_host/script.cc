#include "script.h"

#include <filesystem>
#include <utility>

#include "coroutines.h"
#include "frames.h"

Script::Script(std::string path)
    : path_(std::move(path)), isolate_(std::filesystem::path(path_).stem().string().c_str()) {}

std::optional<Script::Clock::time_point> Script::RunTurn() {
  const isoprof::MutatorScope running(isolate_);
  ++turns_;
  ISOPROF_SPAN("host", "turn", "number", turns_);
  if (wait_id_ != 0) ISOPROF_ASYNC_END("io", "wait", wait_id_);

  int status = state_ ? LUA_OK : Load();
  if (status == LUA_OK) status = Resume();
  if (status == LUA_YIELD) {
    CollectIfDue();
    return due_;
  }
  if (status != LUA_OK) {
    const char* message = main_ ? lua_tostring(main_, -1) : "no memory for a Lua state";
    error_ = message ? message : path_ + ": an error that is not a string";
    ISOPROF_INSTANT("host", "error", "message", error_);
  }
  ISOPROF_VM_TAG("GC");
  const Fiber running_finalizers(state_.get());
  state_.reset();
  return std::nullopt;
}

int Script::Load() {
  ISOPROF_VM_TAG("Compile");
  ISOPROF_SPAN("host", "load", "path", path_);
  state_.reset(lua_newstate(Heap::Allocate, &heap_));
  lua_State* state = state_.get();
  if (!state) return LUA_ERRMEM;
  // Every coroutine gets a copy of this pointer.
  *static_cast<Script**>(lua_getextraspace(state)) = this;
  luaL_openlibs(state);
  ReplaceCoroutineFunctions(state);
  const luaL_Reg functions[] = {{"wait", Wait}, {"span", Span}, {"tag", Tag}, {}};
  lua_newtable(state);
  luaL_setfuncs(state, functions, 0);
  lua_setglobal(state, "host");
  // Lua tells no one when it collects, so the host does that itself, between turns.
  lua_gc(state, LUA_GCSTOP);

  main_ = lua_newthread(state);
  return luaL_loadfilex(main_, path_.c_str(), "t");
}

int Script::Resume() {
  int results = 0;
  wait_id_ = 0;
  due_ = Clock::now();
  const Fiber running(main_);
  const int status = lua_resume(main_, nullptr, 0, &results);
  if (status == LUA_YIELD) lua_pop(main_, results);
  return status;
}

void Script::CollectIfDue() {
  const int heap_kb = lua_gc(state_.get(), LUA_GCCOUNT);
  ISOPROF_COUNTER("gc", "heap KB", heap_kb);
  if (heap_kb < collect_at_kb_) return;
  ISOPROF_VM_TAG("GC");
  ISOPROF_SPAN("gc", "collect", "heap KB", heap_kb);
  const Fiber running_finalizers(state_.get());
  lua_gc(state_.get(), LUA_GCCOLLECT);
  const int live_kb = lua_gc(state_.get(), LUA_GCCOUNT);
  ISOPROF_COUNTER("gc", "heap KB", live_kb);
  collect_at_kb_ = 2 * live_kb;
}

int Script::Wait(lua_State* thread) {
  constexpr lua_Integer kDayMs = 86'400'000;
  Script& script = Of(thread);
  const char* what = luaL_checkstring(thread, 1);
  const lua_Integer ms = luaL_checkinteger(thread, 2);
  luaL_argcheck(thread, ms >= 0 && ms <= kDayMs, 2, "must be from 0 to a day, in milliseconds");
  if (thread != script.main_ || !lua_isyieldable(thread)) {
    return luaL_error(thread, "host.wait cannot be called inside a coroutine, span or callback");
  }
  script.due_ = Clock::now() + std::chrono::milliseconds(ms);
  script.wait_id_ = isoprof::NewAsyncId();
  ISOPROF_ASYNC_BEGIN("io", "wait", script.wait_id_, "for", what);
  return lua_yield(thread, 0);
}

// A span must end on its thread. lua_pcall sees to that: it catches errors, and forbids yields.
int Script::Span(lua_State* thread) {
  static const isoprof_stream stream = isoprof_stream_get("script");
  const char* name = luaL_checkstring(thread, 1);
  luaL_checktype(thread, 2, LUA_TFUNCTION);
  int status = LUA_OK;
  {
    const isoprof::SpanScope span(stream, name);
    status = lua_pcall(thread, lua_gettop(thread) - 2, LUA_MULTRET, 0);
  }
  return status == LUA_OK ? lua_gettop(thread) - 1 : lua_error(thread);
}

int Script::Tag(lua_State* thread) {
  const char* name = luaL_optstring(thread, 1, nullptr);
  isoprof_isolate_set_user_tag(Of(thread).isolate_, name ? isoprof::Intern(name) : 0);
  return 0;
}
