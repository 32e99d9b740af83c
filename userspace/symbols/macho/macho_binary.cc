#include "symbols/macho/macho_binary.h"

#include <algorithm>
#include <deque>
#include <utility>

#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/macho/macho_file.h"

namespace isoprof {
namespace {

// It belongs to one thread.
class MachOFunctions {
 public:
  explicit MachOFunctions(const MachOFile& file) : file_(file) {}

  // Empty where no function is known to start at or before `address`, in its section.
  FunctionRange Around(uint64_t address) {
    if (!starts_) {
      starts_ = file_.ReadFunctionStarts();
      // Not every linker writes that table.
      if (starts_->empty()) {
        for (const MachOFile::Label& label : labels()) starts_->push_back(label.address);
      }
    }
    const FunctionRange section = file_.CodeAt(address);
    const auto next = std::upper_bound(starts_->begin(), starts_->end(), address);
    if (section.end == 0 || next == starts_->begin() || next[-1] < section.start) return {};
    return {next[-1], next == starts_->end() ? section.end : std::min(*next, section.end)};
  }

  // Mangled; empty if the function has none.
  std::string SymbolOf(FunctionRange function) {
    constexpr size_t kMaxAliases = 16;
    const std::vector<MachOFile::Label>& all = labels();
    auto label = std::partition_point(all.begin(), all.end(),
                                      [&](const auto& l) { return l.address < function.start; });
    std::deque<std::string> names;
    std::vector<Symbol> aliases;
    for (; label != all.end() && label->address == function.start && names.size() < kMaxAliases;
         ++label) {
      if (names.emplace_back(file_.NameOf(*label)).empty()) continue;
      aliases.push_back({function.start, function.end, names.back(),
                         label->external ? Symbol::Binding::kGlobal : Symbol::Binding::kLocal});
    }
    const SymbolTable table(std::move(aliases));
    const Symbol* best = table.Find(function.start);
    return best != nullptr ? std::string(best->name) : "";
  }

 private:
  const std::vector<MachOFile::Label>& labels() {
    if (!labels_) labels_ = file_.ReadLabels();
    return *labels_;
  }

  const MachOFile& file_;
  std::optional<std::vector<uint64_t>> starts_;
  std::optional<std::vector<MachOFile::Label>> labels_;
};

class MachOBinary final : public Binary {
 public:
  MachOBinary(MachOFile file, std::string_view path)
      : file_(std::move(file)), module_(BaseName(path)) {}

  Arch arch() const override { return file_.arch(); }
  const std::string& build_id() const override { return file_.uuid(); }
  std::optional<uint64_t> AddressOfOffset(uint64_t offset) const override {
    return file_.CodeAt(offset).end != 0 ? std::optional(offset) : std::nullopt;
  }

  std::optional<uint64_t> FunctionStart(uint64_t address) override {
    const FunctionRange function = for_rules_.Around(address);
    return function.end != 0 ? std::optional(function.start) : std::nullopt;
  }

  std::vector<FunctionRange> FunctionRanges() const override {
    std::vector<FunctionRange> ranges;
    for (const uint64_t start : file_.ReadFunctionStarts()) {
      if (!ranges.empty()) ranges.back().end = std::min(ranges.back().end, start);
      ranges.push_back({start, file_.CodeAt(start).end});
    }
    return ranges;
  }

  std::optional<FrameRule> FindRule(uint64_t address) override {
    constexpr std::pair<std::string_view, std::string_view> kRoots[] = {
        {"dyld", "start"},
        {"libsystem_pthread.dylib", "thread_start"},
        {"libsystem_pthread.dylib", "start_wqthread"}};
    for (const auto& [module, function] : kRoots) {
      if (module == module_ && function == for_rules_.SymbolOf(for_rules_.Around(address)))
        return FrameRule{.return_address = RegistersOf(arch()).return_address, .outermost = true};
    }
    return std::nullopt;
  }

  AddressName Name(uint64_t address) override {
    const FunctionRange function = for_names_.Around(address);
    const std::string symbol = for_names_.SymbolOf(function);
    if (!symbol.empty())
      return {{{.function = ReadableName(symbol), .signature = SignatureOf(symbol)}}, true};
    return {{{.function = NameWithoutSymbol(module_, address, function)}}, false};
  }

 private:
  MachOFile file_;
  std::string module_;
  MachOFunctions for_rules_{file_};
  MachOFunctions for_names_{file_};
};

}  // namespace

Result<std::unique_ptr<Binary>> OpenMachO(const BinaryBytes& bytes, const std::string& path,
                                          Arch preferred) {
  ISOPROF_ASSIGN(auto file, MachOFile::Open(bytes, path, MachOFile::Layout::kOnDisk, preferred));
  return std::make_unique<MachOBinary>(std::move(file), path);
}

Result<std::unique_ptr<Binary>> OpenLoadedMachO(const BinaryBytes& memory,
                                                const std::string& path) {
  ISOPROF_ASSIGN(auto file,
                 MachOFile::Open(memory, path, MachOFile::Layout::kLoaded, Arch::kUnknown));
  return std::make_unique<MachOBinary>(std::move(file), path);
}

}  // namespace isoprof
