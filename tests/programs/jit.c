// Runs two generated functions, one after the other at one address, and logs them as runtimes do.
#include <fcntl.h>
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "work.h"

static uint64_t Now(void) {
  struct timespec now;
  clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec * 1000000000ULL + now.tv_nsec;
}

FRAME void Work(void) { Spin(kSteps); }

// Each builds a frame, and calls its argument.
static const uint8_t kX86[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
static const uint32_t kArm64[] = {0xa9bf7bfd, 0x910003fd, 0xd63f0000, 0xa8c17bfd, 0xd65f03c0};

static void LogToJitdump(FILE* file, void* code, const char* name, uint32_t line) {
  const uint64_t address = (uintptr_t)code;
  const struct {
    uint32_t id, size;
    uint64_t time, code, count, address;
    uint32_t line, column;
    char file[16];
  } lines = {2, sizeof lines, Now(), address, 1, address, line, 0, "script.js"};
  struct {
    uint32_t id, size;
    uint64_t time;
    uint32_t pid, tid;
    uint64_t vma, code, code_size, index;
    char name_and_code[48];
  } load = {0, sizeof load, Now(), getpid(), getpid(), address, address, 32, line, ""};
  strcpy(load.name_and_code, name);
  fwrite(&lines, sizeof lines, 1, file);
  fwrite(&load, sizeof load, 1, file);
}

static void FlushInsideARecord(FILE* file) {
  const uint32_t of_unknown_kind[2] = {99, 16};
  const uint64_t time = Now();
  fwrite(of_unknown_kind, sizeof of_unknown_kind, 1, file);
  fflush(file);
  fwrite(&time, sizeof time, 1, file);
}

FRAME void InFirst(void (*code)(void (*)(void))) {
  for (double start = ThreadSeconds(); ThreadSeconds() - start < 0.3;) code(Work);
}

static FILE* flushed_soon;

FRAME void InSecond(void (*code)(void (*)(void))) {
  for (double start = ThreadSeconds(); ThreadSeconds() - start < 0.6;) {
    code(Work);
    if (flushed_soon && ThreadSeconds() - start > 0.04) fflush(flushed_soon);
  }
}

int main(int argc, char** argv) {
  NeedArguments(
      argc, 2,
      "jit_program map|jitdump|late-jitdump|cut-jitdump|link|fifo|huge|daemon|foreign|old CPU");
  const int is_map = strstr(argv[1], "jitdump") == NULL;
  char path[64];
  snprintf(path, sizeof path, is_map ? "/tmp/perf-%d.map" : "jit-%d.dump", getpid());
  printf("pid %d\n", getpid());
  if (strcmp(argv[1], "link") == 0 && symlink(realpath("elsewhere", NULL), path) != 0) return 1;
  if (strcmp(argv[1], "fifo") == 0 && mkfifo(path, 0644) != 0) return 1;
  if (strcmp(argv[1], "daemon") == 0 && (usleep(100000) != 0 || setuid(65534) != 0)) return 1;
  FILE* log = fopen(path, "w+");
  if (strcmp(argv[1], "foreign") == 0 && fchown(fileno(log), 65534, -1) != 0) return 1;
  if (strcmp(argv[1], "huge") == 0 && ftruncate(fileno(log), 1LL << 40) != 0) return 1;
  // As V8 does when it writes in blocks: the file ends inside a record, and is only a little late.
  if (strcmp(argv[1], "cut-jitdump") == 0) flushed_soon = log;
  if (strcmp(argv[1], "late-jitdump") != 0 && !flushed_soon) setvbuf(log, NULL, _IONBF, 0);
  if (!is_map) {
    const uint32_t header[10] = {0x4a695444, 1, sizeof header, 0, 0, getpid()};
    fwrite(header, sizeof header, 1, log);
    if (flushed_soon) fflush(log);
    mmap(NULL, 4096, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(log), 0);
  }
  char* code = mmap(NULL, 4096, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANON, -1, 0);
  if (strcmp(argv[2], "x86_64") == 0) {
    memcpy(code, kX86, sizeof kX86);
  } else {
    memcpy(code, kArm64, sizeof kArm64);
  }
  __builtin___clear_cache(code, code + 32);
  if (strcmp(argv[1], "old") == 0) {
    const struct timespec long_ago[2] = {{1, 0}, {1, 0}};
    if (futimens(fileno(log), long_ago) != 0) return 1;
    InSecond((void (*)(void (*)(void)))code);
    unlink(path);
    for (;;) pause();
  }
  for (int round = 0; round < 2; ++round) {
    const char* name = round == 0 ? "first one" : "second one";
    if (is_map) fprintf(log, "0x%lx 20 %s\r\n\r\nnonsense\n", (unsigned long)code, name);
    if (!is_map) LogToJitdump(log, code, name, 10 + round);
    if (flushed_soon && round == 0) FlushInsideARecord(log);
    (round == 0 ? InFirst : InSecond)((void (*)(void (*)(void)))code);
    // As a collector would run before the address is reused.
    SpinFor(0.1);
  }
  return fclose(log);
}
