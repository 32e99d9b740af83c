#include "symbols/pe/pe_binary.h"

#include <fmt/format.h>

#include <utility>

#include "base/text.h"
#include "symbols/demangle.h"
#include "symbols/pe/function_table.h"
#include "symbols/pe/pdb_file.h"
#include "symbols/pe/pe_rules.h"
#include "symbols/pe/pe_symbols.h"

namespace isoprof {
namespace {

// The key under which a symbol server keeps the PDB.
std::string SymbolServerKey(const std::optional<CodeView>& pdb) {
  if (!pdb) return {};
  return fmt::format("{:08x}{:04x}{:04x}{}{:x}", LoadAt<uint32_t>(pdb->guid, 0),
                     LoadAt<uint16_t>(pdb->guid, 4), LoadAt<uint16_t>(pdb->guid, 6),
                     Hex(pdb->guid.substr(8)), pdb->age);
}

class PeNames {
 public:
  PeNames(const PeFile& file, const std::string& path, const FileOpener& opener)
      : module_(BaseName(path)), functions_(file), pdb_(PdbFile::Locate(file, path, opener)) {
    std::vector<Symbol> symbols = ReadCoffFunctions(file, coff_);
    const auto add = [&](const std::vector<Symbol>& more) {
      symbols.insert(symbols.end(), more.begin(), more.end());
    };
    add(ReadExports(file, exports_));
    if (pdb_) add(pdb_->ReadPublics(publics_));
    symbols_ = SymbolTable(std::move(symbols));
  }

  AddressName Name(uint64_t address) {
    std::optional<NamedFrame> frame = pdb_ ? pdb_->FindProcedure(address) : std::nullopt;
    if (frame) return {{std::move(*frame)}, true};
    // A piece that is chained to another has the name of the function's entry.
    const std::vector<UnwindInfo> chain = functions_.Chain(address);
    if (!chain.empty() && chain.back().start != functions_.Preceding(address).start)
      address = chain.back().start;
    const FunctionRange function = functions_.Preceding(address);
    if (const Symbol* symbol = symbols_.Find(address, function))
      return {{{.function = ReadableName(symbol->name), .signature = SignatureOf(symbol->name)}},
              true};
    return {{{.function = NameWithoutSymbol(module_, address, function)}}, false};
  }

 private:
  std::string module_;
  FunctionTable functions_;
  std::unique_ptr<PdbFile> pdb_;
  std::string coff_;
  std::string exports_;
  std::string publics_;
  SymbolTable symbols_;  // points into those three
};

// Rules and names share only the file, so their threads need no lock.
class PeBinary final : public Binary {
 public:
  PeBinary(PeFile file, std::string path, FileOpener opener)
      : file_(std::move(file)),
        build_id_(SymbolServerKey(file_.ReadCodeView())),
        path_(std::move(path)),
        opener_(std::move(opener)) {}

  Arch arch() const override { return file_.arch(); }
  const std::string& build_id() const override { return build_id_; }
  std::optional<uint64_t> AddressOfOffset(uint64_t offset) const override {
    return file_.CodeAt(offset) != nullptr ? std::optional(offset) : std::nullopt;
  }
  std::optional<FrameRule> FindRule(uint64_t address) override {
    if (!rules_) rules_ = std::make_unique<PeRules>(file_, path_);
    return rules_->Find(address);
  }
  std::vector<FunctionRange> FunctionRanges() const override {
    return FunctionTable(file_).Pieces();
  }
  AddressName Name(uint64_t address) override {
    if (!names_) names_ = std::make_unique<PeNames>(file_, path_, opener_);
    return names_->Name(address);
  }

 private:
  PeFile file_;
  std::string build_id_;
  std::string path_;
  FileOpener opener_;
  std::unique_ptr<PeRules> rules_;
  std::unique_ptr<PeNames> names_;
};

}  // namespace

Result<std::unique_ptr<Binary>> OpenPe(const BinaryBytes& bytes, const std::string& path,
                                       FileOpener opener) {
  ISOPROF_ASSIGN(PeFile file, PeFile::Open(bytes, path));
  return std::make_unique<PeBinary>(std::move(file), path, std::move(opener));
}

}  // namespace isoprof
