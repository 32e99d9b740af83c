// Scenarios of a VM whose frames are an array, which it describes once.
#include <string.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/programs/vm/vm.h"

typedef struct {
  const char* text;  // without a NUL
  uint32_t length;
} String;
typedef struct {
  const String* name;
} Function;
typedef struct {
  const Function* function;
  uint32_t line;
} Frame;
typedef struct {
  uint32_t count;
  Frame frames[8];
} Stack;

static const String kNames[] = {{"scriptkeeperchurner", 6}, {"keeperchurner", 6}, {"churner!", 7}};
static const Function kScript = {kNames}, kKeeper = {kNames + 1}, kChurner = {kNames + 2};
static Stack stack;

__attribute__((cold)) FRAME void Seldom(void (*body)(void)) {
  body();
  KEEP_FRAME();
}

// GCC moves the call of Seldom into a part of its own.
FRAME void Loop(const Function* function, uint32_t line, void (*body)(void)) {
  stack.frames[1] = (Frame){function, line};
  stack.count = 2;
  if (line == 9) {
    Seldom(body);
  } else {
    body();
  }
  stack.count = 1;
}

static void Describe(void (*loop)(void)) {
  const isoprof_frame_layout layout = {
      .size = sizeof layout,
      .oldest_frame = ISOPROF_FIELD(0, offsetof(Stack, frames)),
      .frame_count = ISOPROF_FIELD(4, offsetof(Stack, count)),
      .function = ISOPROF_FIELD(8, offsetof(Frame, function)),
      .line = ISOPROF_FIELD(4, offsetof(Frame, line)),
      .name = ISOPROF_FIELD(8, offsetof(Function, name), offsetof(String, text)),
      .name_length = ISOPROF_FIELD(4, offsetof(Function, name), offsetof(String, length)),
      .frame_size = sizeof(Frame),
      .loop = loop};
  const isoprof_options options = {.size = sizeof options, .frame_layout = &layout};
  Need(isoprof_init(&options) == ISOPROF_OK, "describe the frames");
  isoprof_shutdown();
  isoprof_thread_register("main");
  stack = (Stack){1, {{&kScript, 3}}};
  isoprof_set_frame_root(&stack);
}

FRAME void Compute(void) { SpinFor(0.01); }

// The mistake is in the layout's "loop", in a frame's "function", or none.
void Array(const char* mistake) {
  Describe(strcmp(mistake, "loop") == 0 ? (void (*)(void))Serve : (void (*)(void))Loop);
  const Function* churner = strcmp(mistake, "function") == 0 ? (Function*)4096 : &kChurner;
  for (int i = 0; i < 30; ++i) Loop(&kKeeper, 7, Compute), Loop(churner, 9, Compute);
}

// Blocks need not be real. Each of these allocates 1 MB at a call.
static uintptr_t next_block = 4096;

FRAME void KeepSmall(void) {
  for (int i = 0; i < 1 << 14; ++i) isoprof_allocation((void*)(next_block += 64), 64);
}

FRAME void ChurnLarge(void) {
  isoprof_allocation((void*)64, 1 << 20);
  isoprof_deallocation((void*)64);
  KEEP_FRAME();
}

static bool AddBytes(const isoprof_sample* sample, void* sum) {
  *(int64_t*)sum += sample->weight_bytes;
  return true;
}

// "keeper" keeps 100 MB in small blocks, and "churner" frees 300 MB in large ones.
void Allocate(const char* recorder) {
  Describe((void (*)(void))Loop);
  const bool records_itself = strcmp(recorder, "itself") == 0;
  const isoprof_sampling_options options = {.size = sizeof options,
                                            .allocation_period_bytes = 1 << 16};
  if (records_itself) {
    // What the thread has drawn for a long period must not outlast it.
    const isoprof_sampling_options earlier = {.size = sizeof earlier,
                                              .allocation_period_bytes = 1 << 30};
    Need(isoprof_start(&earlier) == ISOPROF_OK, "start");
    KeepSmall();
    Need(isoprof_stop() == ISOPROF_OK && isoprof_start(&options) == ISOPROF_OK, "start again");
  }
  const isoprof_isolate keeper = isoprof_isolate_create("keeper");
  const isoprof_isolate churner = isoprof_isolate_create("churner");
  for (int i = 0; i < 100; ++i) {
    isoprof_scope scope = isoprof_isolate_enter(keeper);
    Loop(&kKeeper, 7, KeepSmall);
    isoprof_isolate_exit(scope);
    scope = isoprof_isolate_enter(churner);
    for (int j = 0; j < 3; ++j) Loop(&kChurner, 9, ChurnLarge);
    isoprof_isolate_exit(scope);
    SpinFor(0.005);
  }
  if (!records_itself) return;
  int64_t bytes = 0;
  Need(isoprof_visit_samples(0, AddBytes, &bytes) == ISOPROF_OK, "visit");
  printf("bytes %lld\n", (long long)bytes);
}

// A child of _Fork allocates, and then a child of fork, which has made another call first.
void Inherit(const char* unused) {
  (void)unused;
  for (int is_usual = 0; is_usual < 2; ++is_usual) {
    const pid_t child = is_usual ? fork() : _Fork();
    if (child == 0) {
      if (is_usual) isoprof_thread_register("child");
      for (int i = 0; i < 100; ++i) ChurnLarge(), SpinFor(0.003);
      _exit(0);
    }
    waitpid(child, NULL, 0);
    if (is_usual) printf("child %d\n", child);
  }
}

FRAME uint32_t Wrapper(isoprof_name name, const void* anchor) {
  const uint32_t depth = isoprof_frame_push(name, anchor);
  KEEP_FRAME();
  return depth;
}

// Pushes a frame through a wrapper, with no anchor or with its own.
void Wrap(const char* anchor) {
  const char local = 0;
  isoprof_thread_register("main");
  const uint32_t depth =
      Wrapper(isoprof_intern("wrapped"), strcmp(anchor, "own") == 0 ? &local : NULL);
  for (int i = 0; i < 30; ++i) Compute();
  isoprof_frame_restore(depth);
}
