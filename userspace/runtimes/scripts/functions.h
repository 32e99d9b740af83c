// The functions of one interpreter, by their fingerprints. A function may die within microseconds,
// so a recipe copies its name and lines when it first meets it. Where that copy is lost or too
// small, the function is read late, and counts only if it still has its fingerprint. One errand
// does both for all the captures that are held. The draining thread makes every call.
#pragma once

#include <memory>
#include <vector>

#include "base/flat_map.h"
#include "runtimes/scripts/describer.h"
#include "runtimes/vm_reader.h"

namespace isoprof {

class ScriptFunctions {
 public:
  ScriptFunctions(VmHost& host, std::shared_ptr<Describer> describer)
      : host_(host), describer_(std::move(describer)) {}

  // Notes what has to be read for a capture. Returns whether it has to wait for that.
  bool Need(const Capture& capture, const std::vector<Chain>& chains);
  // As VmReader::Awaits(). `memory` may be null.
  const Errand* Awaits(const Capture& capture, const std::vector<Chain>& chains,
                       const std::shared_ptr<const ByteSource>& memory);

  // Null if it is unknown.
  const ScriptFunction* Find(const SeenFrame& frame) const;
  // `line` may be 0.
  LocationId LocationOf(const SeenFrame& frame, uint32_t line);
  LocationId Unknown() {
    return host_.tables().NamedLocation(FrameKind::kInterpreted, "[unknown]", false);
  }

 private:
  static constexpr size_t kMostFunctions = 100'000;
  static constexpr size_t kMostBytes = 24 << 20;

  struct Entry {
    std::shared_ptr<const ScriptFunction> function;
    uint64_t identity = 0;         // equal for functions that look the same
    int64_t retry_ns = INT64_MIN;  // an earlier capture need not ask again, unless it has a copy
    uint64_t copied_ns = 0;        // the time of the last capture whose copy was asked about
    bool is_asked = false;
  };
  struct Question {
    SeenFrame frame;
    uint64_t context;
    std::shared_ptr<const std::vector<uint64_t>> findings;  // null without a copy of the function
  };
  using Answers = std::vector<std::shared_ptr<const ScriptFunction>>;

  static Answers Answer(Describer& describer, const std::vector<Question>& questions,
                        const std::shared_ptr<const ByteSource>& memory, const FileView& files);
  void TakeIn();
  bool has_room() const { return entries_.size() < kMostFunctions && bytes_ < kMostBytes; }

  VmHost& host_;
  const std::shared_ptr<Describer> describer_;
  FlatMap<Entry> entries_;
  size_t bytes_ = 0;
  uint64_t cleared_for_ns_ = 0;
  std::vector<Question> next_;
  size_t waiting_bytes_ = 0;  // of their findings, which must not pile up behind a stuck errand
  std::shared_ptr<const std::vector<Question>> sent_;
  std::shared_ptr<Pending<Answers>> answers_;
  PerGeneration<FlatMap<LocationId>> locations_;  // by identity and line
};

}  // namespace isoprof
