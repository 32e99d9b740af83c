// libisoprof-core's answers to the calls for recording in-process, which it leaves out.
#include <cstdio>

#include "api/core/in_process.h"
#include "api/core/library.h"
#include "api/core/messages.h"
#include "compat/this_process.h"

namespace isoprof {
namespace {

constexpr char kNoRecorder[] =
    "libisoprof-core has no in-process recorder; link libisoprof, or use isoprof record";

isoprof_status Unavailable() {
  return Guarded([] { return Refuse(ISOPROF_ERROR_UNAVAILABLE, kNoRecorder); },
                 ISOPROF_ERROR_UNAVAILABLE);
}

}  // namespace

void in_process::OnPrepare() {}
void in_process::OnInit() {
  if (!TrustedEnvironment("ISOPROF_OUTPUT").empty())
    std::fprintf(stderr, "isoprof: ISOPROF_OUTPUT is ignored: %s\n", kNoRecorder);
}
void in_process::OnShutdown() {}
void in_process::OnChildRevived() {}
void in_process::OnThreadUnregistered() {}
void in_process::OnIsolateDestroyed(uint64_t) {}

}  // namespace isoprof

using isoprof::Unavailable;

isoprof_status isoprof_start(const isoprof_sampling_options*) { return Unavailable(); }
isoprof_status isoprof_stop(void) { return Unavailable(); }
isoprof_status isoprof_write(const char*) { return Unavailable(); }
isoprof_status isoprof_write_with(const char*, const isoprof_write_options*) {
  return Unavailable();
}
isoprof_backend isoprof_active_backend(void) { return ISOPROF_BACKEND_NONE; }
isoprof_status isoprof_set_period(uint32_t) { return Unavailable(); }
isoprof_status isoprof_set_max_depth(uint32_t) { return Unavailable(); }
isoprof_status isoprof_isolate_set_buffer(isoprof_isolate, uint32_t) { return Unavailable(); }
isoprof_status isoprof_visit_samples(isoprof_isolate, bool (*)(const isoprof_sample*, void*),
                                     void*) {
  return Unavailable();
}
isoprof_status isoprof_visit_events(isoprof_isolate, bool (*)(const isoprof_event*, void*), void*) {
  return Unavailable();
}
isoprof_status isoprof_thread_set_callback(void (*)(const isoprof_sample*, void*), void*) {
  return Unavailable();
}
int64_t isoprof_sampled_time(isoprof_isolate, isoprof_name, isoprof_name) { return 0; }
