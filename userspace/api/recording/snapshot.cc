#include "api/recording/snapshot.h"

#include <algorithm>

#include "api/core/library.h"
#include "api/core/messages.h"
#include "api/recording/views.h"
#include "base/units.h"
#include "outputs/files/outputs.h"
#include "profile/replayer.h"
#include "store/file/reader.h"

namespace isoprof {
namespace {

class Source final : public RecordSource, private ByteSource {
 public:
  explicit Source(const Snapshot& snapshot) : snapshot_(snapshot) {}

  Status Open() {
    if (snapshot_.store) return {};
    ISOPROF_ASSIGN(recording_,
                   OpenRecording(*this, snapshot_.recording->path(), RecordingEnd::kMayBeOpen));
    return {};
  }

  Status Replay(RecordSink& sink) const override {
    ISOPROF_TRY(recording_ ? recording_->Replay(sink) : snapshot_.store->Replay(sink));
    snapshot_.open_spans.ForEach([&](const Event& event) { sink.OnEvent(event); });
    if (!snapshot_.gap.empty()) sink.OnNote(std::string(kEndedEarlyNote) + ": " + snapshot_.gap);
    if (!snapshot_.why_empty.empty()) sink.OnNote(snapshot_.why_empty);
    return {};
  }

 private:
  Result<size_t> ReadAt(uint64_t offset, std::span<char> into) const override {
    const uint64_t left = snapshot_.size - std::min(offset, snapshot_.size);
    return snapshot_.recording->ReadAt(offset, into.first(std::min<uint64_t>(into.size(), left)));
  }

  const Snapshot& snapshot_;
  std::unique_ptr<RecordSource> recording_;
};

class HostSink final : public ByteSink {
 public:
  explicit HostSink(const isoprof_write_options& options) : options_(options) {}

  Status Write(std::string_view bytes) override {
    has_given_up_ = has_given_up_ || (!bytes.empty() && !options_.write(bytes.data(), bytes.size(),
                                                                        options_.write_data));
    return has_given_up_ ? Error{"the callback that writes has returned false"} : Status();
  }

 private:
  const isoprof_write_options& options_;
  bool has_given_up_ = false;
};

}  // namespace

std::string DescribeDropped(const Snapshot& snapshot) {
  std::string text;
  const auto add = [&](const auto& ring, const char* what) {
    if (ring.evicted() == 0) return;
    const uint64_t all = ring.evicted() + ring.size();
    text += (text.empty() ? "the ring dropped " : " and ") + FormatCount(ring.evicted()) + " of " +
            FormatCount(all) + what + " (" +
            FormatShare(static_cast<double>(ring.evicted()), static_cast<double>(all)) + ")";
  };
  if (!snapshot.store) return text;
  add(snapshot.store->events(), " events");
  add(snapshot.store->samples(), " samples");
  return text;
}

Status WriteSnapshot(const Snapshot& snapshot, const std::string& path,
                     const isoprof_write_options& options) {
  const ExportOptions export_options{.per_thread = options.per_thread};
  ISOPROF_ASSIGN(Outputs outputs, Outputs::Plan({path}, {.export_options = export_options}));
  if (!options.write) ISOPROF_TRY(outputs.Check());
  Source source(snapshot);
  ISOPROF_TRY(source.Open());
  ISOPROF_ASSIGN(const Profile profile,
                 Profile::Load(source, {.filter = {.isolate_handle = options.isolate},
                                        .scratch = MakeScratchFile}));
  if (options.write) {
    HostSink sink(options);
    ISOPROF_ASSIGN(const auto warnings,
                   Export(profile, outputs.list().front().format, sink, export_options));
    for (const std::string& warning : warnings) Log(warning);
    return {};
  }
  ISOPROF_TRY(outputs.Write(profile));
  for (const std::string& warning : outputs.warnings()) Log(warning);
  Guarded([&] { Log("wrote " + path); });
  return {};
}

Status VisitEvents(const Snapshot& snapshot, uint64_t isolate,
                   const std::function<bool(const isoprof_event&)>& visit) {
  Source source(snapshot);
  ISOPROF_TRY(source.Open());
  ISOPROF_ASSIGN(const Profile profile, Profile::Load(source, {.scratch = MakeScratchFile}));
  Definitions definitions;
  Replayer replayer(profile.tables(), definitions);
  Viewer viewer(definitions);
  bool goes_on = true;
  return profile.WalkInOrder({.event = [&](const Event& event) {
    if (!goes_on || (isolate != 0 && profile.tables().isolates[event.isolate].handle != isolate))
      return;
    replayer.Send(event);
    goes_on = visit(viewer.View(event));
  }});
}

}  // namespace isoprof
