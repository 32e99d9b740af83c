#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "tests/programs/vm/vm.h"

// ---- A child goes on with all that its parent had open ----

// Zeros do not count, since reading a hole fills it with them.
static uint64_t HashOfRegion(const struct isoprof_region* region) {
  const int fd = RegionDescriptor();
  uint64_t hash = 0;
  for (off_t at = 0; (at = lseek(fd, at, SEEK_DATA)) >= 0;) {
    for (const off_t end = lseek(fd, at, SEEK_HOLE); at < end; ++at) {
      const unsigned char byte = ((const unsigned char*)region)[at];
      if (byte != 0) hash = hash * 1099511628211U + ((uint64_t)at << 8 | byte);
    }
  }
  return hash;
}

FRAME void InChild(void) { SpinFor(0.1); }

void Fork(const char* call) {
  const isoprof_isolate isolate = isoprof_isolate_create("inherited");
  const isoprof_scope scope = isoprof_isolate_enter(isolate);
  const uint32_t depth = isoprof_frame_push(isoprof_intern("forker"), NULL);
  const isoprof_span span = Begin("vm", "around fork");
  const struct isoprof_region* region = MapRegion();
  const uint64_t before = HashOfRegion(region);
  const pid_t child = strcmp(call, "_Fork") == 0 ? _Fork() : fork();
  if (child == 0) {
    isoprof_set_vm_tag(isoprof_intern("child's tag"));
    isoprof_isolate_set_user_tag(isolate, isoprof_intern("child's user tag"));
    isoprof_code_add(&before, sizeof before, "child's code");
    Mark("in child", 0);
    InChild();
    isoprof_span_end(span);
    isoprof_frame_restore(depth);
    isoprof_isolate_exit(scope);
    isoprof_isolate_destroy(isolate);
    isoprof_thread_unregister();
    isoprof_shutdown();
    _exit(0);
  }
  int status = -1;
  Need(child > 0 && waitpid(child, &status, 0) == child && status == 0, "run a child");
  printf("child %d\nchanged-by-child %d\n", child, HashOfRegion(region) != before);
  isoprof_span_end(span);
  isoprof_frame_restore(depth);
  printf("changed-by-parent %d\n", HashOfRegion(region) != before);
}

// ---- Isolates and threads come and go; half of the threads leave without tidying up ----

static void PrintResident(const char* when) {
  long pages = 0;
  long shared = 0;
  FILE* file = fopen("/proc/self/statm", "r");
  Need(file && fscanf(file, "%*d %ld %ld", &pages, &shared) == 2, "read statm");
  fclose(file);
  printf("%s-private %ld\n%s-shared %ld\n", when, (pages - shared) * getpagesize(), when,
         shared * getpagesize());
}

static pthread_attr_t SmallStack(void) {
  pthread_attr_t attributes;
  pthread_attr_init(&attributes);
  pthread_attr_setstacksize(&attributes, 256 << 10);
  return attributes;
}

static void* ShortLife(void* isolate) {
  isoprof_thread_register("short");
  isoprof_isolate_enter(*(isoprof_isolate*)isolate);
  Mark("lived", 0);
  if (*(isoprof_isolate*)isolate % 2 == 0) isoprof_thread_unregister();
  return NULL;
}

void Churn(const char* count) {
  enum { kAtOnce = 20 };
  const volatile struct isoprof_region* region = MapRegion();
  pthread_attr_t small = SmallStack();
  for (int made = kAtOnce; made <= atoi(count); made += kAtOnce) {
    isoprof_isolate isolates[kAtOnce];
    pthread_t threads[kAtOnce];
    for (int i = 0; i < kAtOnce; ++i) {
      isolates[i] = isoprof_isolate_create("short");
      Need(pthread_create(&threads[i], &small, ShortLife, &isolates[i]) == 0, "start a thread");
    }
    for (int i = 0; i < kAtOnce; ++i) {
      pthread_join(threads[i], NULL);
      isoprof_isolate_destroy(isolates[i]);
    }
    // Unread events take memory too, and how far a recorder lags depends on the machine's load.
    while (region->readers[0].state != ISOPROF_READER_FREE &&
           region->header.blocks_closed > region->readers[0].blocks_read + 400) {
      usleep(1000);
    }
    if (made == atoi(count) / 10) PrintResident("early");
  }
  PrintResident("late");
}

// ---- Any system call but exit_group is fatal. Strict mode would forbid the cycle counter too ----

void Confine(const char* then) {
  const isoprof_isolate isolates[] = {isoprof_isolate_create("a"), isoprof_isolate_create("b")};
  const isoprof_name name = isoprof_intern("name");
  isoprof_thread_register("confined");
  struct sock_filter code[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_KILL_PROCESS)};
  const struct sock_fprog filter = {sizeof code / sizeof *code, code};
  Need(prctl(PR_SET_DUMPABLE, 0) == 0 && prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 &&
           prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0,
       "install a seccomp filter");
  bool entered = true;
  for (int i = 0; i < 100000; ++i) {
    const isoprof_scope mutator = isoprof_isolate_enter(isolates[i % 2]);
    const isoprof_scope helper = isoprof_isolate_enter_as_helper(isolates[1 - i % 2]);
    entered = entered && mutator != 0 && helper != 0;
    isoprof_set_vm_tag(isoprof_set_vm_tag(name));
    isoprof_frame_restore(isoprof_frame_push(name, NULL));
    isoprof_isolate_exit(helper);
    isoprof_isolate_exit(mutator);
  }
  if (strcmp(then, "call") == 0) syscall(SYS_getppid);
  syscall(SYS_exit_group, entered ? 0 : 1);
}

// ---- Two, three and four bad calls, and one entry too many for most tables ----

static void* HoldSlot(void* barrier) {
  isoprof_thread_register(NULL);
  pthread_barrier_wait(barrier);
  return NULL;
}

static void FillThreads(void) {
  static pthread_t threads[ISOPROF_MAX_SLOTS];
  pthread_barrier_t all_there;
  pthread_barrier_init(&all_there, NULL, ISOPROF_MAX_SLOTS);
  pthread_attr_t small = SmallStack();
  for (int i = 0; i < ISOPROF_MAX_SLOTS; ++i) {
    Need(pthread_create(&threads[i], &small, HoldSlot, &all_there) == 0, "start a thread");
  }
  for (int i = 0; i < ISOPROF_MAX_SLOTS; ++i) pthread_join(threads[i], NULL);
}

void Misuse(const char* unused) {
  (void)unused;
  const isoprof_isolate gone = isoprof_isolate_create("gone");
  isoprof_isolate_destroy(gone);
  for (int i = 0; i < 2; ++i) isoprof_intern(NULL);
  for (int i = 0; i < 3; ++i) isoprof_isolate_enter(gone);
  for (int i = 0; i < 4; ++i) isoprof_sampling_enable();

  const isoprof_name name = isoprof_intern("name");
  const int64_t date_ns = time(NULL) * 1000000000;
  isoprof_span_complete(isoprof_stream_get("vm"), name, date_ns, date_ns + 1, NULL, 0);
  const isoprof_isolate isolate = isoprof_isolate_create("\x1b[31m\xff\n\"odd\"");
  isoprof_isolate_enter(isolate);
  SpinFor(0.05);
  for (int i = 0; i <= ISOPROF_MAX_OPEN_SPANS; ++i) Begin("vm", "open");
  for (int i = 0; i < 1000; ++i) isoprof_isolate_enter(isolate);
  for (int i = 0; i <= ISOPROF_MAX_INTERPRETER_FRAMES; ++i) isoprof_frame_push(name, NULL);
  isoprof_frame_restore(0);
  for (size_t i = 1; i <= ISOPROF_MAX_CODE + 1; ++i) isoprof_code_add((void*)i, 1, "code");
  for (int i = 0; i < ISOPROF_MAX_ISOLATES; ++i) {
    isoprof_isolate_set_paused(isoprof_isolate_create("one more"), true);
  }
  FillThreads();
  char text[ISOPROF_MAX_TEXT + 2];
  for (int i = 0; i < ISOPROF_MAX_STREAMS; ++i) {
    snprintf(text, sizeof text, "stream %d", i);
    isoprof_stream_get(text);
  }
  snprintf(text, sizeof text, "%*d", ISOPROF_MAX_TEXT + 1, 0);
  isoprof_intern(text);
  for (int i = 0; i < ISOPROF_NAME_BYTES / ISOPROF_MAX_TEXT; ++i) {
    snprintf(text, sizeof text, "%*d", ISOPROF_MAX_TEXT, i);
    isoprof_intern(text);
  }
}

// ---- A VM whose stray writes land in its own region ----

// Small numbers and extremes get past more checks than noise does.
static void Spoil(void* start, size_t size, int words) {
  while (words-- > 0) {
    const uint32_t values[] = {0, UINT32_MAX, 1U << 31, random() % 16, random() % 4096, random()};
    ((volatile uint32_t*)start)[random() % (size / 4)] = values[random() % 6];
  }
}

FRAME void WhileScribbling(void) { Spin(kSteps); }

void Scribble(const char* seed) {
  srandom(atoi(seed));
  struct isoprof_region* region = MapRegion();
  isoprof_isolate_enter(isoprof_isolate_create("victim"));
  isoprof_code_add((void*)WhileScribbling, 1, "code");
  for (int i = 0; i < 20; ++i) {
    isoprof_frame_push(isoprof_intern("frame"), NULL);
    Begin("vm", "open");
    Mark("mark", i);
  }
  // From here on the library is not called: it may trust its own memory.
  const struct isoprof_block written = region->blocks[0];
  const struct isoprof_slot_state thread = region->slots[0].state;
  const struct isoprof_isolate_state isolate = region->isolates[0].state;
  struct isoprof_region_header header = region->header;
  for (int round = 0; ThreadSeconds() < 0.4; ++round) {
    const uint64_t number = ++header.blocks_opened;
    struct isoprof_block* block = &region->blocks[number % 64];
    *block = written;
    Spoil(block, offsetof(struct isoprof_block, records) + written.used, 12);
    block->number = number;
    region->block_log[number % ISOPROF_MAX_BLOCKS] = number % 64;
    ++header.code_changes;
    region->header = header;
    // Or sampling would soon be off for good.
    region->slots[0].state = thread;
    region->isolates[0].state = isolate;
    if (round > 100)
      Spoil(&region->header, offsetof(struct isoprof_region_header, tallies) + 32, 1);
    Spoil(&region->switches, offsetof(struct isoprof_region, readers[1]) - 1024, 8);
    Spoil(region->names, header.name_bytes, 1);
    Spoil(region->isolates, sizeof *region->isolates, 1);
    Spoil(region->code, sizeof *region->code, 4);
    Spoil(region->slots, offsetof(struct isoprof_slot, frames[20]), 4);
    Spoil(region->slots[0].spans, 20 * sizeof(struct isoprof_open_span), 2);
    WhileScribbling();
  }
  Need(ftruncate(RegionDescriptor(), 0) != 0, "keep the region's size");
  if (atoi(seed) == 0) memset(region, 0xff, offsetof(struct isoprof_region, names));
  _exit(0);
}
