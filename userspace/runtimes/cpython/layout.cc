#include "runtimes/cpython/layout.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <bit>

#include "symbols/binary_bytes.h"

namespace isoprof::cpython {
namespace {

constexpr Layout kLayouts[] = {
#include "runtimes/cpython/layouts.inc"
};

// Returns false if an offset is out of all reason.
bool TakePublished(std::string_view published, Layout& layout) {
  constexpr uint64_t kLargestOffset = 16 << 20;
  auto fields = std::bit_cast<std::array<int, sizeof(Layout) / sizeof(int)>>(layout);
  for (int& field : fields) {
    const auto offset = field < 0 ? LoadAt<uint64_t>(published, -field) : field;
    if (offset > kLargestOffset) return false;
    field = static_cast<int>(offset);
  }
  layout = std::bit_cast<Layout>(fields);
  return true;
}

}  // namespace

std::shared_ptr<const Build> Build::Of(const Binary& binary) {
  const auto contents = [&](std::string_view name, uint64_t size) {
    const std::optional<FunctionRange> variable = binary.FindExport(name);
    return variable ? binary.ContentsAt(variable->start, size) : "";
  };
  auto build = std::make_shared<Build>();
  build->text = binary.SectionNamed(".text");
  build->runtime = binary.FindExport("_PyRuntime").value_or(FunctionRange()).start;
  build->loop = binary.FindExport("_PyEval_EvalFrameDefault").value_or(FunctionRange());
  // 3.10 exports no version, but is the first that has this warning.
  const auto number = LoadAt<uint32_t>(contents("Py_Version", 4), 0);
  const int version = number != 0 ? static_cast<int>(100 * (number >> 24) + (number >> 16 & 0xff))
                      : binary.FindExport("PyExc_EncodingWarning") ? 310
                                                                   : 0;
  const std::string published = contents("_PyRuntime", 2048);
  const bool publishes = published.starts_with("xdebugpy");
  const bool is_free_threaded = publishes && LoadAt<uint64_t>(published, 16) != 0;
  build->name = version == 0 ? "A Python before 3.10"
                             : fmt::format("Python {}.{}{}", version / 100, version % 100,
                                           is_free_threaded ? "t" : "");

  const auto* row = std::ranges::find_if(kLayouts, [&](const Layout& layout) {
    return layout.version == version && layout.is_free_threaded == is_free_threaded;
  });
  if (row == std::end(kLayouts)) return build->why_unreadable = "isoprof reads 3.10 to 3.15", build;
  if (binary.arch() != Arch::kX86_64) return build->why_unreadable = kOnlyX86, build;
  // A version's structures, and its table of them, are settled only from its first candidate on.
  constexpr uint32_t kLevelMask = 0xf0, kCandidate = 0xc0;
  if (number != 0 && (number & kLevelMask) < kCandidate)
    return build->why_unreadable = "isoprof reads no alpha or beta release", build;
  Layout& layout = build->layout = *row;
  if (build->runtime == 0 || publishes != (version >= 313) || !TakePublished(published, layout) ||
      LoadAt<int64_t>(contents("PyCode_Type", 64), layout.type_size) != layout.code_size)
    build->why_unreadable = kOtherLayout;
  return build;
}

}  // namespace isoprof::cpython
