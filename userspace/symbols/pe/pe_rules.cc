#include "symbols/pe/pe_rules.h"

#include <algorithm>
#include <span>

#include "base/text.h"
#include "symbols/pe/epilogue.h"
#include "symbols/pe/pe_symbols.h"

namespace isoprof {
namespace {

constexpr ArchRegisters kX64 = RegistersOf(Arch::kX86_64);
constexpr uint8_t kDwarfNumber[16] = {0, 2, 1, 3, 7, 6, 4, 5, 8, 9, 10, 11, 12, 13, 14, 15};

enum class UnwindOp : uint8_t {
  kPush = 0,
  kAllocateLarge = 1,
  kAllocateSmall = 2,
  kSetFrameRegister = 3,
  kSave = 4,
  kSaveFar = 5,
  kEpilogue = 6,
  kSaveXmm = 8,
  kSaveXmmFar = 9,
  kPushMachineFrame = 10,
};

// 0 if the operation is not known.
size_t SlotsOf(UnwindOp op, uint8_t argument, uint8_t version) {
  switch (op) {
    case UnwindOp::kPush:
    case UnwindOp::kAllocateSmall:
    case UnwindOp::kSetFrameRegister:
    case UnwindOp::kPushMachineFrame:
      return 1;
    case UnwindOp::kAllocateLarge:
      return argument == 0 ? 2 : 3;
    case UnwindOp::kSave:
    case UnwindOp::kSaveXmm:
      return 2;
    case UnwindOp::kSaveFar:
    case UnwindOp::kSaveXmmFar:
      return 3;
    case UnwindOp::kEpilogue:
      return version == 2 ? 1 : 0;
  }
  return 0;
}

// A frame, built up from the stack pointer towards the return address.
class FrameLayout {
 public:
  // Adds what the first `executed` bytes of the prologue did. False if the codes are damaged.
  bool Add(const UnwindInfo& info, uint64_t executed) {
    const int64_t base = size_;
    for (std::string_view codes = info.codes; !codes.empty();) {
      const auto op = static_cast<UnwindOp>(LoadAt<uint8_t>(codes, 1) & 0x0f);
      const uint8_t argument = LoadAt<uint8_t>(codes, 1) >> 4;
      const size_t slots = SlotsOf(op, argument, info.version);
      if (slots == 0 || 2 * slots > codes.size()) return false;
      const int64_t amount =
          slots == 2 ? 8U * LoadAt<uint16_t>(codes, 2) : LoadAt<uint32_t>(codes, 2);
      const bool done = executed >= info.prologue_size || LoadAt<uint8_t>(codes, 0) <= executed;
      codes.remove_prefix(2 * slots);
      if (!done) continue;
      if (op == UnwindOp::kPush) Push(argument);
      if (op == UnwindOp::kAllocateSmall) size_ += 8 * argument + 8;
      if (op == UnwindOp::kAllocateLarge) size_ += amount;
      if (op == UnwindOp::kSave || op == UnwindOp::kSaveFar)
        saves_.push_back({argument, amount, base, true});
      if (op == UnwindOp::kSetFrameRegister)
        anchor_ = Anchor{info.frame_register, size_, info.frame_offset};
      if (op == UnwindOp::kPushMachineFrame) {
        size_ += argument != 0 ? 8 : 0;  // an error code
        interrupted_ = true;
      }
    }
    return true;
  }

  void Push(uint8_t reg) {
    pushed_.push_back(reg);
    saves_.push_back({reg, 0, size_, false});
    size_ += 8;
  }
  std::span<const uint8_t> pushed() const { return pushed_; }

  std::optional<FrameRule> Rule() const {
    constexpr int64_t kMaxFrameSize = 1 << 30;
    const int64_t cfa = size_ + 8;
    if (cfa > kMaxFrameSize) return std::nullopt;
    FrameRule rule{
        .cfa_register = anchor_ ? kDwarfNumber[anchor_->reg] : kX64.sp,
        .cfa_offset = static_cast<int32_t>(anchor_ ? cfa - anchor_->base - anchor_->offset : cfa),
        .return_address = kX64.return_address,
        .signal_frame = interrupted_};
    for (const Save& save : saves_) {
      const int64_t base = save.moved && anchor_ ? anchor_->base : save.base;
      if (save.offset > kMaxFrameSize) return std::nullopt;
      rule.registers.push_back({.reg = kDwarfNumber[save.reg],
                                .offset = static_cast<int32_t>(base + save.offset - cfa)});
    }
    rule.registers.push_back({.reg = kX64.return_address, .offset = -8});
    // The CPU pushed ss, rsp, rflags, cs and rip.
    if (interrupted_) rule.registers.push_back({.reg = kX64.sp, .offset = 16});
    return rule;
  }

 private:
  struct Save {
    uint8_t reg;
    int64_t offset;
    int64_t base;
    bool moved;  // by mov, whose offset counts from the anchor if there is one
  };
  // The frame register was set to the stack pointer plus `offset`, when that stood at `base`.
  struct Anchor {
    uint8_t reg;
    int64_t base;
    int64_t offset;
  };

  int64_t size_ = 0;
  std::vector<uint8_t> pushed_;
  std::vector<Save> saves_;
  std::optional<Anchor> anchor_;
  bool interrupted_ = false;
};

}  // namespace

PeRules::PeRules(const PeFile& file, std::string_view path) : file_(file), functions_(file) {
  if (AsciiLower(BaseName(path)) != "ntdll.dll") return;
  std::string names;
  for (const Symbol& symbol : ReadExports(file, names)) {
    if (symbol.name == "RtlUserThreadStart" || symbol.name == "LdrInitializeThunk")
      roots_.push_back(symbol.start);
  }
}

std::optional<FrameRule> PeRules::Find(uint64_t address) const {
  if (!functions_.whole() || file_.CodeAt(address) == nullptr) return std::nullopt;
  const FunctionRange piece = functions_.Preceding(address);
  // Only a function that neither calls nor moves the stack pointer may go without an entry.
  if (address >= piece.end) return FrameLayout().Rule();
  const std::vector<UnwindInfo> chain = functions_.Chain(address);
  if (chain.empty()) return std::nullopt;
  if (std::find(roots_.begin(), roots_.end(), chain.back().start) != roots_.end())
    return FrameRule{.return_address = kX64.return_address, .outermost = true};

  FrameLayout frame;
  for (const UnwindInfo& info : chain) {
    if (!frame.Add(info, &info == chain.data() ? address - info.start : UINT64_MAX))
      return std::nullopt;
  }
  if (const std::optional<size_t> left =
          PopsLeftInEpilogue(file_, piece, frame.pushed(), address)) {
    FrameLayout rest;
    for (const uint8_t reg : frame.pushed().last(*left)) rest.Push(reg);
    return rest.Rule();
  }
  return frame.Rule();
}

}  // namespace isoprof
