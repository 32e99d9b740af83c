// Reads what Dart's JIT has at an address of its code. Instructions do not point to their Code, but
// a frame does. It is the surveyor of runtimes/survey/survey.h, and so runs in errands.
#pragma once

#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "runtimes/dart/dart_files.h"
#include "runtimes/dart/functions.h"

namespace isoprof::dart {

struct CodeAt : SurveyedSite {
  bool owns_frame = false;  // the frame that it was asked with is its own, if it has made one
  bool is_before_frame = false;
};

class Code {
 public:
  using Site = CodeAt;
  struct Question {
    uint64_t key = 0;
    uint64_t address = 0;
    uint64_t frame_code = 0;          // what the frame at fp has in the place of its Code
    bool is_entry = false;            // the VM has called it
    std::vector<uint64_t> registers;  // of a leaf
  };

  Code(HeapFormat format, std::shared_ptr<const VmFile> file, uint64_t bias)
      : format_(format), file_(std::move(file)), bias_(bias) {}

  std::shared_ptr<const Site> Answer(TargetMemory& memory, const Question& question,
                                     const std::shared_ptr<const Site>& known);
  bool IsAlive(TargetMemory& memory) const {
    return !memory.Bytes(bias_ + file_->text.address, 1).empty();
  }
  void Prepare(TargetMemory& memory, const Question& question);

 private:
  struct Range {
    uint64_t start = 0;
    uint64_t size = 0;
    uint64_t code = 0;
  };

  void CheckLayout(const Heap& heap, const Question& question);
  // Empty unless it is a Code.
  Range RangeOf(const Heap& heap, uint64_t code) const;
  std::optional<Range> Find(const Heap& heap, const Question& question);
  std::optional<Range> Recall(const Heap& heap, uint64_t address) const;
  std::string NameOfStub(const Heap& heap, uint64_t code) const;
  std::vector<SurveyedCall> CallsAt(const Heap& heap, const Range& range, uint64_t address);

  const HeapFormat format_;
  const std::shared_ptr<const VmFile> file_;
  const uint64_t bias_;
  std::optional<unsigned> size_shift_;  // known once the layout has passed its check
  uint32_t code_class_ = 0;
  int stub_searches_ = 0;
  std::map<uint64_t, std::string> stubs_;  // by their Code
  std::map<uint64_t, uint64_t> seen_;      // a Code, by the start of its instructions
  Functions functions_;
};

}  // namespace isoprof::dart
