// Scopes and macros over isoprof.h, for C++17 and later.
//
//   isoprof::Library library;
//   isoprof::OwnedIsolate page("page");
//   isoprof::MutatorScope running(page);
//   ISOPROF_VM_TAG("Compile");
//   ISOPROF_SPAN("compiler", "parse", "bytes", source.size(), "url", url);
//
// With ISOPROF_DISABLE defined, all of this compiles to nothing and the library need not be linked:
// objects do nothing, handles are 0, and the macros do not evaluate their arguments.
//
// A class named ...Scope, and a macro that declares one, acts on the calling thread. It must be a
// local variable that ends on that thread, so it may not live across a co_await. All else may be
// used from any thread. Nothing here throws, and nothing may run in a signal handler. Costs are in
// the words of isoprof.h: stores, clock, lock.
#ifndef ISOPROF_ISOPROF_HPP_
#define ISOPROF_ISOPROF_HPP_

#include <atomic>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <type_traits>
#include <utility>

#include "isoprof.h"

// The two forms have namespaces of their own, so that one program can hold both.
#ifdef ISOPROF_DISABLE
#define ISOPROF_FORM_ disabled
#define ISOPROF_CALL_(...) decltype(__VA_ARGS__)()
#else
#define ISOPROF_FORM_ enabled
#define ISOPROF_CALL_(...) __VA_ARGS__
#endif

namespace isoprof {
inline namespace ISOPROF_FORM_ {
namespace internal {

class Pinned {
 public:
  Pinned() = default;
  Pinned(const Pinned&) = delete;
  Pinned& operator=(const Pinned&) = delete;
};

}  // namespace internal

// isoprof_init, and isoprof_shutdown if that succeeded. Several may nest. Cost: system calls.
class Library : internal::Pinned {
 public:
  explicit Library(const isoprof_options* options = nullptr) noexcept
      : status_(ISOPROF_CALL_(isoprof_init(options))) {}
  ~Library() {
    if (status_ == ISOPROF_OK) ISOPROF_CALL_(isoprof_shutdown());
  }
  // If it is not ISOPROF_OK, isoprof_last_error says why, and all other calls do nothing.
  isoprof_status status() const noexcept { return status_; }

 private:
  const isoprof_status status_;
};

// Creates an isolate and destroys it. It converts to its handle. Cost: lock.
class OwnedIsolate {
 public:
  OwnedIsolate() = default;
  explicit OwnedIsolate(const char* name) noexcept
      : handle_(ISOPROF_CALL_(isoprof_isolate_create(name))) {}
  OwnedIsolate(OwnedIsolate&& other) noexcept : handle_(std::exchange(other.handle_, 0)) {}
  OwnedIsolate& operator=(OwnedIsolate other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~OwnedIsolate() {
    if (handle_ != 0) ISOPROF_CALL_(isoprof_isolate_destroy(handle_));
  }
  operator isoprof_isolate() const noexcept { return handle_; }  // NOLINT(*-explicit-constructor)

 private:
  isoprof_isolate handle_ = 0;
};

// Registers and names this thread, and unregisters it. It does not nest. Cost: lock.
class ThreadScope : internal::Pinned {
 public:
  explicit ThreadScope(const char* name) noexcept {
    static_cast<void>(ISOPROF_CALL_(isoprof_thread_register(name)));
  }
  ~ThreadScope() { ISOPROF_CALL_(isoprof_thread_unregister()); }
};

// This thread runs the isolate's code. Cost: clock and one atomic update, at each end.
class MutatorScope : internal::Pinned {
 public:
  explicit MutatorScope(isoprof_isolate isolate) noexcept
      : scope_(ISOPROF_CALL_(isoprof_isolate_enter(isolate))) {}
  ~MutatorScope() { ISOPROF_CALL_(isoprof_isolate_exit(scope_)); }

 private:
  const isoprof_scope scope_;
};

// This thread works for the isolate beside its mutator, as a collector does. Cost: clock.
class HelperScope : internal::Pinned {
 public:
  explicit HelperScope(isoprof_isolate isolate) noexcept
      : scope_(ISOPROF_CALL_(isoprof_isolate_enter_as_helper(isolate))) {}
  ~HelperScope() { ISOPROF_CALL_(isoprof_isolate_exit(scope_)); }

 private:
  const isoprof_scope scope_;
};

// Sets this thread's VM tag, and puts the previous one back. Cost: stores.
class VmTagScope : internal::Pinned {
 public:
  explicit VmTagScope(isoprof_name tag) noexcept
      : previous_(ISOPROF_CALL_(isoprof_set_vm_tag(tag))) {}
  ~VmTagScope() { static_cast<void>(ISOPROF_CALL_(isoprof_set_vm_tag(previous_))); }

 private:
  const isoprof_name previous_;
};

// The same for the isolate's user tag. Scopes of one isolate must nest, so leave them to its
// mutator. Cost: stores.
class UserTagScope : internal::Pinned {
 public:
  UserTagScope(isoprof_isolate isolate, isoprof_name tag) noexcept
      : isolate_(isolate), previous_(ISOPROF_CALL_(isoprof_isolate_set_user_tag(isolate, tag))) {}
  ~UserTagScope() {
    static_cast<void>(ISOPROF_CALL_(isoprof_isolate_set_user_tag(isolate_, previous_)));
  }

 private:
  const isoprof_isolate isolate_;
  const isoprof_name previous_;
};

// An interpreter frame, shown inside the native function that declares this. Its end also drops the
// frames that were pushed after it. Cost: stores.
class FrameScope : internal::Pinned {
 public:
  explicit FrameScope(isoprof_name function) noexcept {
    depth_ = ISOPROF_CALL_(isoprof_frame_push(function, this));
  }
  ~FrameScope() { ISOPROF_CALL_(isoprof_frame_restore(depth_)); }
  // Only while this is the newest frame.
  void SetLine(uint32_t line) const noexcept { ISOPROF_CALL_(isoprof_frame_set_line(line)); }

 private:
  uint32_t depth_ = 0;
};

// This thread is not sampled. Cost: stores.
class NoSamplingScope : internal::Pinned {
 public:
  NoSamplingScope() noexcept { ISOPROF_CALL_(isoprof_sampling_disable()); }
  ~NoSamplingScope() { ISOPROF_CALL_(isoprof_sampling_enable()); }
};

// An event's argument, from an integer, enum, float or string. The string must outlive the result.
// Cost: stores; a string_view is copied, as by isoprof_temp_text.
template <typename Value>
isoprof_arg MakeArg(isoprof_name key, const Value& value) noexcept {
  if constexpr (std::is_integral_v<Value> || std::is_enum_v<Value>) {
    return ISOPROF_CALL_(isoprof_arg_int(key, static_cast<int64_t>(value)));
  } else if constexpr (std::is_floating_point_v<Value>) {
    return ISOPROF_CALL_(isoprof_arg_float(key, static_cast<double>(value)));
  } else if constexpr (std::is_same_v<Value, std::string>) {
    return MakeArg(key, value.c_str());
  } else if constexpr (std::is_same_v<Value, std::string_view>) {
    return MakeArg(key, ISOPROF_CALL_(isoprof_temp_text(value.data(), value.size())));
  } else {
    return ISOPROF_CALL_(isoprof_arg_string(key, value));
  }
}

// A span whose stream or name is known only at run time; ISOPROF_SPAN is for the others.
// Cost: clock at each end, or one test while the stream is off.
class SpanScope : internal::Pinned {
 public:
  SpanScope(isoprof_stream stream, isoprof_name name) noexcept
      : span_(ISOPROF_CALL_(isoprof_span_begin(stream, name))) {}
  // For a one-off name, which takes no room in the name table.
  SpanScope(isoprof_stream stream, const char* text) noexcept
      : span_(ISOPROF_CALL_(isoprof_span_begin_text(stream, text))) {}
  // Ends a span that has been begun.
  explicit SpanScope(isoprof_span span) noexcept : span_(span) {}
  ~SpanScope() { ISOPROF_CALL_(isoprof_span_end(span_)); }

  // Takes what MakeArg takes, and copies it.
  template <typename Value>
  void AddArg(isoprof_name key, const Value& value) const noexcept {
    if (span_ != 0) ISOPROF_CALL_(isoprof_span_add_arg(span_, MakeArg(key, value)));
  }

 private:
  const isoprof_span span_;
};

// isoprof_intern_function. Cost: lock.
inline isoprof_name Intern(const char* text, const char* file = nullptr,
                           uint32_t line = 0) noexcept {
  return ISOPROF_CALL_(isoprof_intern_function(text, file, line));
}
// isoprof_async_id. Cost: one atomic update.
inline uint64_t NewAsyncId() noexcept { return ISOPROF_CALL_(isoprof_async_id()); }

// For `isoprof record --keep-last`.
inline void RequestSnapshot([[maybe_unused]] const char* reason) noexcept {
  ISOPROF_CALL_(isoprof_request_snapshot(isoprof_intern(reason)));
}

namespace internal {

// A name or stream, looked up at its first use after isoprof_init. As a static it needs no guard,
// and threads that race store the same value.
class Cached {
 public:
  template <typename LookUp>
  uint32_t Get(LookUp look_up) noexcept {
    uint32_t value = value_.load(std::memory_order_acquire);
    if (value == 0 && (value = look_up()) != 0) value_.store(value, std::memory_order_release);
    return value;
  }
  isoprof_name Name(const char* text, const char* file = nullptr, uint32_t line = 0) noexcept {
    return Get([=] { return Intern(text, file, line); });
  }

 private:
  std::atomic<uint32_t> value_{0};
};

#ifdef ISOPROF_DISABLE

template <typename... Values>
char Unused(const Values&...);

#else

// What one use of an event's macro keeps in static storage.
class Site {
 public:
  // The stream, or 0 while it is off.
  isoprof_stream IfOn(const char* name) noexcept {
    const isoprof_stream stream = stream_.Get([=] { return isoprof_stream_get(name); });
    return isoprof_stream_may_be_on(stream) ? stream : 0;
  }

  template <typename... Pairs>
  isoprof_span Begin(isoprof_stream stream, const char* name, const Pairs&... pairs) noexcept {
    const isoprof_span span = isoprof_span_begin(stream, name_.Name(name));
    ForEachArg<0>([=](isoprof_arg arg) { isoprof_span_add_arg(span, arg); }, pairs...);
    return span;
  }

  template <typename... Pairs>
  void Instant(isoprof_stream stream, const char* name, const Pairs&... pairs) noexcept {
    const auto write = [](isoprof_stream to, isoprof_name what, uint64_t, const isoprof_arg* args,
                          size_t count) { isoprof_instant(to, what, args, count); };
    Write(write, stream, name, 0, pairs...);
  }

  void Counter(isoprof_stream stream, const char* name, double value) noexcept {
    isoprof_counter(stream, name_.Name(name), value);
  }

  template <typename Writer, typename... Pairs>
  void Write(Writer write, isoprof_stream stream, const char* name, uint64_t id,
             const Pairs&... pairs) noexcept {
    isoprof_arg args[sizeof...(Pairs) / 2 + 1] = {};
    size_t count = 0;
    ForEachArg<0>([&](isoprof_arg arg) { args[count++] = arg; }, pairs...);
    write(stream, name_.Name(name), id, args, count);
  }

 private:
  static constexpr size_t kMaxArgs = 8;

  template <size_t kIndex, typename Use>
  void ForEachArg(Use) noexcept {}
  template <size_t kIndex, typename Use, size_t kKeySize, typename Value, typename... Pairs>
  void ForEachArg(Use use, const char (&key)[kKeySize], const Value& value,
                  const Pairs&... pairs) noexcept {
    static_assert(kIndex < kMaxArgs, "an isoprof macro takes at most 8 arguments");
    use(MakeArg(keys_[kIndex].Name(key), value));
    ForEachArg<kIndex + 1>(use, pairs...);
  }

  Cached stream_;
  Cached name_;
  Cached keys_[kMaxArgs];
};

#endif

}  // namespace internal
}  // namespace ISOPROF_FORM_
}  // namespace isoprof

// ---- Macros. Streams, names and keys are string literals, and each use of a macro looks them up
// once, at the cost of a lock. A macro that declares a scope may stand once on a line. ----

// ISOPROF_VM_TAG("GC"), ISOPROF_USER_TAG(isolate, "login"), ISOPROF_FRAME("eval"): the scopes
// above, until the end of the block. The frame has this file and line. Cost: stores.
#define ISOPROF_VM_TAG(name) \
  ISOPROF_NAMED_(VmTagScope, (ISOPROF_SITE_(VmTagScope).Name("" name)), name)
#define ISOPROF_USER_TAG(isolate, name) \
  ISOPROF_NAMED_(UserTagScope, (isolate, ISOPROF_SITE_(UserTagScope).Name("" name)), isolate, name)
#define ISOPROF_FRAME(name) \
  ISOPROF_NAMED_(FrameScope, (ISOPROF_SITE_(FrameScope).Name("" name, __FILE__, __LINE__)), name)

// Events. After the name, and the id if there is one, come up to eight pairs of a key and what
// MakeArg takes. Cost: clock. While the stream is off, two loads, and no argument is evaluated.

// ISOPROF_SPAN("gc", "mark", "objects", count), until the end of the block.
#define ISOPROF_SPAN(stream, ...) ISOPROF_SPAN_(stream, __VA_ARGS__)
// ISOPROF_INSTANT("jit", "deoptimized", "reason", why)
#define ISOPROF_INSTANT(stream, ...) \
  ISOPROF_EVENT_(stream, Instant(isoprof_on_, "" __VA_ARGS__), __VA_ARGS__)
// ISOPROF_COUNTER("gc", "heap bytes", size)
#define ISOPROF_COUNTER(stream, name, value) \
  ISOPROF_EVENT_(stream, Counter(isoprof_on_, "" name, static_cast<double>(value)), name, value)
// ISOPROF_ASYNC_BEGIN("io", "fetch", id, "url", url), with an id from NewAsyncId.
#define ISOPROF_ASYNC_BEGIN(stream, ...) ISOPROF_ASYNC_(isoprof_async_begin, stream, __VA_ARGS__)
#define ISOPROF_ASYNC_INSTANT(stream, ...) \
  ISOPROF_ASYNC_(isoprof_async_instant, stream, __VA_ARGS__)
#define ISOPROF_ASYNC_END(stream, ...) ISOPROF_ASYNC_(isoprof_async_end, stream, __VA_ARGS__)
// ISOPROF_FLOW_BEGIN("mail", "send", id), and the same where the message is handled.
#define ISOPROF_FLOW_BEGIN(stream, ...) ISOPROF_ASYNC_(isoprof_flow_begin, stream, __VA_ARGS__)
#define ISOPROF_FLOW_END(stream, ...) ISOPROF_ASYNC_(isoprof_flow_end, stream, __VA_ARGS__)

// ---- The macros' parts ----

#define ISOPROF_PASTE_(a, b) a##b
#define ISOPROF_JOIN_(a, b) ISOPROF_PASTE_(a, b)
#define ISOPROF_SITE_(kind) ISOPROF_JOIN_(isoprof_site_##kind, __LINE__)
#define ISOPROF_LOCAL_(kind) ISOPROF_JOIN_(isoprof_local_##kind, __LINE__)
#define ISOPROF_ASYNC_(write, stream, ...) \
  ISOPROF_EVENT_(stream, Write(write, isoprof_on_, "" __VA_ARGS__), __VA_ARGS__)

#ifdef ISOPROF_DISABLE

#define ISOPROF_UNUSED_(...) static_cast<void>(sizeof(::isoprof::internal::Unused(__VA_ARGS__)))
#define ISOPROF_NAMED_(type, arguments, ...) ISOPROF_UNUSED_(__VA_ARGS__)
#define ISOPROF_SPAN_(stream, ...) ISOPROF_UNUSED_("" stream, __VA_ARGS__)
#define ISOPROF_EVENT_(stream, call, ...) ISOPROF_UNUSED_("" stream, __VA_ARGS__)

#else

#define ISOPROF_NAMED_(type, arguments, ...)              \
  static ::isoprof::internal::Cached ISOPROF_SITE_(type); \
  const ::isoprof::type ISOPROF_LOCAL_(type) arguments
#define ISOPROF_SPAN_(stream, ...)                                                               \
  static ::isoprof::internal::Site ISOPROF_SITE_(Span);                                          \
  const isoprof_stream ISOPROF_LOCAL_(Stream) = ISOPROF_SITE_(Span).IfOn("" stream);             \
  const ::isoprof::SpanScope ISOPROF_LOCAL_(Span)(                                               \
      ISOPROF_LOCAL_(Stream) ? ISOPROF_SITE_(Span).Begin(ISOPROF_LOCAL_(Stream), "" __VA_ARGS__) \
                             : 0)
#define ISOPROF_EVENT_(stream, call, ...)                                                     \
  do {                                                                                        \
    static ::isoprof::internal::Site isoprof_site_;                                           \
    if (const isoprof_stream isoprof_on_ = isoprof_site_.IfOn("" stream)) isoprof_site_.call; \
  } while (false)

#endif

#endif  // ISOPROF_ISOPROF_HPP_
