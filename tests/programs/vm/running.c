#include <pthread.h>
#include <setjmp.h>
#include <signal.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/programs/vm/vm.h"

// ---- Two isolates change threads each round, and alpha works three times as long as beta ----

SPINNER(InAlpha)
SPINNER(InBeta)
SPINNER(Unregistered)

static const double kUnit = 0.025;
static struct {
  isoprof_isolate handle;
  int64_t entered_ns;
} g_alpha, g_beta;
static double g_checkout_s, g_gc_s, g_beta_s;
static int g_rounds;
static pthread_barrier_t g_round_end;

static void AlphaTurn(void) {
  isoprof_isolate_set_user_tag(g_alpha.handle, isoprof_intern("checkout"));
  g_checkout_s += InAlpha(kUnit) + InAlpha(kUnit);
  isoprof_isolate_set_user_tag(g_alpha.handle, 0);
  const isoprof_name before = isoprof_set_vm_tag(isoprof_intern("GC"));
  const isoprof_span span = Begin("gc", "collect");
  g_gc_s += InAlpha(kUnit);
  isoprof_span_end(span);
  isoprof_set_vm_tag(before);
}

static void BetaTurn(void) {
  isoprof_isolate_set_user_tag(g_beta.handle, isoprof_intern("search"));
  const isoprof_name before = isoprof_set_vm_tag(isoprof_intern("Compile"));
  g_beta_s += InBeta(kUnit);
  isoprof_set_vm_tag(before);
}

static void* HopThread(void* name) {
  isoprof_thread_register(name);
  for (int round = 0; round < g_rounds; ++round) {
    const bool is_alpha = (round % 2 == 0) == (strcmp(name, "left") == 0);
    __typeof__(g_alpha)* isolate = is_alpha ? &g_alpha : &g_beta;
    const isoprof_scope scope = isoprof_isolate_enter(isolate->handle);
    isolate->entered_ns -= isoprof_now();
    const isoprof_span span = Begin("vm", "turn");
    is_alpha ? AlphaTurn() : BetaTurn();
    isoprof_span_end(span);
    isolate->entered_ns += isoprof_now();
    isoprof_isolate_exit(scope);
    pthread_barrier_wait(&g_round_end);
  }
  return NULL;
}

void Hop(const char* rounds) {
  g_rounds = atoi(rounds);
  pthread_barrier_init(&g_round_end, NULL, 2);
  g_alpha.handle = isoprof_isolate_create("alpha");
  g_beta.handle = isoprof_isolate_create("beta");
  const int64_t start_ns = isoprof_now();
  pthread_t left, right;
  Need(pthread_create(&left, NULL, HopThread, "left") == 0, "start a thread");
  Need(pthread_create(&right, NULL, HopThread, "right") == 0, "start a thread");
  pthread_join(left, NULL);
  pthread_join(right, NULL);
  Unregistered(4 * kUnit);
  const int64_t life_ns = isoprof_now() - start_ns;
  isoprof_isolate_destroy(g_alpha.handle);
  isoprof_isolate_destroy(g_beta.handle);
  printf("alpha %f\nbeta %f\ncheckout %f\nGC %f\nalpha-idle %f\nbeta-idle %f\n",
         g_checkout_s + g_gc_s, g_beta_s, g_checkout_s, g_gc_s,
         (life_ns - g_alpha.entered_ns) / 1e9, (life_ns - g_beta.entered_ns) / 1e9);
}

// ---- A script calls a builtin, which calls back into the script, which throws ----

SPINNER(InCallback)
SPINNER(AfterThrow)
SPINNER(DeepDown)

static jmp_buf g_catch;

FRAME void RunCallback(void) {
  isoprof_frame_push(isoprof_intern("outer"), NULL);
  isoprof_frame_push(isoprof_intern_function("inner", "lib.script", 20), NULL);
  isoprof_frame_set_line(27);
  InCallback(0.1);
  longjmp(g_catch, 1);
}

FRAME void Builtin(void) {
  isoprof_frame_push(isoprof_intern("sort"), __builtin_frame_address(0));
  RunCallback();
  KEEP_FRAME();
}

FRAME void Interpret(const char* unused) {
  (void)unused;
  const uint32_t depth = isoprof_frame_push(isoprof_intern("script"), NULL);
  if (setjmp(g_catch) == 0) Builtin();
  isoprof_frame_restore(depth + 1);
  AfterThrow(0.1);
  for (int i = 0; i < 1000; ++i) isoprof_frame_push(isoprof_intern("again"), NULL);
  DeepDown(0.1);
  isoprof_frame_restore(depth);
}

// ---- Generated code: copies of this function, which has a frame pointer and no relocations ----

typedef void (*Code)(void (*runtime)(void));
extern const char kTemplateStart[] __asm__("__start_jit_template");
extern const char kTemplateEnd[] __asm__("__stop_jit_template");

__attribute__((section("jit_template"), used)) void Template(void (*runtime)(void)) {
  __asm__ volatile("" : : "r"(__builtin_frame_address(0)));
  Spin(kSteps / 2);
  runtime();
  KEEP_FRAME();
}

size_t CodeSize(void) { return (size_t)(kTemplateEnd - kTemplateStart); }

char* Generate(void) {
  char* code = mmap(NULL, CodeSize(), PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  Need(code != MAP_FAILED, "map code");
  memcpy(code, kTemplateStart, CodeSize());
  __builtin___clear_cache(code, code + CodeSize());
  Need(mprotect(code, CodeSize(), PROT_READ | PROT_EXEC) == 0, "make code executable");
  return code;
}

FRAME void Runtime(void) { Spin(kSteps / 2); }

#define CALLER(name)            \
  FRAME void name(char* code) { \
    ((Code)code)(Runtime);      \
    KEEP_FRAME();               \
  }
CALLER(CallAdded)
CALLER(CallMoved)
CALLER(CallVacated)
CALLER(CallReplaced)
CALLER(CallRemoved)

// Each address changes its name several times between two of the recorder's reads.
void Compile(const char* unused) {
  (void)unused;
  char* here = Generate();
  char* there = Generate();
  while (ThreadSeconds() < 0.5) {
    isoprof_code_add(here, CodeSize(), "first");
    CallAdded(here);
    isoprof_code_move(here, there);
    CallMoved(there);
    CallVacated(here);
    isoprof_code_add(there, CodeSize(), "second");
    CallReplaced(there);
    isoprof_code_remove(there);
    CallRemoved(there);
  }
}

// ---- Each way of not being sampled, between ways of being so ----

SPINNER(PausedMutator)
SPINNER(PausedHelper)
SPINNER(ProfilingOff)
SPINNER(SamplingDisabled)
SPINNER(Resumed)

void Pause(const char* unused) {
  (void)unused;
  const isoprof_isolate isolate = isoprof_isolate_create("debuggee");
  const isoprof_scope mutator = isoprof_isolate_enter(isolate);
  isoprof_isolate_set_paused(isolate, true);
  PausedMutator(0.05);
  isoprof_isolate_exit(mutator);
  const isoprof_scope helper = isoprof_isolate_enter_as_helper(isolate);
  PausedHelper(0.1);
  isoprof_isolate_set_profiling(isolate, false);
  ProfilingOff(0.05);
  isoprof_isolate_set_profiling(isolate, true);
  isoprof_isolate_exit(helper);

  isoprof_isolate_enter(isolate);
  isoprof_isolate_set_paused(isolate, false);
  isoprof_sampling_disable();
  isoprof_sampling_disable();
  isoprof_sampling_enable();
  SamplingDisabled(0.05);
  isoprof_sampling_enable();
  Resumed(0.1);
}

// ---- A server that gave its names long ago. It says when its stream goes on or off ----

void Serve(const char* unused) {
  (void)unused;
  char* code = Generate();
  isoprof_code_add(code, CodeSize(), "old code");
  isoprof_thread_register("old thread");
  const isoprof_isolate isolate = isoprof_isolate_create("old isolate");
  isoprof_isolate_enter(isolate);
  isoprof_isolate_set_user_tag(isolate, isoprof_intern("old user tag"));
  isoprof_set_vm_tag(isoprof_intern("old VM tag"));
  isoprof_frame_push(isoprof_intern("old function"), NULL);
  const isoprof_stream stream = isoprof_stream_get("old stream");
  const isoprof_name request = isoprof_intern("old span");
  // No log reaches back to any of that now.
  char* scratch = Generate();
  for (int i = 0; i < 2 * ISOPROF_CODE_LOG_SIZE; ++i) {
    isoprof_code_add(scratch, CodeSize(), "gone");
    isoprof_isolate_destroy(isoprof_isolate_create("gone"));
  }
  puts("ready");
  for (bool was_on = false;; usleep(2000)) {
    const isoprof_span span = isoprof_span_begin(stream, request);
    CallAdded(code);
    isoprof_span_end(span);
    if (was_on != (span != 0)) puts(was_on ? "stream off" : "stream on");
    was_on = span != 0;
  }
}

// ---- Sudden ends ----

void Die(const char* spans) {
  isoprof_isolate_enter(isoprof_isolate_create("doomed"));
  Begin("vm", "last words");
  for (int i = 0; i < atoi(spans); ++i) {
    const isoprof_span span = Begin("vm", "step");
    isoprof_span_add_arg(span, isoprof_arg_int(isoprof_intern("n"), i));
    isoprof_span_end(span);
  }
  raise(SIGKILL);
}

// One event of each kind.
void Blink(const char* unused) {
  (void)unused;
  const isoprof_stream vm = isoprof_stream_get("vm");
  const isoprof_name fetch = isoprof_intern("fetch");
  const uint64_t id = isoprof_async_id();
  const isoprof_arg args[] = {isoprof_arg_float(isoprof_intern("share"), 0.5),
                              isoprof_arg_format(isoprof_intern("url"), "/item/%d", 7)};
  isoprof_isolate_enter(isoprof_isolate_create("brief"));
  isoprof_span_end(isoprof_span_begin_text(vm, "one-off"));
  isoprof_span_complete(vm, isoprof_intern("given"), isoprof_now() - 1000, isoprof_now(), NULL, 0);
  isoprof_counter(vm, isoprof_intern("heap"), 42);
  isoprof_async_begin(vm, fetch, id, args, 2);
  isoprof_async_instant(vm, fetch, id, NULL, 0);
  isoprof_async_end(vm, fetch, id, NULL, 0);
  Mark("bye", 3);
  _exit(0);
}

// ---- Async work begins in one isolate, and ends in another ----

void Messages(const char* count) {
  const isoprof_isolate isolates[] = {isoprof_isolate_create("sender"),
                                      isoprof_isolate_create("receiver")};
  const isoprof_stream stream = isoprof_stream_get("vm");
  const isoprof_name name = isoprof_intern("message");
  for (int left = atoi(count); left > 0; --left) {
    const uint64_t id = isoprof_async_id();
    Need((uint64_t)(double)id == id, "hold an id in a double");
    isoprof_scope scope = isoprof_isolate_enter(isolates[0]);
    isoprof_async_begin(stream, name, id, NULL, 0);
    isoprof_isolate_exit(scope);
    scope = isoprof_isolate_enter(isolates[1]);
    isoprof_async_end(stream, name, id, NULL, 0);
    isoprof_isolate_exit(scope);
    // The collector must keep up.
    if (left % 100 == 0) usleep(1000);
  }
}
