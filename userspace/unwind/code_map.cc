#include "unwind/code_map.h"

namespace isoprof {

CodeSite CodeSite::Of(const FrameRule* rule, Arch arch) {
  if (!rule) return {.step = Step::kNoRule};
  if (rule->outermost) return {.step = Step::kOutermost};
  const ArchRegisters names = RegistersOf(arch);
  CodeSite site{.rule = rule, .cfa_offset = rule->cfa_offset, .step = Step::kByRule};
  if (rule->signal_frame || !rule->cfa_expression.empty()) return site;
  for (const RegisterRule& saved : rule->registers) {
    const auto offset = static_cast<int16_t>(saved.offset);
    if (saved.kind != RegisterRule::Kind::kSavedAtOffset || saved.reg == names.sp ||
        offset != saved.offset || offset == 0) {
      return site;
    }
    if (saved.reg == rule->return_address) site.return_offset = offset;
    if (saved.reg == names.fp) site.fp_offset = offset;
  }
  if (site.return_offset == 0) return site;
  if (rule->cfa_register == names.sp) site.step = Step::kFromSp;
  if (rule->cfa_register == names.fp) site.step = Step::kFromFp;
  return site;
}

const CodeSite& CodeMap::Miss(uint64_t address) {
  static constexpr CodeSite kNotCode;
  static constexpr CodeSite kNotLoaded{.step = CodeSite::Step::kNotLoaded};
  // JIT code keeps bringing new addresses.
  constexpr size_t kMaxSites = 100'000;
  const CodeSite site = address == FlatMap<CodeSite>::kNoKey ? kNotCode : Resolve(address);
  if (site.step == CodeSite::Step::kNotCode) return kNotCode;
  if (site.step == CodeSite::Step::kNotLoaded) return kNotLoaded;
  if (sites_.size() >= kMaxSites) DropSites();
  return sites_[address] = site;
}

}  // namespace isoprof
