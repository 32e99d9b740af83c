#include "symbols/elf/elf_binary.h"

#include <algorithm>
#include <new>
#include <utility>

#include "symbols/elf/elf_file.h"
#include "symbols/elf/elf_names.h"
#include "symbols/elf/elf_rules.h"

namespace isoprof {
namespace {

// Rules and names each have their own libelf handle, so their threads share only the descriptor,
// and need no lock.
class ElfBinary final : public Binary {
 public:
  ElfBinary(std::unique_ptr<ElfFile> for_rules, std::unique_ptr<ElfFile> for_names,
            std::string path, FileOpener opener)
      : build_id_(for_rules->BuildId()),
        rules_(std::move(for_rules)),
        for_names_(std::move(for_names)),
        path_(std::move(path)),
        opener_(std::move(opener)) {}

  Arch arch() const override { return rules_.file().arch(); }
  const std::string& build_id() const override { return build_id_; }
  std::optional<FrameRule> FindRule(uint64_t address) override { return rules_.Find(address); }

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

  AddressName Name(uint64_t address) override {
    if (for_names_) names_.emplace(std::move(for_names_), path_, opener_);
    if (!names_) throw std::bad_alloc();  // An earlier call ran out of memory, and took the file.
    return names_->Name(address);
  }

 private:
  std::string build_id_;
  ElfRules rules_;
  std::unique_ptr<ElfFile> for_names_;  // until names_ takes it
  std::string path_;
  FileOpener opener_;
  std::optional<ElfNames> names_;
};

}  // namespace

Result<std::unique_ptr<Binary>> OpenElf(const BinaryBytes& bytes, const std::string& path,
                                        FileOpener opener) {
  ISOPROF_ASSIGN(auto for_rules, ElfFile::Open(bytes, path));
  ISOPROF_ASSIGN(auto for_names, ElfFile::Open(bytes, path));
  return std::make_unique<ElfBinary>(std::move(for_rules), std::move(for_names), path,
                                     std::move(opener));
}

}  // namespace isoprof
