// The table that every Go program keeps for its own tracebacks, and that stripping leaves in place:
// its functions, with their frame sizes, lines and inlined calls. Any thread may use it.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "runtimes/go/image.h"

namespace isoprof::go {

struct Function {
  enum : uint8_t { kIsOutermost = 1, kWritesSp = 2 };

  uint64_t start = 0;
  uint64_t end = 0;
  std::string_view name;
  uint8_t flags = 0;
  bool is_wrapper = false;  // the compiler made it, and Go's tracebacks leave it out
  uint64_t record = 0;      // its place in the table
};

// As Go prints it: the arguments of a generic function are "[...]".
std::string ShownName(std::string_view name);

class FunctionTable {
 public:
  // Nothing unless the file has a table in the format of Go 1.20 and later.
  static std::optional<FunctionTable> Read(const Image& image);

  std::optional<Function> Find(uint64_t address) const;
  bool Has(std::string_view name) const;
  // What the function has put on the stack at that instruction. Negative if the table does not say.
  int64_t FrameSize(const Function& function, uint64_t address) const;
  bool IsInlined(const Function& function, uint64_t address) const {
    return InlinedCallAt(function, address) >= 0;
  }
  // The innermost call first. It reads the file, which is that of the table.
  std::vector<NamedFrame> FramesAt(const Function& function, uint64_t address,
                                   const Binary& file) const;
  // `go f(x)` starts a wrapper, for which this gives f.
  uint64_t Unwrap(uint64_t address) const;

 private:
  bool Load(const Image& image, std::span<const uint64_t> module);
  void ReadWrappers(const Binary& file);
  bool AreInlinedCallsAt(uint64_t base, const Binary& file) const;

  uint64_t StartOf(uint64_t index) const;
  Function At(uint64_t index) const;
  uint32_t Field(const Function& function, uint64_t offset) const;
  // Its offset from `data_`.
  std::optional<uint32_t> DataOf(const Function& function, uint32_t index) const;
  int64_t ValueAt(const Function& function, uint32_t table, uint64_t address) const;
  // Negative for the function's own code.
  int64_t InlinedCallAt(const Function& function, uint64_t address) const;
  std::string_view NameAt(uint32_t offset) const;
  std::string FileAt(const Function& function, uint64_t address) const;

  std::string bytes_;
  uint64_t text_ = 0;
  uint64_t data_ = 0;  // the address of what functions have beside the table; 0 if unknown
  uint64_t count_ = 0;
  uint64_t names_ = 0, units_ = 0, files_ = 0, values_ = 0, functions_ = 0;  // places in `bytes_`
  uint8_t wrapper_kind_ = 0;
  std::map<uint64_t, uint64_t> wrapped_;
};

}  // namespace isoprof::go
