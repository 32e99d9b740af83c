#include "export/page/page_owners.h"

#include <fmt/format.h>

#include "report/json_writer.h"

namespace isoprof {

uint32_t PageOwners::Add(ThreadId thread_id, IsolateId isolate) {
  const auto [number, is_new] =
      numbers_.try_emplace({thread_id, isolate}, static_cast<uint32_t>(numbers_.size()));
  if (!is_new) return number->second;
  const ProfileTables& tables = profile_.tables();
  const Thread& thread = tables.threads[thread_id];
  const auto numbered = [&](std::string_view name, uint32_t id) {
    return fmt::format("{} ({})", PageText(name, "[unnamed]"), id);
  };
  const auto [thread_strand, isolate_strand] =
      strands_.Both(Span{.thread = thread_id, .isolate = isolate});
  JsonWriter json(items_);
  json.BeginObject();
  json.Member("isolate", PageText(tables.strings[tables.isolates[isolate].name],
                                  isolate ? "[unnamed]" : kNoIsolate));
  json.Member("thread", numbered(tables.strings[thread.name], thread.tid));
  json.Member("process", numbered(ShownProcessName(tables, thread), thread.pid));
  json.Member("thread_strand", thread_strand)
      .Member("strand", isolate ? isolate_strand : thread_strand);
  json.EndObject();
  return number->second;
}

}  // namespace isoprof
