// What a user builds against an installed library. It prints which library it has.
#include <isoprof/isoprof.h>
#include <stdio.h>

int main(void) {
  if (isoprof_init(NULL) != ISOPROF_OK) return 1;
  const isoprof_sampling_options options = {.size = sizeof options,
                                            .backend = ISOPROF_BACKEND_NONE};
  const bool records = isoprof_start(&options) == ISOPROF_OK;
  const isoprof_scope scope = isoprof_isolate_enter(isoprof_isolate_create("packaged isolate"));
  isoprof_span_end(isoprof_span_begin(isoprof_stream_get("app"), isoprof_intern("packaged span")));
  isoprof_isolate_exit(scope);
  if (scope == 0 || (records && isoprof_write("trace.json") != ISOPROF_OK)) return 1;
  isoprof_shutdown();
  puts(records ? "isoprof" : "isoprof-core");
  return 0;
}
