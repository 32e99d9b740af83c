// The starts of those structures of Lua 5.4 that the profiler reads. A VM's own author has the real
// ones at hand, but Lua installs only its public headers.
#pragma once

#include <cstdint>
#include <lua.hpp>

static_assert(LUA_VERSION_NUM == 504 && sizeof(void*) == 8);

struct Proto {
  char header[24];
  int instruction_count;
  int line_count;
  int child_count;
  int local_count;
  int line_mark_count;
  int first_line;
  char between[16];
  const uint32_t* code;
  Proto** children;
  void* upvalues;
  const int8_t* line_changes;
  const void* line_marks;
  char rest[24];
};
constexpr size_t kTypeOfProto = LUA_NUMTYPES + 1;

struct LuaClosure {
  char header[24];
  Proto* proto;
};

struct Call {
  static constexpr uint16_t kIsInC = 2, kIsFresh = 4;

  LuaClosure** function;
  void* top;
  Call* previous;
  Call* next;
  const uint32_t* saved_pc;
  char between[22];
  uint16_t status;
};

struct Coroutine {
  char header[32];
  Call* newest_call;
};

extern "C" void luaV_execute(lua_State* thread, void* call);
