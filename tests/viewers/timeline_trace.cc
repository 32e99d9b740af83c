// Prints a made-up Chrome trace with every kind of record, and with all that the exporter must
// mend, for timeline.test.mjs.
#include <cmath>
#include <cstdio>

#include "export/export.h"
#include "tests/support/profile_builder.h"

namespace isoprof {
namespace {

constexpr int64_t kTurnNs = 10 * ProfileBuilder::kPeriodNs;

// Ten samples and a few events of an isolate on a thread.
void AddTurn(ProfileBuilder& builder, int64_t begin_ns, IsolateId isolate, ThreadId thread) {
  const auto own = [&](auto& record) -> auto& {
    record.isolate = isolate;
    record.thread = thread;
    record.role = Role::kMutator;
    return record;
  };
  for (int i = 0; i < 9; ++i) own(builder.AddSample({"main", "Run"}));
  own(builder.AddSample({"main", "Mark"})).role = Role::kHelper;
  own(builder.AddSpan("task", begin_ns, kTurnNs, {{builder.String("ratio"), std::nan("")}}));
  own(builder.AddSpan("tiny", begin_ns + 333, 40));
  own(builder.AddSpan("crossing", begin_ns + kTurnNs - 777, 5000));
  own(builder.AddEvent(EventKind::kInstant, "\"</script>\n\xff", begin_ns));
  own(builder.AddEvent(EventKind::kCounter, "heap", begin_ns)).value = 1.5;
  own(builder.AddEvent(EventKind::kCounter, "heap", begin_ns + 1000)).value = HUGE_VAL;
  own(builder.AddEvent(EventKind::kAsyncEnd, "fetch", begin_ns)).async_id = 7;
  own(builder.AddEvent(EventKind::kAsyncBegin, "fetch", begin_ns + 1000)).async_id = 7;
  own(builder.AddEvent(EventKind::kAsyncInstant, "headers", begin_ns + 2000)).async_id = 7;
}

Status PrintTrace() {
  ProfileBuilder builder;
  builder.info.start_ns = ProfileBuilder::kPeriodNs;
  const IsolateId isolates[] = {builder.AddIsolate("left"), builder.AddIsolate("right")};
  const ThreadId threads[] = {builder.AddThread("one", 2), builder.AddThread("two", 3)};
  for (int turn = 0; turn < 8; ++turn) {
    AddTurn(builder, builder.info.start_ns + turn * kTurnNs, isolates[turn % 2],
            threads[turn / 2 % 2]);
  }
  builder.AddLoss({5 * kTurnNs, 10, kTurnNs});

  ISOPROF_ASSIGN(const Profile profile, Profile::Load(builder));
  MemoryBytes out;
  ISOPROF_TRY(Export(profile, Format::kChrome, out));
  std::fputs(out.bytes().c_str(), stdout);
  return {};
}

}  // namespace
}  // namespace isoprof

int main() {
  const isoprof::Status status = isoprof::PrintTrace();
  if (!status.ok()) std::fprintf(stderr, "%s\n", status.error().message.c_str());
  return status.ok() ? 0 : 1;
}
