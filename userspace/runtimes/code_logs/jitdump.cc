#include <algorithm>
#include <utility>

#include "runtimes/code_logs/code_log.h"
#include "symbols/binary_bytes.h"

namespace isoprof {
namespace {

constexpr size_t kHeaderBytes = 40;
constexpr size_t kPrefixBytes = 16;
constexpr uint32_t kMaxRecordBytes = 64 << 20;
enum RecordId : uint32_t { kCodeLoad = 0, kCodeMove = 1, kDebugInfo = 2, kUnwindInfo = 4 };

bool TakeText(std::string_view& bytes, std::string_view& text) {
  const size_t length = bytes.find('\0');
  if (length == std::string_view::npos) return false;
  text = bytes.substr(0, std::min(length, kMaxCodeNameBytes));
  bytes.remove_prefix(length + 1);
  return true;
}

}  // namespace

void JitdumpReader::Feed(std::string_view bytes, const Visitor& visit) {
  if (bad_entries_ != 0) return;
  rest_ += bytes;
  std::string_view left = rest_;
  while (bad_entries_ == 0 && left.size() >= kPrefixBytes) {
    const auto size = LoadAt<uint32_t>(left, has_header_ ? 4 : 8);
    const bool sane =
        size >= (has_header_ ? kPrefixBytes : kHeaderBytes) && size <= kMaxRecordBytes;
    if (sane && size > left.size()) break;
    const std::string_view entry = left.substr(0, size);
    if (!sane || !(has_header_ ? ReadRecord(entry, visit) : ReadHeader(entry))) ++bad_entries_;
    left.remove_prefix(entry.size());
  }
  rest_.erase(0, rest_.size() - left.size());
}

bool JitdumpReader::ReadHeader(std::string_view header) {
  constexpr uint32_t kMagic = 0x4a695444;
  constexpr uint64_t kTimesAreCycles = 1;
  constexpr uint32_t kV8Padding = 0xdeadbeef;
  has_header_ = true;
  has_times_ = !(LoadAt<uint64_t>(header, 32) & kTimesAreCycles);
  is_of_v8_ = LoadAt<uint32_t>(header, 16) == kV8Padding;
  return LoadAt<uint32_t>(header, 0) == kMagic;
}

bool JitdumpReader::ReadRecord(std::string_view record, const Visitor& visit) {
  const auto id = LoadAt<uint32_t>(record, 0);
  std::string_view body = record.substr(kPrefixBytes);
  if (id == kDebugInfo) return ReadLines(body);
  if (id == kUnwindInfo) ReadRules(body);
  if (id != kCodeLoad && id != kCodeMove) return true;
  if (body.size() < (id == kCodeLoad ? 40 : 48)) return false;

  LoggedCode code;
  if (id == kCodeMove) {
    code = {.start = LoadAt<uint64_t>(body, 24),
            .size = LoadAt<uint64_t>(body, 32),
            .moved_from = LoadAt<uint64_t>(body, 16)};
  } else {
    const auto start = LoadAt<uint64_t>(body, 16);
    if (next_.start == start) code = std::move(next_);
    next_ = {};
    code.start = start;
    if (std::exchange(has_next_rules_, false)) code.rules = last_rules_;
    code.size = LoadAt<uint64_t>(body, 24);
    body.remove_prefix(40);
    std::string_view name;
    if (!TakeText(body, name)) return false;
    code.name = name;
  }
  code.time_ns =
      has_times_ ? static_cast<int64_t>(LoadAt<uint64_t>(record, 8) & (INT64_MAX >> 1)) : 0;
  if (code.size != 0) visit(std::move(code));
  return true;
}

// Three sizes come first: of the data, of the index at its end, and of what is mapped.
void JitdumpReader::ReadRules(std::string_view body) {
  if (body.size() < 24) return;
  const std::string_view table =
      body.substr(24, LoadAt<uint64_t>(body, 0) - LoadAt<uint64_t>(body, 8));
  has_next_rules_ = true;
  if (table == last_table_) return;
  last_table_ = table;
  std::vector<CodeRule> rules = ReadUnwindRecord(table);
  last_rules_ = rules.empty() ? nullptr : std::make_shared<std::vector<CodeRule>>(std::move(rules));
}

bool JitdumpReader::ReadLines(std::string_view body) {
  constexpr size_t kMaxLines = 16384;
  constexpr uint32_t kElfHeaderBytes = 64;
  constexpr std::string_view kFileOfLastEntry = "\xff";
  if (body.size() < 16) return false;
  next_ = {.start = LoadAt<uint64_t>(body, 0)};
  uint64_t count = std::min<uint64_t>(LoadAt<uint64_t>(body, 8), kMaxLines);
  bool is_in_own_file = true;
  // Lines that do not parse cost only themselves: the record's size is known.
  for (body.remove_prefix(16); count > 0 && body.size() > 16; --count) {
    const auto offset = static_cast<uint32_t>(LoadAt<uint64_t>(body, 0) - next_.start);
    const auto line = LoadAt<uint32_t>(body, 8);
    body.remove_prefix(16);
    std::string_view file;
    if (!TakeText(body, file)) break;
    if (next_.lines.empty()) next_.file = file;
    if (file != kFileOfLastEntry) is_in_own_file = file == next_.file;
    next_.lines.push_back({offset, is_in_own_file ? line : 0});
    least_offset_ = std::min(least_offset_, offset);
  }
  // For perf's sake, V8 and LLVM count as if an ELF header stood before the code. LLVM does not
  // mark its files, but it gives a line for each function's first instruction.
  if (is_of_v8_ || least_offset_ == kElfHeaderBytes) {
    for (CodeLine& line : next_.lines) line.offset -= kElfHeaderBytes;
  }
  std::stable_sort(next_.lines.begin(), next_.lines.end(),
                   [](CodeLine a, CodeLine b) { return a.offset < b.offset; });
  return true;
}

}  // namespace isoprof
