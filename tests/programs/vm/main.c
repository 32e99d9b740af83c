#include <errno.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>

#include "tests/programs/vm/vm.h"

static const struct {
  const char* name;
  void (*run)(const char* argument);
} kScenarios[] = {{"hop", Hop},         {"interpret", Interpret}, {"compile", Compile},
                  {"pause", Pause},     {"serve", Serve},         {"die", Die},
                  {"blink", Blink},     {"fork", Fork},           {"churn", Churn},
                  {"confine", Confine}, {"misuse", Misuse},       {"scribble", Scribble},
                  {"stumble", Stumble}, {"storm", Storm},         {"messages", Messages},
                  {"array", Array},     {"inherit", Inherit},     {"allocate", Allocate},
                  {"wrap", Wrap}};

void Need(bool condition, const char* what) {
  if (condition) return;
  fprintf(stderr, "cannot %s: %s; %s\n", what, strerror(errno), isoprof_last_error());
  _exit(1);
}

void Mark(const char* name, int64_t number) {
  const isoprof_arg arg = isoprof_arg_int(isoprof_intern("n"), number);
  isoprof_instant(isoprof_stream_get("vm"), isoprof_intern(name), &arg, 1);
}

isoprof_span Begin(const char* stream, const char* name) {
  return isoprof_span_begin(isoprof_stream_get(stream), isoprof_intern(name));
}

int RegionDescriptor(void) {
  for (int fd = 0; fd < 1024; ++fd) {
    char path[32];
    char link[64] = "";
    snprintf(path, sizeof path, "/proc/self/fd/%d", fd);
    if (readlink(path, link, sizeof link - 1) > 0 && strstr(link, ISOPROF_REGION_NAME)) return fd;
  }
  Need(false, "find the region");
  return -1;
}

struct isoprof_region* MapRegion(void) {
  struct isoprof_region* region =
      mmap(NULL, sizeof *region, PROT_READ | PROT_WRITE, MAP_SHARED, RegionDescriptor(), 0);
  Need(region != MAP_FAILED, "map the region");
  return region;
}

int main(int argc, char** argv) {
  setvbuf(stdout, NULL, _IOLBF, 0);
  for (size_t i = 0; argc > 1 && i < sizeof kScenarios / sizeof *kScenarios; ++i) {
    if (strcmp(argv[1], kScenarios[i].name) != 0) continue;
    Need(isoprof_init(NULL) == ISOPROF_OK, "initialize");
    printf("pid %d\nuid %u\n", getpid(), getuid());
    kScenarios[i].run(argc > 2 ? argv[2] : "");
    isoprof_shutdown();
    return 0;
  }
  fprintf(stderr, "usage: vm_program SCENARIO [ARGUMENT]\n");
  return 2;
}
