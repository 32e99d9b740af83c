/* cc hello.c $(pkg-config --cflags --libs isoprof) && sudo isoprof record -- ./a.out */
#include <isoprof/isoprof.h>
#include <stdio.h>

static void Interpret(isoprof_name function, long steps) {
  uint32_t depth = isoprof_frame_push(function, NULL);
  for (volatile long step = 0; step < steps; ++step) continue;
  isoprof_frame_restore(depth);
}

int main(void) {
  if (isoprof_init(NULL) != ISOPROF_OK) fprintf(stderr, "%s\n", isoprof_last_error());
  isoprof_stream tasks = isoprof_stream_get("tasks");
  isoprof_name task = isoprof_intern("task");
  isoprof_name function = isoprof_intern_function("spin", "script.js", 1);
  isoprof_isolate isolates[] = {isoprof_isolate_create("busy"), isoprof_isolate_create("quiet")};

  for (int turn = 0; turn < 40; ++turn) {
    isoprof_scope scope = isoprof_isolate_enter(isolates[turn % 2]);
    isoprof_span span = isoprof_span_begin(tasks, task);
    Interpret(function, turn % 2 == 0 ? 6000000 : 2000000);
    isoprof_span_end(span);
    isoprof_isolate_exit(scope);
  }

  isoprof_isolate_destroy(isolates[0]);
  isoprof_isolate_destroy(isolates[1]);
  isoprof_shutdown();
  return 0;
}
