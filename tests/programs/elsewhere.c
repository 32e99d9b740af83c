// Runs code from places that no file's symbols cover. The generated code is x86-64's.
#define _GNU_SOURCE
#include <stdint.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "work.h"

typedef void Generated(void (*)(void));

enum { kPage = 4096, kMovedPages = 2 };

FRAME void Work(void) { Spin(kSteps); }

FRAME void Caller(Generated* code) {
  for (double start = ThreadSeconds(); ThreadSeconds() - start < 0.3;) code(Work);
}

// It has pages of its own, in the middle of the program's code.
__asm__(".pushsection .text.moved, \"ax\"\n.balign 4096\n.popsection");
FRAME __attribute__((section(".text.moved"), aligned(kPage))) void Moved(void (*work)(void)) {
  work();
  KEEP_FRAME();
}
__asm__(".pushsection .text.moved, 1\n.skip 3 * 4096\n.popsection");

static Generated* MoveText(void) {
  const size_t size = (size_t)kMovedPages * kPage;
  char* copy = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  memcpy(copy, (void*)Moved, size);
  if (mremap(copy, size, size, MREMAP_MAYMOVE | MREMAP_FIXED, (void*)Moved) == MAP_FAILED) exit(1);
  if (mprotect((void*)Moved, size, PROT_READ | PROT_EXEC) != 0) exit(1);
  return Moved;
}

// As .NET does, it writes through one mapping and runs another. The map lacks its last newline.
static Generated* InSharedMemory(void) {
  static const uint8_t with_frame[] = {0x55, 0x48, 0x89, 0xe5, 0xff, 0xd7, 0x5d, 0xc3};
  const int memory = memfd_create("doublemapper", 0);
  if (ftruncate(memory, kPage) != 0) exit(1);
  memcpy(mmap(NULL, kPage, PROT_WRITE, MAP_SHARED, memory, 0), with_frame, sizeof with_frame);
  void* code = mmap(NULL, kPage, PROT_READ | PROT_EXEC, MAP_SHARED, memory, 0);
  char path[64];
  snprintf(path, sizeof path, "/tmp/perf-%d.map", getpid());
  FILE* map = fopen(path, "w");
  fprintf(map, "%lx 8 generated", (unsigned long)code);
  fclose(map);
  return (Generated*)code;
}

// The code keeps no frame pointer. The jitdump is the file `start`, which ends with the code's
// unwind record, and then the code's own record, which stays in a buffer until the exit.
static Generated* WithUnwindRecord(void) {
  static const uint8_t frameless[] = {0x53, 0xff, 0xd7, 0x5b, 0xc3};
  char path[64];
  snprintf(path, sizeof path, "jit-%d.dump", getpid());
  if (rename("start", path) != 0) exit(1);
  FILE* dump = fopen(path, "a+");
  if (mmap(NULL, kPage, PROT_READ | PROT_EXEC, MAP_PRIVATE, fileno(dump), 0) == MAP_FAILED) exit(1);
  void* code = mmap(NULL, kPage, PROT_READ | PROT_WRITE | PROT_EXEC, MAP_PRIVATE | MAP_ANON, -1, 0);
  memcpy(code, frameless, sizeof frameless);
  const struct {
    uint32_t id, size;
    uint64_t time;
    uint32_t pid, tid;
    uint64_t vma, code, code_size, index;
    char name_and_code[16];
  } load = {0,
            sizeof load,
            (uint64_t)(WallSeconds() * 1e9),
            getpid(),
            getpid(),
            (uintptr_t)code,
            (uintptr_t)code,
            sizeof frameless,
            1,
            "generated"};
  fwrite(&load, sizeof load, 1, dump);
  if (!getenv("BUFFERED")) fflush(dump);
  return (Generated*)code;
}

int main(int argc, char** argv) {
  NeedArguments(argc, 1, "elsewhere_program moved|memfd|jitdump");
  printf("pid %d\n", getpid());
  Caller(strcmp(argv[1], "moved") == 0   ? MoveText()
         : strcmp(argv[1], "memfd") == 0 ? InSharedMemory()
                                         : WithUnwindRecord());
  KEEP_FRAME();
  return 0;
}
