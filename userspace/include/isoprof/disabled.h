/* What the calls of isoprof.h are under ISOPROF_DISABLE. Only that header includes it. */
#ifndef ISOPROF_DISABLED_H_
#define ISOPROF_DISABLED_H_

/* The call is checked, and uses its arguments, but no code is made for it. What is left is still a
 * call, so its result may go unused, and C++ may write :: before it. */
#define ISOPROF_OFF_(type, call, result) isoprof_off_##type##_(0 ? call : result)
#define ISOPROF_VOID_(call) isoprof_off_void_(0 ? (call, 1) : 0)
#define ISOPROF_REFUSED_(call) ISOPROF_OFF_(status, call, ISOPROF_ERROR_UNAVAILABLE)

static inline void isoprof_off_void_(int unused) { (void)unused; }
static inline isoprof_status isoprof_off_status_(isoprof_status result) { return result; }
static inline isoprof_backend isoprof_off_backend_(isoprof_backend result) { return result; }
static inline bool isoprof_off_bool_(bool result) { return result; }
static inline uint32_t isoprof_off_32_(uint32_t result) { return result; }
static inline uint64_t isoprof_off_64_(uint64_t result) { return result; }
static inline int64_t isoprof_off_time_(int64_t result) { return result; }
static inline const char* isoprof_off_text_(const char* result) { return result; }
static inline const void* isoprof_off_pointer_(const void* result) { return result; }
static inline isoprof_arg isoprof_off_arg_(isoprof_arg result) { return result; }
static inline isoprof_arg isoprof_off_no_arg_(void) {
  const isoprof_arg none = {0, 0, {0}};
  return none;
}

#define isoprof_stream_may_be_on(stream) isoprof_stream_enabled(stream)
#define isoprof_init(...) ISOPROF_OFF_(status, isoprof_init(__VA_ARGS__), ISOPROF_OK)
#define isoprof_shutdown() ISOPROF_VOID_(isoprof_shutdown())
#define isoprof_last_error() ISOPROF_OFF_(text, isoprof_last_error(), "isoprof was compiled out")
#define isoprof_version() ISOPROF_OFF_(text, isoprof_version(), "")
#define isoprof_now() ISOPROF_OFF_(time, isoprof_now(), 0)
#define isoprof_intern(...) ISOPROF_OFF_(32, isoprof_intern(__VA_ARGS__), 0)
#define isoprof_intern_function(...) ISOPROF_OFF_(32, isoprof_intern_function(__VA_ARGS__), 0)
#define isoprof_intern_brief(...) ISOPROF_OFF_(32, isoprof_intern_brief(__VA_ARGS__), 0)
#define isoprof_release_brief(...) ISOPROF_VOID_(isoprof_release_brief(__VA_ARGS__))
#define isoprof_temp_text(...) ISOPROF_OFF_(text, isoprof_temp_text(__VA_ARGS__), "")
#define isoprof_thread_register(...) \
  ISOPROF_OFF_(status, isoprof_thread_register(__VA_ARGS__), ISOPROF_OK)
#define isoprof_thread_unregister() ISOPROF_VOID_(isoprof_thread_unregister())
#define isoprof_sampling_disable() ISOPROF_VOID_(isoprof_sampling_disable())
#define isoprof_sampling_enable() ISOPROF_VOID_(isoprof_sampling_enable())
#define isoprof_sampling_enabled() ISOPROF_OFF_(bool, isoprof_sampling_enabled(), false)
#define isoprof_set_vm_tag(...) ISOPROF_OFF_(32, isoprof_set_vm_tag(__VA_ARGS__), 0)
#define isoprof_set_frame_root(...) \
  ISOPROF_OFF_(pointer, isoprof_set_frame_root(__VA_ARGS__), (const void*)0)
#define isoprof_frame_push(...) ISOPROF_OFF_(32, isoprof_frame_push(__VA_ARGS__), 0)
#define isoprof_frame_restore(...) ISOPROF_VOID_(isoprof_frame_restore(__VA_ARGS__))
#define isoprof_frame_set_line(...) ISOPROF_VOID_(isoprof_frame_set_line(__VA_ARGS__))
#define isoprof_isolate_create(...) ISOPROF_OFF_(64, isoprof_isolate_create(__VA_ARGS__), 0)
#define isoprof_isolate_destroy(...) ISOPROF_VOID_(isoprof_isolate_destroy(__VA_ARGS__))
#define isoprof_visit_isolates(...) ISOPROF_VOID_(isoprof_visit_isolates(__VA_ARGS__))
#define isoprof_isolate_enter(...) ISOPROF_OFF_(64, isoprof_isolate_enter(__VA_ARGS__), 0)
#define isoprof_isolate_enter_as_helper(...) \
  ISOPROF_OFF_(64, isoprof_isolate_enter_as_helper(__VA_ARGS__), 0)
#define isoprof_isolate_exit(...) ISOPROF_VOID_(isoprof_isolate_exit(__VA_ARGS__))
#define isoprof_isolate_set_paused(...) ISOPROF_VOID_(isoprof_isolate_set_paused(__VA_ARGS__))
#define isoprof_isolate_set_profiling(...) ISOPROF_VOID_(isoprof_isolate_set_profiling(__VA_ARGS__))
#define isoprof_isolate_set_user_tag(...) \
  ISOPROF_OFF_(32, isoprof_isolate_set_user_tag(__VA_ARGS__), 0)
#define isoprof_code_add(...) ISOPROF_VOID_(isoprof_code_add(__VA_ARGS__))
#define isoprof_code_add_with_source(...) ISOPROF_VOID_(isoprof_code_add_with_source(__VA_ARGS__))
#define isoprof_code_move(...) ISOPROF_VOID_(isoprof_code_move(__VA_ARGS__))
#define isoprof_code_remove(...) ISOPROF_VOID_(isoprof_code_remove(__VA_ARGS__))
#define isoprof_allocation(...) ISOPROF_VOID_(isoprof_allocation(__VA_ARGS__))
#define isoprof_deallocation(...) ISOPROF_VOID_(isoprof_deallocation(__VA_ARGS__))
#define isoprof_stream_get(...) ISOPROF_OFF_(32, isoprof_stream_get(__VA_ARGS__), 0)
#define isoprof_stream_set_enabled(...) ISOPROF_VOID_(isoprof_stream_set_enabled(__VA_ARGS__))
#define isoprof_stream_enabled(...) ISOPROF_OFF_(bool, isoprof_stream_enabled(__VA_ARGS__), false)
#define isoprof_arg_int(...) ISOPROF_OFF_(arg, isoprof_arg_int(__VA_ARGS__), isoprof_off_no_arg_())
#define isoprof_arg_float(...) \
  ISOPROF_OFF_(arg, isoprof_arg_float(__VA_ARGS__), isoprof_off_no_arg_())
#define isoprof_arg_string(...) \
  ISOPROF_OFF_(arg, isoprof_arg_string(__VA_ARGS__), isoprof_off_no_arg_())
#define isoprof_arg_format(...) \
  ISOPROF_OFF_(arg, isoprof_arg_format(__VA_ARGS__), isoprof_off_no_arg_())
#define isoprof_arg_event_name(...) \
  ISOPROF_OFF_(arg, isoprof_arg_event_name(__VA_ARGS__), isoprof_off_no_arg_())
#define isoprof_span_begin(...) ISOPROF_OFF_(64, isoprof_span_begin(__VA_ARGS__), 0)
#define isoprof_span_begin_text(...) ISOPROF_OFF_(64, isoprof_span_begin_text(__VA_ARGS__), 0)
#define isoprof_span_add_arg(...) ISOPROF_VOID_(isoprof_span_add_arg(__VA_ARGS__))
#define isoprof_span_end(...) ISOPROF_VOID_(isoprof_span_end(__VA_ARGS__))
#define isoprof_span_suspend(...) ISOPROF_VOID_(isoprof_span_suspend(__VA_ARGS__))
#define isoprof_span_resume(...) ISOPROF_OFF_(64, isoprof_span_resume(__VA_ARGS__), 0)
#define isoprof_span_complete(...) ISOPROF_VOID_(isoprof_span_complete(__VA_ARGS__))
#define isoprof_instant(...) ISOPROF_VOID_(isoprof_instant(__VA_ARGS__))
#define isoprof_counter(...) ISOPROF_VOID_(isoprof_counter(__VA_ARGS__))
#define isoprof_async_id() ISOPROF_OFF_(64, isoprof_async_id(), 0)
#define isoprof_async_begin(...) ISOPROF_VOID_(isoprof_async_begin(__VA_ARGS__))
#define isoprof_async_instant(...) ISOPROF_VOID_(isoprof_async_instant(__VA_ARGS__))
#define isoprof_async_end(...) ISOPROF_VOID_(isoprof_async_end(__VA_ARGS__))
#define isoprof_flow_begin(...) ISOPROF_VOID_(isoprof_flow_begin(__VA_ARGS__))
#define isoprof_flow_end(...) ISOPROF_VOID_(isoprof_flow_end(__VA_ARGS__))
#define isoprof_request_snapshot(...) ISOPROF_VOID_(isoprof_request_snapshot(__VA_ARGS__))
#define isoprof_start(...) ISOPROF_REFUSED_(isoprof_start(__VA_ARGS__))
#define isoprof_stop() ISOPROF_REFUSED_(isoprof_stop())
#define isoprof_write(...) ISOPROF_REFUSED_(isoprof_write(__VA_ARGS__))
#define isoprof_write_with(...) ISOPROF_REFUSED_(isoprof_write_with(__VA_ARGS__))
#define isoprof_active_backend() \
  ISOPROF_OFF_(backend, isoprof_active_backend(), ISOPROF_BACKEND_NONE)
#define isoprof_set_period(...) ISOPROF_REFUSED_(isoprof_set_period(__VA_ARGS__))
#define isoprof_set_max_depth(...) ISOPROF_REFUSED_(isoprof_set_max_depth(__VA_ARGS__))
#define isoprof_isolate_set_buffer(...) ISOPROF_REFUSED_(isoprof_isolate_set_buffer(__VA_ARGS__))
#define isoprof_visit_samples(...) ISOPROF_REFUSED_(isoprof_visit_samples(__VA_ARGS__))
#define isoprof_visit_events(...) ISOPROF_REFUSED_(isoprof_visit_events(__VA_ARGS__))
#define isoprof_thread_set_callback(...) ISOPROF_REFUSED_(isoprof_thread_set_callback(__VA_ARGS__))
#define isoprof_sampled_time(...) ISOPROF_OFF_(time, isoprof_sampled_time(__VA_ARGS__), 0)
#define isoprof_idle_time(...) ISOPROF_OFF_(time, isoprof_idle_time(__VA_ARGS__), 0)

#endif /* ISOPROF_DISABLED_H_ */
