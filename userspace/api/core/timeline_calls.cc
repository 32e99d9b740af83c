// The API's calls for streams and events.
#include <bit>
#include <cstdarg>
#include <cstdio>
#include <span>

#include "api/core/vm_thread.h"

using isoprof::CurrentThread;
using isoprof::EventKind;
using isoprof::Guarded;
using isoprof::VmTables;
using isoprof::VmThread;

namespace {

void AppendArg(const isoprof::OwnRegion& region, const isoprof_arg& arg, std::string& items) {
  const bool is_text = arg.type == ISOPROF_ARG_STRING || arg.type == ISOPROF_ARG_EVENT_NAME;
  if (arg.type < ISOPROF_ARG_INT || arg.type > ISOPROF_ARG_EVENT_NAME ||
      (is_text && !arg.value.string)) {
    return region.Tally(ISOPROF_TALLY_NULL_ARGUMENT);
  }
  static_assert(int{ISOPROF_ARG_INT} == ISOPROF_ITEM_INT &&
                int{ISOPROF_ARG_EVENT_NAME} == ISOPROF_ITEM_NAME);
  const std::string_view value =
      is_text ? region.Bounded(arg.value.string)
              : std::string_view(reinterpret_cast<const char*>(&arg.value), sizeof(int64_t));
  if (!isoprof::AppendItem(items, arg.key, static_cast<uint16_t>(arg.type), value))
    region.Tally(ISOPROF_TALLY_ARGUMENTS_FULL);
}

// Runs `body(thread, now)` if the stream is on. Gives 0 otherwise.
template <typename Body>
uint64_t IfOn(isoprof_stream stream, Body body) {
  VmThread* thread = isoprof_stream_may_be_on(stream) ? CurrentThread() : nullptr;
  if (!thread) return 0;
  return Guarded(
      [&]() -> uint64_t {
        const uint64_t now = thread->tables.region.Ticks();
        return thread->events.IsOn(stream, now) ? body(*thread, now) : 0;
      },
      uint64_t{0});
}

// `record.ticks` is filled in unless the times are given.
void Emit(isoprof_stream stream, isoprof_record record, const isoprof_arg* args, size_t count) {
  IfOn(stream, [&](VmThread& thread, uint64_t now) {
    constexpr size_t kMaxArgs = 64;
    const isoprof::OwnRegion& region = thread.tables.region;
    if (!args && count != 0) region.Tally(ISOPROF_TALLY_NULL_ARGUMENT);
    if (args && count > kMaxArgs) region.Tally(ISOPROF_TALLY_ARGUMENTS_FULL);
    thread.items.clear();
    for (const isoprof_arg& arg : std::span(args, args ? std::min(count, kMaxArgs) : 0))
      AppendArg(region, arg, thread.items);
    if (record.name == 0 && thread.items.empty()) region.Tally(ISOPROF_TALLY_NULL_ARGUMENT);
    record.stream = static_cast<uint8_t>(stream);
    if (record.kind != ISOPROF_RECORD_GIVEN_SPAN) record.ticks = now;
    thread.events.Write(record, thread.slot.state.isolate, thread.items);
    return 0;
  });
}

ISOPROF_NOINLINE isoprof_span BeginSpan(isoprof_stream stream, isoprof_name name) {
  return IfOn(stream, [&](VmThread& thread, uint64_t now) {
    if (name == 0) thread.tables.region.Tally(ISOPROF_TALLY_NULL_ARGUMENT);
    return thread.events.Begin(stream, name, now);
  });
}

ISOPROF_NOINLINE void EndSpan(isoprof_span span) {
  VmThread* thread = span != 0 ? CurrentThread() : nullptr;
  if (thread) Guarded([&] { thread->events.End(span, thread->tables.region.Ticks()); });
}

isoprof_record RecordOf(EventKind kind, isoprof_name name, uint64_t value) {
  return {.kind = static_cast<uint8_t>(kind), .name = name, .value = value};
}

}  // namespace

isoprof_stream isoprof_stream_get(const char* name) {
  return isoprof::WithTables([&](VmTables& tables) -> isoprof_stream {
    if (!name) return tables.region.Tally(ISOPROF_TALLY_NULL_ARGUMENT), 0;
    return tables.streams.Get(tables.region.Bounded(name));
  });
}

void isoprof_stream_set_enabled(isoprof_stream stream, bool enabled) {
  isoprof::WithTables([&](VmTables& tables) { tables.streams.Force(stream, enabled); });
}

bool isoprof_stream_enabled(isoprof_stream stream) {
  return IfOn(stream, [](VmThread&, uint64_t) { return 1; }) != 0;
}

isoprof_arg isoprof_arg_int(isoprof_name key, int64_t value) {
  return {key, ISOPROF_ARG_INT, {.integer = value}};
}
isoprof_arg isoprof_arg_float(isoprof_name key, double value) {
  return {key, ISOPROF_ARG_FLOAT, {.real = value}};
}
isoprof_arg isoprof_arg_string(isoprof_name key, const char* value) {
  return {key, ISOPROF_ARG_STRING, {.string = value}};
}
isoprof_arg isoprof_arg_event_name(const char* text) {
  return {0, ISOPROF_ARG_EVENT_NAME, {.string = text}};
}

isoprof_arg isoprof_arg_format(isoprof_name key, const char* format, ...) {
  VmThread* thread = CurrentThread();
  char* buffer =
      thread ? Guarded([&] { return thread->NextFormatBuffer(); }, static_cast<char*>(nullptr))
             : nullptr;
  if (!buffer || !format) return isoprof_arg_string(key, format ? "" : nullptr);
  va_list values;
  va_start(values, format);
  if (std::vsnprintf(buffer, VmThread::kFormatBytes, format, values) < 0) *buffer = '\0';
  va_end(values);
  return isoprof_arg_string(key, buffer);
}

const char* isoprof_temp_text(const char* bytes, size_t length) {
  VmThread* thread = CurrentThread();
  if (!thread || length == 0) return "";
  if (!bytes) return thread->tables.region.Tally(ISOPROF_TALLY_NULL_ARGUMENT), "";
  return Guarded(
      [&]() -> const char* {
        char* buffer = thread->NextFormatBuffer();
        buffer[std::string_view(bytes, length).copy(buffer, VmThread::kFormatBytes - 1)] = '\0';
        return buffer;
      },
      static_cast<const char*>(""));
}

isoprof_span isoprof_span_begin(isoprof_stream stream, isoprof_name name) {
  VmThread* thread = isoprof::ReadyThread();
  const isoprof_span span = thread ? thread->events.TryBegin(stream, name) : 0;
  return span != 0 ? span : BeginSpan(stream, name);
}

isoprof_span isoprof_span_begin_text(isoprof_stream stream, const char* text) {
  const isoprof_span span = IfOn(stream, [&](VmThread& thread, uint64_t now) {
    return thread.events.Begin(stream, 0, now, text ? text : "");
  });
  isoprof_span_add_arg(span, isoprof_arg_event_name(text));
  return span;
}

void isoprof_span_add_arg(isoprof_span span, isoprof_arg arg) {
  VmThread* thread = span != 0 ? CurrentThread() : nullptr;
  if (!thread) return;
  Guarded([&] {
    if (std::string* items = thread->events.ItemsOf(span))
      AppendArg(thread->tables.region, arg, *items);
  });
}

void isoprof_span_end(isoprof_span span) {
  VmThread* thread = isoprof::ReadyThread();
  if (!thread || !thread->events.TryEnd(span)) EndSpan(span);
}

void isoprof_span_suspend(isoprof_span span, isoprof_suspended_span* suspended) {
  static_assert(sizeof(isoprof::SuspendedSpan) <= sizeof *suspended);
  if (suspended) *suspended = {};
  VmThread* thread = span != 0 ? CurrentThread() : nullptr;
  if (!thread) return;
  if (!suspended) return thread->tables.region.Tally(ISOPROF_TALLY_NULL_ARGUMENT);
  Guarded([&] {
    const isoprof::SuspendedSpan state =
        thread->events.Suspend(span, thread->tables.region.Ticks(), isoprof_async_id());
    std::memcpy(suspended, &state, sizeof state);
  });
}

isoprof_span isoprof_span_resume(const isoprof_suspended_span* suspended) {
  isoprof::SuspendedSpan state{};
  if (suspended) std::memcpy(&state, suspended, sizeof state);
  if (state.async_id == 0) return 0;
  return IfOn(state.stream,
              [&](VmThread& thread, uint64_t now) { return thread.events.Resume(state, now); });
}

void isoprof_span_complete(isoprof_stream stream, isoprof_name name, int64_t begin_ns,
                           int64_t end_ns, const isoprof_arg* args, size_t count) {
  Emit(stream,
       {.kind = ISOPROF_RECORD_GIVEN_SPAN,
        .name = name,
        .ticks = static_cast<uint64_t>(begin_ns),
        .value = static_cast<uint64_t>(std::max(begin_ns, end_ns))},
       args, count);
}

void isoprof_instant(isoprof_stream stream, isoprof_name name, const isoprof_arg* args,
                     size_t count) {
  Emit(stream, RecordOf(EventKind::kInstant, name, 0), args, count);
}

void isoprof_counter(isoprof_stream stream, isoprof_name name, double value) {
  Emit(stream, RecordOf(EventKind::kCounter, name, std::bit_cast<uint64_t>(value)), nullptr, 0);
}

uint64_t isoprof_async_id(void) {
  static std::atomic<uint64_t> last = uint64_t{ISOPROF_ASYNC_MARK} << ISOPROF_ASYNC_MARK_SHIFT;
  return last.fetch_add(1, std::memory_order_relaxed) + 1;
}

void isoprof_async_begin(isoprof_stream stream, isoprof_name name, uint64_t id,
                         const isoprof_arg* args, size_t count) {
  Emit(stream, RecordOf(EventKind::kAsyncBegin, name, id), args, count);
}

void isoprof_async_instant(isoprof_stream stream, isoprof_name name, uint64_t id,
                           const isoprof_arg* args, size_t count) {
  Emit(stream, RecordOf(EventKind::kAsyncInstant, name, id), args, count);
}

void isoprof_async_end(isoprof_stream stream, isoprof_name name, uint64_t id,
                       const isoprof_arg* args, size_t count) {
  Emit(stream, RecordOf(EventKind::kAsyncEnd, name, id), args, count);
}

void isoprof_flow_begin(isoprof_stream stream, isoprof_name name, uint64_t id,
                        const isoprof_arg* args, size_t count) {
  Emit(stream, {.kind = ISOPROF_RECORD_FLOW_BEGIN, .name = name, .value = id}, args, count);
}

void isoprof_flow_end(isoprof_stream stream, isoprof_name name, uint64_t id,
                      const isoprof_arg* args, size_t count) {
  Emit(stream, {.kind = ISOPROF_RECORD_FLOW_END, .name = name, .value = id}, args, count);
}

void isoprof_request_snapshot(isoprof_name reason) {
  isoprof::WithTables([&](isoprof::VmTables& tables) {
    uint64_t& request = tables.region->header.snapshot_request;
    isoprof::Publish(request, ((isoprof::Acquire(request) >> 32) + 1) << 32 | reason);
  });
}
