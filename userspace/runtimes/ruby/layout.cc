#include "runtimes/ruby/layout.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "symbols/binary_bytes.h"

namespace isoprof::ruby {
namespace {

constexpr Layout kLayouts[] = {
#include "runtimes/ruby/layouts.inc"
};

}  // namespace

std::shared_ptr<const Build> Build::Of(const Binary& binary) {
  auto build = std::make_shared<Build>();
  build->text = binary.SectionNamed(".text");
  const uint64_t address = binary.FindExport("ruby_version").value_or(FunctionRange()).start;
  const std::string version(TextAt(binary.ContentsAt(address, 16), 0));
  build->name = "Ruby " + Printable(version);
  const auto* row = std::ranges::find_if(kLayouts, [&](const Layout& layout) {
    return version.starts_with(fmt::format("{}.{}.", layout.version / 100, layout.version % 100));
  });
  if (row == std::end(kLayouts)) return build->why_unreadable = "isoprof reads 3.1 to 4.0", build;
  if (binary.arch() != Arch::kX86_64) return build->why_unreadable = kOnlyX86, build;
  build->layout = *row;
  build->entry = binary.FindExport("ruby_run_node").value_or(FunctionRange());
  build->mjit_switch = binary.FindExport("mjit_call_p").value_or(FunctionRange()).start;
  build->functions = binary.FunctionRanges();
  return build;
}

}  // namespace isoprof::ruby
