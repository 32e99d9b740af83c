// The code of a live process, for tests that call the unwinder themselves.
#pragma once

#include <memory>
#include <span>
#include <string>
#include <vector>

#include "base/units.h"
#include "recorder/address_space.h"
#include "recorder/modules.h"
#include "unwind/unwinder.h"

namespace isoprof {

class LiveCode {
 public:
  explicit LiveCode(uint32_t pid) : LiveCode(pid, no_generated_code_) {}
  // `generated` must outlive it.
  LiveCode(uint32_t pid, const GeneratedCode& generated) : code_(generated, epoch_) {
    const auto system = std::make_shared<System>();
    const auto files = system->FilesOf(pid, nullptr);
    modules_ = std::make_shared<Modules>(system, 512);
    Errands errands({[] {}, kSecond, 1});
    const std::shared_ptr<Lane> lane = errands.NewLane();
    for (const Mapping& mapping : system->Inspect(pid, false).mappings) {
      MappedCode code{mapping};
      if (!mapping.path.empty()) {
        code.opening = errands.Post(lane, [&, mapping] {
          return modules_->Open({pid, mapping, mapping.time_ns}, files);
        });
      }
      code_.Map(mapped_.emplace_back(std::make_shared<MappedCode>(std::move(code))));
    }
    errands.WaitUntilIdle(600 * kSecond);
  }

  CodeMap& map() { return code_; }
  const std::vector<std::shared_ptr<const MappedCode>>& mapped() const { return mapped_; }

  // As the recorder does, it reads each rule that is not at hand, and starts again.
  Unwound Unwind(const Capture& capture, std::span<UnwoundFrame> room) {
    while (true) {
      const Unwound unwound = isoprof::Unwind(capture, code_, room);
      if (unwound.end != UnwindEnd::kNotLoaded) return unwound;
      const uint64_t address = unwound.frames.back().address;
      const std::shared_ptr<const MappedCode> code = code_.CodeAt(address);
      const uint64_t offset = code->OffsetOf(address);
      code->module()->Learn(offset, code->module()->ReadFacts(offset));
    }
  }

  std::string NameOf(uint64_t address) {
    const std::shared_ptr<const MappedCode> code = code_.CodeAt(address);
    LoadedModule* module = code ? code->module() : nullptr;
    const auto own = module ? module->ReadFacts(code->OffsetOf(address)).address : std::nullopt;
    return own ? module->ReadNames({*own}).at(0).frames.back().function : "?";
  }

 private:
  std::shared_ptr<Modules> modules_;
  uint64_t epoch_ = 0;
  static inline const GeneratedCode no_generated_code_;
  AddressSpace code_;
  std::vector<std::shared_ptr<const MappedCode>> mapped_;
};

}  // namespace isoprof
