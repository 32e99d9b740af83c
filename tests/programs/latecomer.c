// A program that works until a file exists, and only then loads a VM, which at once works inside an
// isolate.
#include <dlfcn.h>
#include <stdint.h>
#include <unistd.h>

#include "work.h"

FRAME double Before(double seconds) { return SpinFor(seconds); }
FRAME double InIsolate(double seconds) { return SpinFor(seconds); }

int main(int argc, char** argv) {
  NeedArguments(argc, 2, "latecomer_program LIBISOPROF FILE");
  while (access(argv[2], F_OK) != 0) Before(0.001);
  void* library = dlopen(argv[1], RTLD_NOW);
  if (!library) return 1;
  int (*init)(const void*) = dlsym(library, "isoprof_init");
  uint64_t (*create)(const char*) = dlsym(library, "isoprof_isolate_create");
  uint64_t (*enter)(uint64_t) = dlsym(library, "isoprof_isolate_enter");
  if (init(NULL) != 0) return 1;
  enter(create("late"));
  InIsolate(0.1);
  return 0;
}
