// An executable or library file, whatever its format: its unwind rules and its names.
#pragma once

#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "compat/file.h"
#include "model/arch.h"
#include "symbols/symbol_table.h"
#include "unwind/rule.h"

namespace isoprof {

struct NamedFrame {
  std::string function;  // demangled
  std::string file;
  uint32_t line = 0;
  uint32_t function_line = 0;
  uint32_t function_column = 0;
  std::string function_file;  // where the function starts; empty stands for `file`
  std::string signature;
  bool pushes_frames = false;
};

struct AddressName {
  std::vector<NamedFrame> frames;  // the innermost inlined call first; never empty
  bool has_symbol = false;         // false for a name such as lua5.4+0x1a2b0
};

// What the instructions tell of an address that no unwind table covers.
struct InferredRules {
  std::optional<FrameRule> if_interrupted;  // the address is that of the next instruction
  std::optional<FrameRule> if_calling;      // it is the last byte of a call
  std::optional<uint64_t> function_start;
};

struct FileSection {
  uint64_t address = 0;
  uint64_t offset = 0;
  uint64_t size = 0;
};

// Two threads may use one Binary at once: one for Name(), and one for all the rest. A slow Name()
// never holds up the other.
class Binary : public RuleSource {
 public:
  virtual Arch arch() const = 0;
  virtual const std::string& build_id() const = 0;  // lower-case hex; may be empty

  // The address, in the file's own address space, of the code at this offset in the file.
  virtual std::optional<uint64_t> AddressOfOffset(uint64_t file_offset) const = 0;

  // Where the function around `address` starts. Only code without rules needs an answer.
  virtual std::optional<uint64_t> FunctionStart(uint64_t /*address*/) { return std::nullopt; }
  // Whether code without rules may lack a frame pointer too. Infer() then reads that code.
  virtual bool infers_rules() const { return false; }
  virtual InferredRules Infer(uint64_t /*address*/) { return {}; }
  // Whether a runtime compiled this, which keeps frame pointers and has no rules.
  virtual bool IsGeneratedCode(uint64_t /*address*/) const { return false; }

  // The following are for what a runtime publishes about itself, which is read on Linux alone.
  // The address of each exported variable whose name starts with one of `prefixes`.
  virtual std::map<std::string, uint64_t> ExportedVariables(
      const std::vector<std::string_view>& /*prefixes*/) const {
    return {};
  }
  // The first 32 bits of each of those.
  virtual std::map<std::string, int32_t> ExportedNumbers(
      const std::vector<std::string_view>& /*prefixes*/) const {
    return {};
  }
  // Where one function or variable lies that the file defines and exports. It takes a few reads.
  virtual std::optional<FunctionRange> FindExport(std::string_view /*name*/) const {
    return std::nullopt;
  }
  // The same for one that it may only have in its symbol table, unless that is very large.
  virtual std::optional<FunctionRange> FindSymbol(std::string_view /*name*/) const {
    return std::nullopt;
  }
  // Those that have unwind rules, which stripping leaves in place. They are sorted.
  virtual std::vector<FunctionRange> FunctionRanges() const { return {}; }
  // Empty if the file has none of that name.
  virtual FileSection SectionNamed(std::string_view /*name*/) const { return {}; }

  // The same goes for this, which either thread may call. It gives fewer bytes where they end.
  virtual std::string ContentsAt(uint64_t /*address*/, uint64_t /*size*/) const { return {}; }

  // For a return address, pass the address before it.
  virtual AddressName Name(uint64_t address) = 0;
  // Frees what Name() has read, which it then reads again. It counts as a call of Name().
  virtual void DropNames() {}
};

// Opens a file that a binary refers to, such as its debug file, by absolute path. It is called on
// the symbolizer's thread, and decides whose view of the file system and whose rights apply.
using FileOpener = std::function<Result<File>(const std::string& path)>;

}  // namespace isoprof
