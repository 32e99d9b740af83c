#include "runtimes/go/function_table.h"

#include <algorithm>

#include "runtimes/varint.h"
#include "symbols/binary_bytes.h"

namespace isoprof::go {
namespace {

constexpr uint32_t kMagic = 0xfffffff1;
constexpr uint64_t kLargestTable = 256 << 20;

// The words of the module's descriptor that have kept their places. The rest are found by trial.
enum { kHeader, kNames, kRecords = 13, kRecordsSize, kLowest = 20, kText = 22, kModuleWords = 56 };
// The fields of a function's record. Offsets of more tables follow it, and then those of its data.
enum {
  kName = 4,
  kFrameSizes = 16,
  kFiles = 20,
  kLines = 24,
  kTableCount = 28,
  kUnit = 32,
  kFirstLine = 36,
  kKind = 40,
  kFlags = 41,
  kDataCount = 43,
  kTables = 44,
};
enum : uint32_t { kInlinedCallsTable = 2, kInlinedCallsData = 3, kWrappedData = 7 };

struct InlinedCall {
  uint32_t kind;  // one byte
  uint32_t name;
  uint32_t caller;  // an instruction that has the position of the call
  uint32_t first_line;
};

uint32_t LineOf(int64_t value) {
  return static_cast<uint32_t>(std::clamp<int64_t>(value, 0, INT32_MAX));
}

}  // namespace

std::string ShownName(std::string_view name) {
  const size_t open = name.find('['), close = name.rfind(']');
  if (close == std::string_view::npos || open > close) return std::string(name);
  return std::string(name.substr(0, open)) + "[...]" + std::string(name.substr(close + 1));
}

std::optional<FunctionTable> FunctionTable::Read(const Image& image) {
  constexpr uint64_t kPiece = 1 << 15;
  for (const char* name : {".go.module", ".noptrdata"}) {
    const FileSection section = image.binary().SectionNamed(name);
    int attempts = 0;
    for (uint64_t done = 0; done < section.size; done += 8 * kPiece) {
      const std::vector<uint64_t> words =
          image.Words(section.address + done, kPiece + kModuleWords);
      if (words.empty()) break;
      for (size_t at = 0; at < kPiece && at + kModuleWords <= words.size() && attempts < 8; ++at) {
        // The names follow the table's header.
        const auto module = std::span(words).subspan(at, kModuleWords);
        if (module[kNames] - module[kHeader] - 64 > 64 || module[kHeader] < 4096 ||
            LoadAt<uint32_t>(image.binary().ContentsAt(module[kHeader], 4), 0) != kMagic)
          continue;
        ++attempts;
        if (FunctionTable table; table.Load(image, module)) return table;
      }
    }
  }
  return std::nullopt;
}

bool FunctionTable::Load(const Image& image, std::span<const uint64_t> module) {
  const uint64_t size = module[kRecords] + module[kRecordsSize] - module[kHeader];
  if (size > kLargestTable) return false;
  bytes_ = image.binary().ContentsAt(module[kHeader], size);
  text_ = module[kText];
  count_ = LoadAt<uint64_t>(bytes_, 8);
  uint64_t at = 32;
  for (uint64_t* place : {&names_, &units_, &files_, &values_, &functions_})
    *place = LoadAt<uint64_t>(bytes_, std::exchange(at, at + 8));
  if (LoadAt<uint8_t>(bytes_, 7) != 8 || count_ == 0 || count_ > bytes_.size() / kTables ||
      StartOf(0) != module[kLowest])
    return false;
  // The kinds are numbered anew in each version, with that of wrappers last.
  for (uint64_t i = 0; i < count_; ++i) {
    const uint64_t record = functions_ + LoadAt<uint32_t>(bytes_, functions_ + 8 * i + 4);
    wrapper_kind_ = std::max(wrapper_kind_, LoadAt<uint8_t>(bytes_, record + kKind));
  }
  for (size_t i = kText; i < kModuleWords && data_ == 0; ++i) {
    if (AreInlinedCallsAt(module[i], image.binary())) data_ = module[i];
  }
  if (data_ != 0) ReadWrappers(image.binary());
  return true;
}

bool FunctionTable::AreInlinedCallsAt(uint64_t base, const Binary& file) const {
  constexpr int kEnough = 16;
  int fitting = 0;
  for (uint64_t i = 0; i < count_ && fitting < kEnough; ++i) {
    const Function function = At(i);
    const std::optional<uint32_t> calls = DataOf(function, kInlinedCallsData);
    if (!calls) continue;
    const auto call = LoadAt<InlinedCall>(file.ContentsAt(base + *calls, sizeof(InlinedCall)), 0);
    const bool starts_name = call.name == 0 || LoadAt<char>(bytes_, names_ + call.name - 1) == '\0';
    if (call.kind > wrapper_kind_ || !starts_name || NameAt(call.name).empty() ||
        call.first_line == 0 || call.caller >= function.end - function.start)
      return false;
    ++fitting;
  }
  return fitting != 0;
}

void FunctionTable::ReadWrappers(const Binary& file) {
  uint64_t lowest = UINT64_MAX, highest = 0;
  for (uint64_t i = 0; i < count_; ++i) {
    const Function function = At(i);
    const std::optional<uint32_t> place =
        function.is_wrapper ? DataOf(function, kWrappedData) : std::nullopt;
    if (!place) continue;
    wrapped_[function.start] = *place;
    lowest = std::min<uint64_t>(lowest, *place);
    highest = std::max<uint64_t>(highest, *place);
  }
  const std::string data =
      highest - lowest < kLargestTable ? file.ContentsAt(data_ + lowest, highest + 4 - lowest) : "";
  for (auto& [wrapper, function] : wrapped_)
    function = data.empty() ? wrapper : text_ + LoadAt<uint32_t>(data, function - lowest);
}

uint64_t FunctionTable::Unwrap(uint64_t address) const {
  const auto found = wrapped_.find(address);
  return found == wrapped_.end() ? address : found->second;
}

uint64_t FunctionTable::StartOf(uint64_t index) const {
  return text_ + LoadAt<uint32_t>(bytes_, functions_ + 8 * index);
}

Function FunctionTable::At(uint64_t index) const {
  Function function{.start = StartOf(index),
                    .end = StartOf(index + 1),
                    .record = functions_ + LoadAt<uint32_t>(bytes_, functions_ + 8 * index + 4)};
  function.name = NameAt(Field(function, kName));
  function.flags = LoadAt<uint8_t>(bytes_, function.record + kFlags);
  function.is_wrapper = LoadAt<uint8_t>(bytes_, function.record + kKind) == wrapper_kind_;
  return function;
}

std::optional<Function> FunctionTable::Find(uint64_t address) const {
  if (address < StartOf(0) || address >= StartOf(count_)) return std::nullopt;
  uint64_t low = 0;
  for (uint64_t high = count_; high - low > 1;) {
    const uint64_t middle = (low + high) / 2;
    (StartOf(middle) <= address ? low : high) = middle;
  }
  // Go's own linker also lists the C functions that it links, without tables.
  const Function function = At(low);
  return Field(function, kFrameSizes) != 0 ? std::optional(function) : std::nullopt;
}

bool FunctionTable::Has(std::string_view name) const {
  return BytesAt(bytes_, names_, units_ - names_).find('\0' + std::string(name) + '\0') !=
         std::string_view::npos;
}

uint32_t FunctionTable::Field(const Function& function, uint64_t offset) const {
  return LoadAt<uint32_t>(bytes_, function.record + offset);
}

std::optional<uint32_t> FunctionTable::DataOf(const Function& function, uint32_t index) const {
  if (index >= LoadAt<uint8_t>(bytes_, function.record + kDataCount)) return std::nullopt;
  const uint32_t offset =
      Field(function, kTables + 4 * (uint64_t{Field(function, kTableCount)} + index));
  return offset != UINT32_MAX ? std::optional(offset) : std::nullopt;
}

// A table is a list of pairs: how the value changes, and for how many instructions it then holds.
int64_t FunctionTable::ValueAt(const Function& function, uint32_t table, uint64_t address) const {
  const uint64_t instruction_size = LoadAt<uint8_t>(bytes_, 6);
  std::string_view rest = BytesAt(bytes_, values_ + table, table != 0 ? 16 << 20 : 0);
  int64_t value = -1;
  for (uint64_t end = function.start; !rest.empty();) {
    const auto change = static_cast<uint32_t>(TakeVarint(rest));
    if (change == 0 && end != function.start) break;
    value += change & 1 ? ~int64_t{change >> 1} : change >> 1;
    end += TakeVarint(rest) * instruction_size;
    if (address < end) return value;
  }
  return -1;
}

int64_t FunctionTable::FrameSize(const Function& function, uint64_t address) const {
  return ValueAt(function, Field(function, kFrameSizes), address);
}

int64_t FunctionTable::InlinedCallAt(const Function& function, uint64_t address) const {
  if (Field(function, kTableCount) <= kInlinedCallsTable) return -1;
  return ValueAt(function, Field(function, kTables + 4 * kInlinedCallsTable), address);
}

std::string_view FunctionTable::NameAt(uint32_t offset) const {
  return TextAt(BytesAt(bytes_, names_, units_ - names_), offset, 64 << 10);
}

std::string FunctionTable::FileAt(const Function& function, uint64_t address) const {
  const int64_t number = ValueAt(function, Field(function, kFiles), address);
  if (number < 0) return {};
  return std::string(TextAt(
      bytes_, files_ + LoadAt<uint32_t>(bytes_, units_ + 4 * (Field(function, kUnit) + number))));
}

std::vector<NamedFrame> FunctionTable::FramesAt(const Function& function, uint64_t address,
                                                const Binary& file) const {
  constexpr size_t kDeepest = 256;
  const std::optional<uint32_t> calls = DataOf(function, kInlinedCallsData);
  std::vector<NamedFrame> frames;
  const auto add = [&](std::string_view name, uint32_t first_line) {
    frames.push_back({ShownName(name), FileAt(function, address),
                      LineOf(ValueAt(function, Field(function, kLines), address)),
                      LineOf(static_cast<int32_t>(first_line))});
  };
  for (size_t depth = 0; depth < kDeepest; ++depth) {
    const int64_t index = InlinedCallAt(function, address);
    if (index < 0 || !calls) break;
    // The line is that of a call whose name is unknown.
    if (data_ == 0) return {{ShownName(function.name)}};
    const auto call = LoadAt<InlinedCall>(
        file.ContentsAt(data_ + *calls + index * sizeof(InlinedCall), sizeof(InlinedCall)), 0);
    if (call.kind != wrapper_kind_) add(NameAt(call.name), call.first_line);
    address = function.start + call.caller;
  }
  if (!function.is_wrapper || frames.empty()) add(function.name, Field(function, kFirstLine));
  return frames;
}

}  // namespace isoprof::go
