/* What the calls of isoprof.h are under ISOPROF_DISABLE. Only that header includes it. */
#ifndef ISOPROF_DISABLED_H_
#define ISOPROF_DISABLED_H_

/* The call is checked, and uses its arguments, but no code is made for it. */
#define ISOPROF_OFF_(call, result) (0 ? call : result)

/* Unlike a constant, a result of these may go unused without a warning. */
static inline isoprof_status isoprof_off_status_(isoprof_status status) { return status; }
static inline isoprof_backend isoprof_off_backend_(void) { return ISOPROF_BACKEND_NONE; }
static inline bool isoprof_off_bool_(void) { return false; }
static inline uint32_t isoprof_off_32_(void) { return 0; }
static inline uint64_t isoprof_off_64_(void) { return 0; }
static inline int64_t isoprof_off_time_(void) { return 0; }
static inline const char* isoprof_off_text_(const char* text) { return text; }
static inline const void* isoprof_off_pointer_(void) { return NULL; } /* NOLINT(*-use-nullptr) */
static inline isoprof_arg isoprof_off_arg_(void) {
  const isoprof_arg none = {0, 0, {0}};
  return none;
}

#define isoprof_stream_may_be_on(stream) isoprof_stream_enabled(stream)
#define isoprof_init(...) ISOPROF_OFF_(isoprof_init(__VA_ARGS__), isoprof_off_status_(ISOPROF_OK))
#define isoprof_shutdown() ISOPROF_OFF_(isoprof_shutdown(), (void)0)
#define isoprof_last_error() \
  ISOPROF_OFF_(isoprof_last_error(), isoprof_off_text_("isoprof was compiled out"))
#define isoprof_version() ISOPROF_OFF_(isoprof_version(), isoprof_off_text_(""))
#define isoprof_now() ISOPROF_OFF_(isoprof_now(), isoprof_off_time_())
#define isoprof_intern(...) ISOPROF_OFF_(isoprof_intern(__VA_ARGS__), isoprof_off_32_())
#define isoprof_intern_function(...) \
  ISOPROF_OFF_(isoprof_intern_function(__VA_ARGS__), isoprof_off_32_())
#define isoprof_intern_brief(...) ISOPROF_OFF_(isoprof_intern_brief(__VA_ARGS__), isoprof_off_32_())
#define isoprof_release_brief(...) ISOPROF_OFF_(isoprof_release_brief(__VA_ARGS__), (void)0)
#define isoprof_text(...) ISOPROF_OFF_(isoprof_text(__VA_ARGS__), isoprof_off_text_(""))
#define isoprof_thread_register(...) \
  ISOPROF_OFF_(isoprof_thread_register(__VA_ARGS__), isoprof_off_status_(ISOPROF_OK))
#define isoprof_thread_unregister() ISOPROF_OFF_(isoprof_thread_unregister(), (void)0)
#define isoprof_sampling_disable() ISOPROF_OFF_(isoprof_sampling_disable(), (void)0)
#define isoprof_sampling_enable() ISOPROF_OFF_(isoprof_sampling_enable(), (void)0)
#define isoprof_sampling_enabled() ISOPROF_OFF_(isoprof_sampling_enabled(), isoprof_off_bool_())
#define isoprof_set_vm_tag(...) ISOPROF_OFF_(isoprof_set_vm_tag(__VA_ARGS__), isoprof_off_32_())
#define isoprof_set_frame_root(...) \
  ISOPROF_OFF_(isoprof_set_frame_root(__VA_ARGS__), isoprof_off_pointer_())
#define isoprof_frame_push(...) ISOPROF_OFF_(isoprof_frame_push(__VA_ARGS__), isoprof_off_32_())
#define isoprof_frame_restore(...) ISOPROF_OFF_(isoprof_frame_restore(__VA_ARGS__), (void)0)
#define isoprof_frame_set_line(...) ISOPROF_OFF_(isoprof_frame_set_line(__VA_ARGS__), (void)0)
#define isoprof_isolate_create(...) \
  ISOPROF_OFF_(isoprof_isolate_create(__VA_ARGS__), isoprof_off_64_())
#define isoprof_isolate_destroy(...) ISOPROF_OFF_(isoprof_isolate_destroy(__VA_ARGS__), (void)0)
#define isoprof_visit_isolates(...) ISOPROF_OFF_(isoprof_visit_isolates(__VA_ARGS__), (void)0)
#define isoprof_isolate_enter(...) \
  ISOPROF_OFF_(isoprof_isolate_enter(__VA_ARGS__), isoprof_off_64_())
#define isoprof_isolate_enter_as_helper(...) \
  ISOPROF_OFF_(isoprof_isolate_enter_as_helper(__VA_ARGS__), isoprof_off_64_())
#define isoprof_isolate_exit(...) ISOPROF_OFF_(isoprof_isolate_exit(__VA_ARGS__), (void)0)
#define isoprof_isolate_set_paused(...) \
  ISOPROF_OFF_(isoprof_isolate_set_paused(__VA_ARGS__), (void)0)
#define isoprof_isolate_set_profiling(...) \
  ISOPROF_OFF_(isoprof_isolate_set_profiling(__VA_ARGS__), (void)0)
#define isoprof_isolate_set_user_tag(...) \
  ISOPROF_OFF_(isoprof_isolate_set_user_tag(__VA_ARGS__), isoprof_off_32_())
#define isoprof_code_add(...) ISOPROF_OFF_(isoprof_code_add(__VA_ARGS__), (void)0)
#define isoprof_code_add_with_source(...) \
  ISOPROF_OFF_(isoprof_code_add_with_source(__VA_ARGS__), (void)0)
#define isoprof_code_move(...) ISOPROF_OFF_(isoprof_code_move(__VA_ARGS__), (void)0)
#define isoprof_code_remove(...) ISOPROF_OFF_(isoprof_code_remove(__VA_ARGS__), (void)0)
#define isoprof_allocation(...) ISOPROF_OFF_(isoprof_allocation(__VA_ARGS__), (void)0)
#define isoprof_deallocation(...) ISOPROF_OFF_(isoprof_deallocation(__VA_ARGS__), (void)0)
#define isoprof_stream_get(...) ISOPROF_OFF_(isoprof_stream_get(__VA_ARGS__), isoprof_off_32_())
#define isoprof_stream_set_enabled(...) \
  ISOPROF_OFF_(isoprof_stream_set_enabled(__VA_ARGS__), (void)0)
#define isoprof_stream_enabled(...) \
  ISOPROF_OFF_(isoprof_stream_enabled(__VA_ARGS__), isoprof_off_bool_())
#define isoprof_arg_int(...) ISOPROF_OFF_(isoprof_arg_int(__VA_ARGS__), isoprof_off_arg_())
#define isoprof_arg_float(...) ISOPROF_OFF_(isoprof_arg_float(__VA_ARGS__), isoprof_off_arg_())
#define isoprof_arg_string(...) ISOPROF_OFF_(isoprof_arg_string(__VA_ARGS__), isoprof_off_arg_())
#define isoprof_arg_format(...) ISOPROF_OFF_(isoprof_arg_format(__VA_ARGS__), isoprof_off_arg_())
#define isoprof_arg_event_name(...) \
  ISOPROF_OFF_(isoprof_arg_event_name(__VA_ARGS__), isoprof_off_arg_())
#define isoprof_span_begin(...) ISOPROF_OFF_(isoprof_span_begin(__VA_ARGS__), isoprof_off_64_())
#define isoprof_span_begin_text(...) \
  ISOPROF_OFF_(isoprof_span_begin_text(__VA_ARGS__), isoprof_off_64_())
#define isoprof_span_add_arg(...) ISOPROF_OFF_(isoprof_span_add_arg(__VA_ARGS__), (void)0)
#define isoprof_span_end(...) ISOPROF_OFF_(isoprof_span_end(__VA_ARGS__), (void)0)
#define isoprof_span_suspend(...) ISOPROF_OFF_(isoprof_span_suspend(__VA_ARGS__), (void)0)
#define isoprof_span_resume(...) ISOPROF_OFF_(isoprof_span_resume(__VA_ARGS__), isoprof_off_64_())
#define isoprof_span_complete(...) ISOPROF_OFF_(isoprof_span_complete(__VA_ARGS__), (void)0)
#define isoprof_instant(...) ISOPROF_OFF_(isoprof_instant(__VA_ARGS__), (void)0)
#define isoprof_counter(...) ISOPROF_OFF_(isoprof_counter(__VA_ARGS__), (void)0)
#define isoprof_async_id() ISOPROF_OFF_(isoprof_async_id(), isoprof_off_64_())
#define isoprof_async_begin(...) ISOPROF_OFF_(isoprof_async_begin(__VA_ARGS__), (void)0)
#define isoprof_async_instant(...) ISOPROF_OFF_(isoprof_async_instant(__VA_ARGS__), (void)0)
#define isoprof_async_end(...) ISOPROF_OFF_(isoprof_async_end(__VA_ARGS__), (void)0)
#define isoprof_flow_begin(...) ISOPROF_OFF_(isoprof_flow_begin(__VA_ARGS__), (void)0)
#define isoprof_flow_end(...) ISOPROF_OFF_(isoprof_flow_end(__VA_ARGS__), (void)0)
#define isoprof_request_snapshot(...) ISOPROF_OFF_(isoprof_request_snapshot(__VA_ARGS__), (void)0)
#define isoprof_start(...) \
  ISOPROF_OFF_(isoprof_start(__VA_ARGS__), isoprof_off_status_(ISOPROF_ERROR_UNAVAILABLE))
#define isoprof_stop() ISOPROF_OFF_(isoprof_stop(), isoprof_off_status_(ISOPROF_ERROR_UNAVAILABLE))
#define isoprof_write(...) \
  ISOPROF_OFF_(isoprof_write(__VA_ARGS__), isoprof_off_status_(ISOPROF_ERROR_UNAVAILABLE))
#define isoprof_write_with(...) \
  ISOPROF_OFF_(isoprof_write_with(__VA_ARGS__), isoprof_off_status_(ISOPROF_ERROR_UNAVAILABLE))
#define isoprof_active_backend() ISOPROF_OFF_(isoprof_active_backend(), isoprof_off_backend_())
#define isoprof_set_period(...) \
  ISOPROF_OFF_(isoprof_set_period(__VA_ARGS__), isoprof_off_status_(ISOPROF_ERROR_UNAVAILABLE))
#define isoprof_set_max_depth(...) \
  ISOPROF_OFF_(isoprof_set_max_depth(__VA_ARGS__), isoprof_off_status_(ISOPROF_ERROR_UNAVAILABLE))
#define isoprof_isolate_set_buffer(...)                 \
  ISOPROF_OFF_(isoprof_isolate_set_buffer(__VA_ARGS__), \
               isoprof_off_status_(ISOPROF_ERROR_UNAVAILABLE))
#define isoprof_visit_samples(...) \
  ISOPROF_OFF_(isoprof_visit_samples(__VA_ARGS__), isoprof_off_status_(ISOPROF_ERROR_UNAVAILABLE))
#define isoprof_visit_events(...) \
  ISOPROF_OFF_(isoprof_visit_events(__VA_ARGS__), isoprof_off_status_(ISOPROF_ERROR_UNAVAILABLE))
#define isoprof_thread_set_callback(...)                 \
  ISOPROF_OFF_(isoprof_thread_set_callback(__VA_ARGS__), \
               isoprof_off_status_(ISOPROF_ERROR_UNAVAILABLE))
#define isoprof_sampled_time(...) \
  ISOPROF_OFF_(isoprof_sampled_time(__VA_ARGS__), isoprof_off_time_())
#define isoprof_idle_time(...) ISOPROF_OFF_(isoprof_idle_time(__VA_ARGS__), isoprof_off_time_())

#endif /* ISOPROF_DISABLED_H_ */
