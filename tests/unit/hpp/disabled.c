// Is linked without the library, and unoptimized: any use of one of its symbols fails the build.
#define ISOPROF_DISABLE
#include <isoprof/isoprof.h>

int main(void) {
  int evaluated = 0;
  const isoprof_options options = {.size = sizeof options};
  const isoprof_status status = isoprof_init(&options);
  const isoprof_isolate isolate = isoprof_isolate_create((++evaluated, "page"));
  const isoprof_scope scope = isoprof_isolate_enter(isolate);
  const isoprof_stream stream = isoprof_stream_get("vm");
  const isoprof_span span = isoprof_span_begin(stream, isoprof_intern(isoprof_temp_text("ab", 1)));
  isoprof_span_add_arg(span, isoprof_arg_format(0, "%d", ++evaluated));
  isoprof_allocation(&evaluated, (size_t)++evaluated);
  isoprof_set_frame_root(&evaluated);
  isoprof_span_end(span);
  isoprof_isolate_exit(scope);
  isoprof_shutdown();
  return status == ISOPROF_OK && evaluated == 0 && !isoprof_sampling_enabled() &&
                 isoprof_start(NULL) == ISOPROF_ERROR_UNAVAILABLE
             ? 0
             : 1;
}
