// What a build for a CPU with no port must still give: isolates, tags and interpreter frames, and
// a note on why there are no native frames. It writes its span to the trace at argv[1].
#include <isoprof/isoprof.h>
#include <stdio.h>
#include <string.h>

static void KeepNote(const char* text, void* noted) {
  if (strstr(text, "no port to this CPU")) *(bool*)noted = true;
}

static bool CountIfRight(const isoprof_sample* sample, void* count) {
  *(int*)count += strcmp(sample->isolate_name, "page") == 0 && strcmp(sample->vm_tag, "GC") == 0 &&
                  strcmp(sample->user_tag, "login") == 0 && sample->frame_count == 3 &&
                  strcmp(sample->frames[0].function, "inner") == 0 &&
                  strcmp(sample->frames[1].function, "outer") == 0 &&
                  strcmp(sample->frames[2].function, "[truncated]") == 0;
  return true;
}

int main(int argc, char** argv) {
  bool noted = false;
  const isoprof_options options = {sizeof options, KeepNote, &noted};
  if (argc != 2 || isoprof_init(&options) != ISOPROF_OK) return 2;
  const isoprof_isolate page = isoprof_isolate_create("page");
  isoprof_isolate_enter(page);
  isoprof_isolate_set_user_tag(page, isoprof_intern("login"));
  isoprof_set_vm_tag(isoprof_intern("GC"));
  isoprof_frame_push(isoprof_intern("outer"), NULL);
  isoprof_frame_push(isoprof_intern("inner"), NULL);
  if (isoprof_start(NULL) != ISOPROF_OK) return puts(isoprof_last_error()), 1;

  const isoprof_span span = isoprof_span_begin_text(isoprof_stream_get("vm"), "unported span");
  const int64_t deadline_ns = isoprof_now() + INT64_C(60000000000);
  int right = 0;
  while (right < 20 && isoprof_now() < deadline_ns) {
    for (volatile int step = 0; step < 5000000; ++step) continue;
    right = 0;
    isoprof_visit_samples(0, CountIfRight, &right);
  }
  isoprof_span_end(span);
  if (isoprof_write(argv[1]) != ISOPROF_OK) return puts(isoprof_last_error()), 1;
  isoprof_shutdown();
  printf("%d samples are right, and the note is %s\n", right, noted ? "there" : "missing");
  return right >= 20 && noted ? 0 : 1;
}
