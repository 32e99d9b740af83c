#include "runtimes/dart/stack.h"

namespace isoprof::dart {
namespace {

enum : unsigned { kRbp = 6, kRsp = 7, kGeneralRegisters = 16 };

}  // namespace

// A snapshot of the JIT's code is mapped from a file, but one that is no binary.
bool DartStack::MayBeJitted(uint64_t address) const {
  if (!TargetMemory::IsPlausible(address)) return false;
  const CodeSite site = code_.At(address);
  return site.step == CodeSite::Step::kNoRule &&
         (!site.place || !code_.IsInsideGeneratedFunction(address));
}

uint64_t DartStack::CodeOfFrame(uint64_t fp) const {
  const uint64_t word = stack_.Load(fp - 8).value_or(0);
  return fp > capture_.header.registers[kRsp] && Heap::IsObject(word) ? word : 0;
}

template <typename Visit>
bool DartStack::AnyReturnAddress(Visit visit) const {
  constexpr uint64_t kMostPushes = 32;
  const uint64_t sp = capture_.header.registers[kRsp], fp = capture_.header.registers[kRbp];
  for (uint64_t slot = sp; slot < fp && slot - sp < 8 * kMostPushes; slot += 8) {
    const uint64_t word = stack_.Load(slot).value_or(0);
    if (MayBeJitted(word - 1) && visit(slot, word)) return true;
  }
  return false;
}

void DartStack::NeedSites(std::span<UnwoundFrame> room) {
  const auto need = [&](uint64_t address, uint64_t fp, bool is_entry) {
    const uint64_t key = KeyOf(address, fp);
    survey_.Need(key, moment_.time_ns, [&] {
      Code::Question question{key, address, CodeOfFrame(fp), is_entry};
      const uint64_t* registers = capture_.header.registers;
      if (address == capture_.header.pc)
        question.registers.assign(registers, registers + kGeneralRegisters);
      return question;
    });
  };
  if (capture_.Has(ISOPROF_CAPTURE_NO_USER_STACK)) return;
  const std::span<const UnwoundFrame> frames = Unwind(capture_, code_, room).frames;
  for (size_t i = 0; i < frames.size(); ++i) {
    if (frames[i].rule || !MayBeJitted(frames[i].address)) continue;
    need(frames[i].address, frames[i].fp, i > 0 && i + 1 < frames.size() && frames[i + 1].rule);
    if (i != 0) continue;
    AnyReturnAddress(
        [&](uint64_t, uint64_t word) { return need(word - 1, frames[0].fp, false), false; });
  }
}

std::optional<PointerStep> DartStack::StepOutOfLeaf(Cursor& at) const {
  const CodeAt* leaf = survey_.Find(KeyOf(at.pc, at.fp), moment_);
  if (!leaf && !MayBeJitted(at.pc)) return std::nullopt;
  const bool is_at_return = capture_.header.code[0] == 0xc3;
  if (leaf && leaf->owns_frame && !leaf->is_before_frame && !is_at_return) return std::nullopt;
  // The frame at fp is the caller's, unless the leaf has made one without a Code.
  const auto returns_to_frame = [&](uint64_t slot, uint64_t word) {
    const CodeAt* caller = survey_.Find(KeyOf(word - 1, at.fp), moment_);
    if (!caller || !caller->owns_frame) return false;
    at = {word, slot + 8, at.fp};
    return true;
  };
  return AnyReturnAddress(returns_to_frame) ? std::optional(PointerStep::kCaller) : std::nullopt;
}

LocationId DartStack::LocationOf(const UnwoundFrame& frame) {
  if (frame.rule) return 0;
  const uint64_t key = KeyOf(frame.address, frame.fp);
  return survey_.Find(key, moment_) ? survey_.LocationOf(key) : 0;
}

}  // namespace isoprof::dart
