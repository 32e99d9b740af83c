#include "symbols/elf/elf_binary.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "symbols/elf/elf_file.h"
#include "symbols/elf/elf_names.h"
#include "symbols/elf/elf_rules.h"
#include "symbols/elf/exports.h"
#include "symbols/elf/function_ranges.h"

namespace isoprof {
namespace {

// Rules and names each have their own libelf handle, so their threads share only the descriptor,
// and need no lock.
class ElfBinary final : public Binary {
 public:
  ElfBinary(std::unique_ptr<ElfFile> for_rules, BinaryBytes bytes, std::string path,
            FileOpener opener)
      : build_id_(for_rules->BuildId()),
        rules_(std::move(for_rules)),
        bytes_(std::move(bytes)),
        path_(std::move(path)),
        opener_(std::move(opener)) {}

  Arch arch() const override { return rules_.file().arch(); }
  const std::string& build_id() const override { return build_id_; }
  std::optional<FrameRule> FindRule(uint64_t address) override { return rules_.Find(address); }
  bool FindRuleAtHand(uint64_t address, std::optional<FrameRule>& rule) override {
    return rules_.FindAtHand(address, rule);
  }

  bool infers_rules() const override { return true; }
  InferredRules Infer(uint64_t address) override { return rules_.Infer(address); }

  std::optional<uint64_t> AddressOfOffset(uint64_t file_offset) const override {
    // A mapping starts on a page, so its offset may lie before the code, even in another segment.
    constexpr uint64_t kLargestPage = 64 << 10;
    constexpr uint64_t kSmallestPage = 4 << 10;
    const GElf_Phdr* data = nullptr;
    const GElf_Phdr* code = nullptr;
    for (const GElf_Phdr& segment : rules_.file().segments()) {
      if (segment.p_type != PT_LOAD) continue;
      const bool inside = file_offset - segment.p_offset < segment.p_filesz;
      if ((segment.p_flags & PF_X) == 0) {
        if (inside) data = &segment;
      } else if (inside) {
        code = &segment;
        break;
      } else if (code == nullptr && file_offset % kSmallestPage == 0 &&
                 segment.p_offset - file_offset < std::min(segment.p_align, kLargestPage)) {
        code = &segment;
      }
    }
    const GElf_Phdr* segment = code != nullptr ? code : data;
    if (segment == nullptr) return std::nullopt;
    return segment->p_vaddr + file_offset - segment->p_offset;
  }

  std::map<std::string, uint64_t> ExportedVariables(
      const std::vector<std::string_view>& prefixes) const override {
    constexpr size_t kMostVariables = 10'000;
    const ElfFile& file = rules_.file();
    const Section* table = file.FindSection(".dynsym");
    const Section* strings = file.FindSection(".dynstr");
    if (!table || !strings) return {};
    const std::string symbols = file.Read(*table);
    const std::string names = file.Read(*strings);
    std::map<std::string, uint64_t> variables;
    for (size_t at = 0; at < symbols.size() && variables.size() < kMostVariables;
         at += sizeof(Elf64_Sym)) {
      const auto symbol = LoadAt<Elf64_Sym>(symbols, at);
      if (ELF64_ST_TYPE(symbol.st_info) != STT_OBJECT || symbol.st_shndx == SHN_UNDEF) continue;
      const std::string_view name = TextAt(names, symbol.st_name, 256);
      if (std::any_of(prefixes.begin(), prefixes.end(),
                      [&](std::string_view prefix) { return name.starts_with(prefix); }))
        variables.emplace(name, symbol.st_value);
    }
    return variables;
  }

  std::map<std::string, int32_t> ExportedNumbers(
      const std::vector<std::string_view>& prefixes) const override {
    std::map<std::string, int32_t> numbers;
    // A variable that is zero may have no bytes in the file.
    for (const auto& [name, address] : ExportedVariables(prefixes))
      numbers.emplace(name, LoadAt<int32_t>(rules_.file().ReadAddress(address, 4), 0));
    return numbers;
  }

  std::optional<FunctionRange> FindExport(std::string_view name) const override {
    return isoprof::FindExport(rules_.file(), name);
  }
  std::optional<FunctionRange> FindSymbol(std::string_view name) const override {
    const std::optional<FunctionRange> exported = FindExport(name);
    return exported ? exported : FindUnexported(rules_.file(), name);
  }
  std::vector<FunctionRange> FunctionRanges() const override {
    return ReadFunctionRanges(rules_.file());
  }

  std::string ContentsAt(uint64_t address, uint64_t size) const override {
    return rules_.file().ReadAddress(address, size);
  }

  FileSection SectionNamed(std::string_view name) const override {
    const Section* section = rules_.file().FindSection(name);
    if (!section) return {};
    return {section->header.sh_addr, section->header.sh_offset, section->header.sh_size};
  }

  AddressName Name(uint64_t address) override {
    if (!names_) {
      Result<std::unique_ptr<ElfFile>> file = ElfFile::Open(bytes_, path_);
      if (!file.ok()) return {{{NameWithoutSymbol(BaseName(path_), address, {})}}};
      names_.emplace(std::move(*file), path_, opener_);
    }
    return names_->Name(address);
  }

  void DropNames() override { names_.reset(); }

 private:
  std::string build_id_;
  ElfRules rules_;
  BinaryBytes bytes_;
  std::string path_;
  FileOpener opener_;
  std::optional<ElfNames> names_;
};

}  // namespace

Result<std::unique_ptr<Binary>> OpenElf(const BinaryBytes& bytes, const std::string& path,
                                        FileOpener opener) {
  ISOPROF_ASSIGN(auto for_rules, ElfFile::Open(bytes, path));
  return std::make_unique<ElfBinary>(std::move(for_rules), bytes, path, std::move(opener));
}

}  // namespace isoprof
