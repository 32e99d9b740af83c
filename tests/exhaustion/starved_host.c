// Loads libisoprof with dlopen, as a program in C, and records itself while something runs out.
// Then it lifts the limit, and fails unless the library works as before. It prints each failure.
#include <dlfcn.h>
#include <malloc.h>
#include <pthread.h>
#include <string.h>
#include <sys/resource.h>
#include <unistd.h>

#include "failing_malloc.h"
#include "isoprof/isoprof.h"
#include "tests/programs/work.h"

// clang-format off
#define CALLS(X) \
  X(init) X(shutdown) X(last_error) X(thread_register) X(isolate_create) \
  X(isolate_destroy) X(isolate_enter) X(isolate_exit) X(isolate_set_buffer) X(intern) \
  X(stream_get) X(span_begin) X(span_add_arg) X(span_end) X(arg_string) \
  X(code_add) X(start) X(stop) X(write) X(set_period) \
  X(visit_samples) X(thread_set_callback)
// clang-format on
#define DECLARE(name) __typeof__(&isoprof_##name) name;
#define LOOK_UP(name) api.name = dlsym(library, "isoprof_" #name);
static struct { CALLS(DECLARE) } api;

static const char* g_how;
static long g_amount;
static int g_failures;
static pthread_barrier_t g_turn;

static void Check(const char* call, isoprof_status status) {
  if (status == ISOPROF_OK) return;
  ++g_failures;
  printf("failed %s: %s\n", call, api.last_error());
}

static void Limit(int resource, rlim_t most) {
  struct rlimit limit;
  getrlimit(resource, &limit);
  limit.rlim_cur = most < limit.rlim_max ? most : limit.rlim_max;
  if (setrlimit(resource, &limit) != 0) exit(2);
}

static void** g_stock;

static void ApplyRealLimit(void) {
  if (strcmp(g_how, "file-bytes") == 0) Limit(RLIMIT_FSIZE, g_amount);
  if (strcmp(g_how, "spare-kb") != 0) return;
  long pages = 0;
  FILE* sizes = fopen("/proc/self/statm", "r");
  if (!sizes || fscanf(sizes, "%ld", &pages) != 1) exit(2);
  fclose(sizes);
  // The recorder's threads may unmap something later, which must give no room if none is to be
  // spare.
  Limit(RLIMIT_AS, g_amount == 0 ? 0 : pages * getpagesize() + (g_amount << 10));
  // What the allocator has in stock could be enough for the rest of the run.
  for (void** block; g_amount == 0 && (block = malloc(16 << 10)); g_stock = block) *block = g_stock;
}

static void OnSample(const isoprof_sample* sample, void* data) { (void)sample, (void)data; }
static bool Visit(const isoprof_sample* sample, void* data) { return OnSample(sample, data), true; }
static void OnLog(const char* line, void* data) { (void)line, (void)data; }

FRAME void Work(void) {
  Check("register", api.thread_register("worker"));
  const isoprof_isolate isolate = api.isolate_create("an isolate with a long name");
  if (isolate) Check("set_buffer", api.isolate_set_buffer(isolate, 100));
  Check("set_callback", api.thread_set_callback(OnSample, NULL));
  const isoprof_scope scope = api.isolate_enter(isolate);
  api.code_add(&api, 8, "generated code with a long name");
  const isoprof_span span = api.span_begin(api.stream_get("stream"), api.intern("span"));
  api.span_add_arg(span, api.arg_string(api.intern("key"), "a value that is rather long"));
  SpinFor(0.01);
  api.span_end(span);
  api.isolate_exit(scope);
  api.isolate_destroy(isolate);
}

// Its first call of the library comes when memory has run out already, and then it exits.
static void* LateThread(void* unused) {
  pthread_barrier_wait(&g_turn);
  Work();
  return unused;
}

static void Record(const char* recorder, const char* prefix, pthread_t* late) {
  char during[64], after[64], stream[64];
  snprintf(during, sizeof during, "%s-during.json", prefix);
  snprintf(after, sizeof after, "%s-after.isoprof", prefix);
  snprintf(stream, sizeof stream, "%s-stream.isoprof", prefix);
  const bool streams = strcmp(recorder, "stream") == 0;
  const isoprof_sampling_options options = {.size = sizeof options,
                                            .max_depth = 1,
                                            .recorder = streams ? ISOPROF_RECORDER_STREAM
                                                        : strcmp(recorder, "ring") == 0
                                                            ? ISOPROF_RECORDER_RING
                                                            : ISOPROF_RECORDER_ENDLESS,
                                            .output_path = streams ? stream : NULL};
  Check("init", api.init(&(isoprof_options){.size = sizeof(isoprof_options), .log = OnLog}));
  Check("start", api.start(&options));
  if (late) ApplyRealLimit();
  Work();
  if (late) pthread_barrier_wait(&g_turn), pthread_join(*late, NULL);
  Check("set_period", api.set_period(500));
  Check("visit", api.visit_samples(0, Visit, NULL));
  Check("write", api.write(during));
  Check("stop", api.stop());
  Check("write", api.write(after));
  api.shutdown();
}

int main(int argc, char** argv) {
  NeedArguments(argc, 4,
                "starved_host LIBRARY ring|endless|stream once|for-good|spare-kb|file-bytes N");
  // The output needs no memory, and is written only once the limit on files is lifted.
  static char buffer[1 << 16];
  setvbuf(stdout, buffer, _IOFBF, sizeof buffer);
  void* library = dlopen(argv[1], RTLD_NOW);
  if (!library) return fprintf(stderr, "%s\n", dlerror()), 2;
  CALLS(LOOK_UP)
  g_how = argv[3];
  g_amount = atol(argv[4]);
  // Each further arena reserves 64 MB for its threads, which no later limit takes back.
  if (strcmp(g_how, "spare-kb") == 0 && g_amount == 0) mallopt(M_ARENA_MAX, 1);
  pthread_t late;
  pthread_barrier_init(&g_turn, NULL, 2);
  pthread_create(&late, NULL, LateThread, NULL);

  const bool for_good = strcmp(g_how, "for-good") == 0;
  if (for_good || strcmp(g_how, "once") == 0) FailAtPlace(g_amount, for_good);
  Record(argv[2], "starved", &late);
  printf("places %ld\n", StopFailing());
  Limit(RLIMIT_AS, RLIM_INFINITY);
  Limit(RLIMIT_FSIZE, RLIM_INFINITY);

  g_failures = 0;
  Record(argv[2], "fed", NULL);
  return g_failures == 0 ? 0 : 1;
}
