// lttng-ust includes this several times, with other meanings for its macros.
#undef LTTNG_UST_TRACEPOINT_PROVIDER
#define LTTNG_UST_TRACEPOINT_PROVIDER peer
#undef LTTNG_UST_TRACEPOINT_INCLUDE
#define LTTNG_UST_TRACEPOINT_INCLUDE "tests/benchmarks/peers/lttng_events.h"

#if !defined(ISOPROF_LTTNG_EVENTS_H_) || defined(LTTNG_UST_TRACEPOINT_HEADER_MULTI_READ)
#define ISOPROF_LTTNG_EVENTS_H_
#include <lttng/tracepoint.h>

LTTNG_UST_TRACEPOINT_EVENT(peer, span, LTTNG_UST_TP_ARGS(), LTTNG_UST_TP_FIELDS())
#endif

#include <lttng/tracepoint-event.h>
