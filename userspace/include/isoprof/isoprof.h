/* isoprof's C API, for virtual machines and other programs that run isolates.
 *
 * Unless its comment says otherwise, a function may be called from any thread at any time, but not
 * from a signal handler. Before isoprof_init and after isoprof_shutdown, calls do nothing and
 * return 0. Null, stale and unbalanced arguments are counted and ignored. Strings are copied, and
 * may hold any bytes. Handles are integers, and 0 means none. Option structs start with their own
 * size, and a field left at zero means its default.
 *
 * With ISOPROF_DISABLE defined, every call compiles to nothing and the library need not be linked.
 * Arguments are then not evaluated, and results are 0; the calls that record give
 * ISOPROF_ERROR_UNAVAILABLE.
 *
 * Costs: "stores" is a few nanoseconds, with no lock or system call. "Clock" adds one read of the
 * cycle counter. "Lock" takes a short lock and may allocate. A thread's first call costs a lock.
 */
#ifndef ISOPROF_ISOPROF_H_
#define ISOPROF_ISOPROF_H_

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "frame_layout.h"

#if defined(_WIN32)
#if defined(ISOPROF_STATIC)
#define ISOPROF_API
#elif defined(ISOPROF_BUILDING)
#define ISOPROF_API __declspec(dllexport)
#else
#define ISOPROF_API __declspec(dllimport)
#endif
#else
#define ISOPROF_API __attribute__((visibility("default")))
#endif

/* For the hottest calls: skips the jump through the procedure linkage table. */
#if defined(__GNUC__) && !defined(__clang__) && defined(__ELF__) && __GNUC__ >= 6
#define ISOPROF_HOT_API ISOPROF_API __attribute__((noplt))
#else
#define ISOPROF_HOT_API ISOPROF_API
#endif

#if defined(__GNUC__)
#define ISOPROF_PRINTF(text, first) __attribute__((format(printf, text, first)))
#else
#define ISOPROF_PRINTF(text, first)
#endif

#ifdef __cplusplus
extern "C" {
#endif

typedef uint32_t isoprof_name;
typedef uint32_t isoprof_stream;
typedef uint64_t isoprof_isolate;
typedef uint64_t isoprof_scope;
typedef uint64_t isoprof_span;

typedef enum isoprof_status {
  ISOPROF_OK = 0,
  ISOPROF_ERROR_ARGUMENT = 1,    /* a bad option, path, handle or environment variable */
  ISOPROF_ERROR_STATE = 2,       /* not initialized, already started, or nothing recorded */
  ISOPROF_ERROR_UNAVAILABLE = 3, /* the backend cannot run here, or this is libisoprof-core */
  ISOPROF_ERROR_SYSTEM = 4,      /* a file or memory failed */
  ISOPROF_ERROR_FULL = 5         /* a table has reached its quota */
} isoprof_status;

/* ---- Start-up ---- */

typedef struct isoprof_options {
  size_t size;
  /* Gets the library's own messages, on any thread, until the last shutdown returns. That shutdown
   * waits for calls that are under way. Default: stderr if ISOPROF_LOG is set. */
  void (*log)(const char* line, void* data);
  void* log_data;
  /* What the fallback samples with on POSIX systems: ISOPROF_SIGNAL, else SIGURG. No handler is set
   * until it does. ISOPROF_NO_SIGNAL rules the fallback out, and spares its sleeping thread. */
  int signal;
  /* Where the VM's own frames lie; see frame_layout.h. A process has one layout, which any of its
   * calls of isoprof_init may give. */
  const isoprof_frame_layout* frame_layout;
} isoprof_options;

#define ISOPROF_NO_SIGNAL (-1)

/* Calls pair up and nest; the first init and the last shutdown count. Names and streams stay valid
 * for the life of the process; the last shutdown stops recording, unregisters every thread, and
 * destroys every isolate and all code. With ISOPROF_OUTPUT set, init starts recording, and shutdown
 * or exit writes the file. Cost: system calls. */
ISOPROF_API isoprof_status isoprof_init(const isoprof_options* options);
ISOPROF_API void isoprof_shutdown(void);

/* Why this thread's last failed call failed, and the cure. Never null; valid until the next one. */
ISOPROF_API const char* isoprof_last_error(void);
/* "MAJOR.MINOR.PATCH". Works before init. */
ISOPROF_API const char* isoprof_version(void);
/* Nanoseconds on the clock of samples and events: CLOCK_MONOTONIC on Linux. Works before init. */
ISOPROF_API int64_t isoprof_now(void);

/* Equal strings give equal names. Names are never freed, so give one-off names as text instead.
 * The second form also says where a function starts, for isoprof_frame_push. Cost: lock. */
ISOPROF_API isoprof_name isoprof_intern(const char* utf8);
ISOPROF_API isoprof_name isoprof_intern_function(const char* utf8, const char* file, uint32_t line);

/* A name for one request or the like, such as its user tag. It takes room only until it is
 * released, and is cut at 216 bytes. It gives 0 if 131,072 are in use. Cost: lock. */
ISOPROF_API isoprof_name isoprof_intern_brief(const char* utf8);
ISOPROF_API void isoprof_release_brief(isoprof_name name);

/* Makes a string for any of these calls of bytes that have no NUL at their end. It lies in one of
 * eight buffers that the thread uses in turn, and is cut at 1,024 bytes. Cost: a copy. */
ISOPROF_API const char* isoprof_temp_text(const char* bytes, size_t length);

/* ---- Threads: each of these acts on the calling thread ---- */

/* Registering again updates the name; NULL keeps it. A thread that exits is unregistered.
 * Unregistering leaves its isolates and drops its tag and frames. Cost: lock. */
ISOPROF_API isoprof_status isoprof_thread_register(const char* name);
ISOPROF_API void isoprof_thread_unregister(void);

/* These nest. Cost: stores. */
ISOPROF_API void isoprof_sampling_disable(void);
ISOPROF_API void isoprof_sampling_enable(void);
/* Whether a recorder may sample this thread now: sampling is not disabled, and its isolate is
 * neither paused nor switched off. Cost: stores. */
ISOPROF_API bool isoprof_sampling_enabled(void);

/* Says what the VM is doing, as in "GC" or "Compile", and returns the previous tag. Cost: stores.
 */
ISOPROF_HOT_API isoprof_name isoprof_set_vm_tag(isoprof_name tag);

/* Says where the paths of the frame layout start for this thread, and returns the previous root.
 * It is mostly the VM's own state of the thread. NULL means no frames. Cost: stores. */
ISOPROF_HOT_API const void* isoprof_set_frame_root(const void* root);

/* For a VM without a frame layout: pushes an interpreter frame, and returns the depth before it.
 * `anchor` is an address in the native frame that runs the function. NULL means that of the direct
 * caller, so a wrapper must not pass it. Frames with one anchor keep their order. Restoring to what
 * a push returned drops that frame and all after it, so it survives longjmp and exceptions.
 * set_line gives the newest frame's current line. Cost: stores. */
ISOPROF_HOT_API uint32_t isoprof_frame_push(isoprof_name function, const void* anchor);
ISOPROF_HOT_API void isoprof_frame_restore(uint32_t depth);
ISOPROF_HOT_API void isoprof_frame_set_line(uint32_t line);

/* ---- Isolates ---- */

/* Cost: lock. */
ISOPROF_API isoprof_isolate isoprof_isolate_create(const char* name);
ISOPROF_API void isoprof_isolate_destroy(isoprof_isolate isolate);
/* Calls `visitor` for each isolate that is live now, the oldest first, until it returns false. It
 * may make any call. Cost: lock. */
ISOPROF_API void isoprof_visit_isolates(bool (*visitor)(isoprof_isolate isolate, const char* name,
                                                        void* data),
                                        void* data);

/* The calling thread works for the isolate until the exit, which it must make itself: as the
 * mutator that runs its code, or as a helper such as a collector or compiler. Entering registers
 * the thread, and nests; an exit also leaves the scopes inside it. Cost: clock and one atomic
 * update. */
ISOPROF_API isoprof_scope isoprof_isolate_enter(isoprof_isolate isolate);
ISOPROF_API isoprof_scope isoprof_isolate_enter_as_helper(isoprof_isolate isolate);
ISOPROF_API void isoprof_isolate_exit(isoprof_scope scope);

/* A paused isolate takes no mutator samples and accrues no idle time. Cost: as entering. */
ISOPROF_API void isoprof_isolate_set_paused(isoprof_isolate isolate, bool paused);
/* Off: no samples of its mutator or helpers, and no idle time. Cost: as entering. */
ISOPROF_API void isoprof_isolate_set_profiling(isoprof_isolate isolate, bool on);
/* Labels its mutator's samples, and returns the previous tag. Cost: stores. */
ISOPROF_HOT_API isoprof_name isoprof_isolate_set_user_tag(isoprof_isolate isolate,
                                                          isoprof_name tag);

/* ---- Generated code ---- */

/* Each sample is named for the code that was there at its time. Added or moved code replaces what
 * it overlaps. To be unwound, the code must keep a frame pointer. Cost: lock. */
ISOPROF_API void isoprof_code_add(const void* start, size_t size, const char* name);
/* The code from `offset` on is of that line. */
typedef struct isoprof_code_line {
  uint32_t offset;
  uint32_t line;
} isoprof_code_line;
/* The same with the code's file, and up to 16,384 lines in any order. The lowest offset has the
 * line on which the function starts. */
ISOPROF_API void isoprof_code_add_with_source(const void* start, size_t size, const char* name,
                                              const char* file, const isoprof_code_line* lines,
                                              size_t count);
ISOPROF_API void isoprof_code_move(const void* from, const void* to);
ISOPROF_API void isoprof_code_remove(const void* start);

/* ---- Allocations ---- */

/* Call the first for each block that the VM allocates, and the second before it frees one. While a
 * recorder wants allocations, a fair sample of the bytes gets its stack, and stays live until its
 * block is freed. `block` need only tell live blocks apart, and is NULL if nothing will free it.
 * Both may be called inside malloc. Cost: about 2 ns; a sample takes some microseconds. */
ISOPROF_HOT_API void isoprof_allocation(const void* block, size_t size);
ISOPROF_HOT_API void isoprof_deallocation(const void* block);

/* ---- Timeline: while its stream is on, an event costs clock; while it is off, one test ---- */

/* Stream names are matched without regard to letter case. Cost: lock. */
ISOPROF_API isoprof_stream isoprof_stream_get(const char* name);
/* Overrides the lists that recorders give. No stream is on while nothing records. Cost: lock. */
ISOPROF_API void isoprof_stream_set_enabled(isoprof_stream stream, bool enabled);
ISOPROF_API bool isoprof_stream_enabled(isoprof_stream stream);

typedef enum isoprof_arg_type {
  ISOPROF_ARG_INT = 1,
  ISOPROF_ARG_FLOAT = 2,
  ISOPROF_ARG_STRING = 3,
  ISOPROF_ARG_EVENT_NAME = 4 /* no argument, but a one-off name for the event, in value.string */
} isoprof_arg_type;

typedef struct isoprof_arg {
  isoprof_name key;
  uint32_t type; /* isoprof_arg_type */
  union {
    int64_t integer;
    double real;
    const char* string;
  } value;
} isoprof_arg;

/* These only build a value. A formatted string is kept in one of eight
 * buffers that the thread uses in turn, and is cut at 1,024 bytes. */
ISOPROF_API isoprof_arg isoprof_arg_int(isoprof_name key, int64_t value);
ISOPROF_API isoprof_arg isoprof_arg_float(isoprof_name key, double value);
ISOPROF_API isoprof_arg isoprof_arg_string(isoprof_name key, const char* value);
ISOPROF_API isoprof_arg isoprof_arg_format(isoprof_name key, const char* format, ...)
    ISOPROF_PRINTF(2, 3);
ISOPROF_API isoprof_arg isoprof_arg_event_name(const char* text);

/* A span belongs to the isolate that it began in, and must end on the thread that began it, unless
 * it is suspended. begin returns 0 while the stream is off. */
ISOPROF_HOT_API isoprof_span isoprof_span_begin(isoprof_stream stream, isoprof_name name);
ISOPROF_API isoprof_span isoprof_span_begin_text(isoprof_stream stream, const char* text);
ISOPROF_API void isoprof_span_add_arg(isoprof_span span, isoprof_arg arg);
ISOPROF_HOT_API void isoprof_span_end(isoprof_span span);
/* For a span that is open when its fiber is switched out. Suspending ends the handle, and fills in
 * `suspended`, which needs no freeing. Resuming, on any thread, gives a new handle. Each stretch
 * that runs is shown as a span, and the whole as async work of the same name. */
typedef struct isoprof_suspended_span {
  uint64_t opaque[16];
} isoprof_suspended_span;
ISOPROF_API void isoprof_span_suspend(isoprof_span span, isoprof_suspended_span* suspended);
ISOPROF_API isoprof_span isoprof_span_resume(const isoprof_suspended_span* suspended);
/* The times are those of isoprof_now. */
ISOPROF_API void isoprof_span_complete(isoprof_stream stream, isoprof_name name, int64_t begin_ns,
                                       int64_t end_ns, const isoprof_arg* args, size_t count);

ISOPROF_API void isoprof_instant(isoprof_stream stream, isoprof_name name, const isoprof_arg* args,
                                 size_t count);
ISOPROF_API void isoprof_counter(isoprof_stream stream, isoprof_name name, double value);

/* An id that is unique in the process, and below 2^53, so that a double holds it. Its work may
 * begin in one isolate and end in another. Works before init. Cost: one atomic update. */
ISOPROF_API uint64_t isoprof_async_id(void);
/* Events with one id and stream belong together, whichever threads write them. An id that the
 * caller chose counts only within its isolate, except that an instant or end outside any isolate
 * belongs to the begin that has its id and stream. */
ISOPROF_API void isoprof_async_begin(isoprof_stream stream, isoprof_name name, uint64_t id,
                                     const isoprof_arg* args, size_t count);
ISOPROF_API void isoprof_async_instant(isoprof_stream stream, isoprof_name name, uint64_t id,
                                       const isoprof_arg* args, size_t count);
ISOPROF_API void isoprof_async_end(isoprof_stream stream, isoprof_name name, uint64_t id,
                                   const isoprof_arg* args, size_t count);

/* A flow is an arrow, as from the sending of a message to its handling in another isolate. Its two
 * ends have the same stream, and an id that no other flow under way in the process has. */
ISOPROF_API void isoprof_flow_begin(isoprof_stream stream, isoprof_name name, uint64_t id,
                                    const isoprof_arg* args, size_t count);
ISOPROF_API void isoprof_flow_end(isoprof_stream stream, isoprof_name name, uint64_t id,
                                  const isoprof_arg* args, size_t count);

/* Asks each `isoprof record --keep-last` that records this process to write what it holds, as after
 * a slow frame or request. `reason` goes into the snapshot, and may be 0. Requests that come close
 * together share one. In-process, use isoprof_write. Cost: lock. */
ISOPROF_API void isoprof_request_snapshot(isoprof_name reason);

/* ---- Recording in-process. In libisoprof-core these give ISOPROF_ERROR_UNAVAILABLE, or 0 ---- */

typedef enum isoprof_backend {
  ISOPROF_BACKEND_DEFAULT = 0, /* ISOPROF_BACKEND, else auto */
  ISOPROF_BACKEND_AUTO = 1,
  ISOPROF_BACKEND_BPF = 2,
  ISOPROF_BACKEND_FALLBACK = 3,
  ISOPROF_BACKEND_NONE = 4 /* the timeline alone */
} isoprof_backend;

typedef enum isoprof_mode { ISOPROF_MODE_CPU = 0, ISOPROF_MODE_WALL = 1 } isoprof_mode;

typedef enum isoprof_recorder {
  ISOPROF_RECORDER_DEFAULT = 0, /* ISOPROF_RECORDER, else ring */
  ISOPROF_RECORDER_RING = 1,    /* the newest, in fixed memory */
  ISOPROF_RECORDER_ENDLESS = 2, /* everything */
  ISOPROF_RECORDER_STREAM = 3   /* to output_path or on_event as it goes */
} isoprof_recorder;

typedef enum isoprof_role {
  ISOPROF_ROLE_NONE = 0,
  ISOPROF_ROLE_MUTATOR = 1,
  ISOPROF_ROLE_HELPER = 2
} isoprof_role;
typedef enum isoprof_thread_state {
  ISOPROF_THREAD_RUNNING = 0,
  ISOPROF_THREAD_BLOCKED = 1,
  ISOPROF_THREAD_WAITING_FOR_CPU = 2
} isoprof_thread_state;

typedef enum isoprof_frame_kind {
  ISOPROF_FRAME_NATIVE = 0,
  ISOPROF_FRAME_KERNEL = 1,
  ISOPROF_FRAME_JIT = 2,
  ISOPROF_FRAME_INTERPRETED = 3,
  ISOPROF_FRAME_MARKER = 4 /* [truncated] */
} isoprof_frame_kind;

typedef enum isoprof_event_kind {
  ISOPROF_EVENT_SPAN = 0,
  ISOPROF_EVENT_INSTANT = 1,
  ISOPROF_EVENT_COUNTER = 2,
  ISOPROF_EVENT_ASYNC_BEGIN = 3,
  ISOPROF_EVENT_ASYNC_INSTANT = 4,
  ISOPROF_EVENT_ASYNC_END = 5,
  ISOPROF_EVENT_FLOW_BEGIN = 6,
  ISOPROF_EVENT_FLOW_END = 7
} isoprof_event_kind;

/* What callbacks get is valid during the call. Its strings are never null, but may be empty. */

/* It comes in arrays, so it never grows; nor does isoprof_arg. */
typedef struct isoprof_frame {
  const char* function;
  const char* file;
  const char* module;
  uint64_t address; /* in the module's own address space */
  uint32_t line;
  uint32_t kind; /* isoprof_frame_kind */
} isoprof_frame;

typedef struct isoprof_registers {
  uint64_t pc, sp, fp, lr; /* lr is 0 on x86-64 */
  uint64_t general[32];    /* in DWARF numbering */
} isoprof_registers;

typedef struct isoprof_sample {
  size_t size;
  int64_t time_ns;
  int64_t weight_ns;
  isoprof_isolate isolate;
  const char* isolate_name;
  const char* thread_name;
  const char* vm_tag;
  const char* user_tag;
  uint32_t tid;
  uint32_t cpu;
  uint32_t role;               /* isoprof_role */
  uint32_t state;              /* isoprof_thread_state */
  const isoprof_frame* frames; /* the leaf first, inlined calls included */
  size_t frame_count;
  const isoprof_registers* registers; /* for a thread's callback; NULL for a visitor */
  int64_t weight_bytes;               /* of an allocation, whose weight_ns is 0 */
} isoprof_sample;

typedef struct isoprof_event {
  size_t size;
  uint32_t kind; /* isoprof_event_kind */
  uint32_t tid;
  int64_t time_ns;
  int64_t duration_ns;
  isoprof_isolate isolate;
  const char* isolate_name;
  const char* thread_name;
  const char* stream;
  const char* name;
  uint64_t async_id;
  double value;
  const char* const* arg_keys; /* the key of each of args, as text */
  const isoprof_arg* args;
  size_t arg_count;
  bool unfinished; /* a span that was still open when recording stopped */
} isoprof_event;

typedef struct isoprof_sampling_options {
  size_t size;
  isoprof_backend backend;
  isoprof_mode mode;
  isoprof_recorder recorder;
  uint32_t period_us;      /* between samples: from ISOPROF_RATE, in Hz, else 1000 */
  uint32_t max_depth;      /* 4096 */
  uint32_t buffer_samples; /* of the shared sample buffer: 120,000 */
  size_t timeline_bytes;   /* that the ring recorder keeps: 16 MiB */
  const char* streams;     /* such as "gc,compiler" or "none"; ISOPROF_STREAMS, else all */
  const char* output_path; /* for the stream recorder; format by extension */
  /* For the stream recorder. It runs on the recorder's thread. */
  void (*on_event)(const isoprof_event* event, void* data);
  void* on_event_data;
  /* If it is not 0, allocations are sampled in the place of time, one for so many bytes. */
  uint64_t allocation_period_bytes;
} isoprof_sampling_options;

typedef struct isoprof_write_options {
  size_t size;
  isoprof_isolate isolate; /* only this one */
  bool per_thread;         /* a track for each thread, not for each isolate */
  /* If it is given, it gets the bytes on the calling thread, and the path only names the format. It
   * returns false to give up. */
  bool (*write)(const void* bytes, size_t size, void* data);
  void* write_data;
} isoprof_write_options;

/* Samples the registered threads, and records the timeline. What was recorded stays until the next
 * start or the last shutdown. These may not be called from a callback. Cost: milliseconds. */
ISOPROF_API isoprof_status isoprof_start(const isoprof_sampling_options* options);
ISOPROF_API isoprof_status isoprof_stop(void);
/* The format goes by the extension. Works running or stopped; open spans are shown ending now.
 * If the recording is empty, it is still written, with a note of the reason. isoprof_last_error and
 * the log have that too. */
ISOPROF_API isoprof_status isoprof_write(const char* path);
ISOPROF_API isoprof_status isoprof_write_with(const char* path,
                                              const isoprof_write_options* options);

/* The backend that the last start chose, or ISOPROF_BACKEND_NONE. Cost: lock. */
ISOPROF_API isoprof_backend isoprof_active_backend(void);
/* For a running recorder. They return once the change holds. Cost: milliseconds. */
ISOPROF_API isoprof_status isoprof_set_period(uint32_t period_us);
ISOPROF_API isoprof_status isoprof_set_max_depth(uint32_t max_depth);

/* Gives the isolate a sample buffer of its own, so that others cannot evict its samples; 0 returns
 * it to the shared one. May be called before start. Cost: lock. */
ISOPROF_API isoprof_status isoprof_isolate_set_buffer(isoprof_isolate isolate, uint32_t samples);

/* Calls `visitor` on this thread for each buffered sample of the isolate, or of all if that is 0,
 * the oldest first, until it returns false. Sampling goes on. Cost: milliseconds. */
ISOPROF_API isoprof_status isoprof_visit_samples(
    isoprof_isolate isolate, bool (*visitor)(const isoprof_sample* sample, void* data), void* data);

/* The same for the events that isoprof_write would write. Its visitor counts as a callback. */
ISOPROF_API isoprof_status isoprof_visit_events(
    isoprof_isolate isolate, bool (*visitor)(const isoprof_event* event, void* data), void* data);

/* `callback` gets each sample of the calling thread. It runs on the recorder's thread, so it may
 * lock and allocate. NULL removes it, as unregistering does; that first delivers the samples taken
 * so far, and after it the callback will not run. Calls that cost milliseconds wait for callbacks,
 * so hold no lock over them that a callback takes. Cost: lock; milliseconds to remove one. */
ISOPROF_API isoprof_status
isoprof_thread_set_callback(void (*callback)(const isoprof_sample* sample, void* data), void* data);

#define ISOPROF_ANY_TAG ((isoprof_name)0xffffffffU)
/* Nanoseconds sampled since start in a live isolate, or in all if that is 0, under these tags; a
 * tag of 0 selects samples that have none. Evicted samples still count, and brief names only under
 * ISOPROF_ANY_TAG. While recording, it lags by about 10 ms; after isoprof_visit_samples it is up to
 * date. Cost: lock. */
ISOPROF_API int64_t isoprof_sampled_time(isoprof_isolate isolate, isoprof_name vm_tag,
                                         isoprof_name user_tag);
/* Nanoseconds for which the isolate has been unpaused and without a mutator since it was made.
 * Needs no recorder, and works in libisoprof-core. Cost: clock. */
ISOPROF_API int64_t isoprof_idle_time(isoprof_isolate isolate);

/* ---- A stream that is off costs one inline test. The functions above exist all the same. ---- */

#ifdef ISOPROF_DISABLE
#include "disabled.h"
#else

extern ISOPROF_API const volatile unsigned char* volatile isoprof_stream_flags;

static inline bool isoprof_stream_may_be_on(isoprof_stream stream) {
#if defined(__GNUC__)
  return __builtin_expect(__atomic_load_n(&isoprof_stream_flags[stream & 0xff], __ATOMIC_RELAXED),
                          0) != 0;
#else
  return isoprof_stream_flags[stream & 0xff] != 0;
#endif
}
static inline isoprof_span isoprof_span_begin_inline(isoprof_stream stream, isoprof_name name) {
  return isoprof_stream_may_be_on(stream) ? isoprof_span_begin(stream, name) : 0;
}
static inline void isoprof_span_end_inline(isoprof_span span) {
  if (span != 0) isoprof_span_end(span);
}
#ifndef ISOPROF_BUILDING
#define isoprof_span_begin(stream, name) isoprof_span_begin_inline(stream, name)
#define isoprof_span_end(span) isoprof_span_end_inline(span)
#endif

#endif /* ISOPROF_DISABLE */

#ifdef __cplusplus
}
#endif

#endif /* ISOPROF_ISOPROF_H_ */
