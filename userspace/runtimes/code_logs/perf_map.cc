#include <algorithm>
#include <charconv>
#include <utility>

#include "base/text.h"
#include "runtimes/code_logs/code_log.h"

namespace isoprof {
namespace {

bool TakeHex(std::string_view& line, uint64_t& value) {
  line = Trim(line);
  if (line.starts_with("0x") || line.starts_with("0X")) line.remove_prefix(2);
  const auto [end, failure] = std::from_chars(line.data(), line.data() + line.size(), value, 16);
  line.remove_prefix(end - line.data());
  return failure == std::errc() && (line.empty() || line[0] == ' ' || line[0] == '\t');
}

}  // namespace

void PerfMapReader::Feed(std::string_view bytes, const Visitor& visit) {
  constexpr size_t kMaxLineBytes = 2 * kMaxCodeNameBytes;
  while (!bytes.empty()) {
    const size_t length = std::min(bytes.find_first_of("\r\n"), bytes.size());
    rest_ += bytes.substr(0, std::min(length, kMaxLineBytes - rest_.size()));
    if (length == bytes.size()) return;
    bytes.remove_prefix(length + 1);
    ReadLine(rest_, visit);
    rest_.clear();
  }
}

void PerfMapReader::ReadLine(std::string_view line, const Visitor& visit) {
  if (!std::exchange(has_begun_, true) && line.starts_with("\xef\xbb\xbf")) line.remove_prefix(3);
  if (Trim(line).empty()) return;
  LoggedCode code;
  if (!TakeHex(line, code.start) || !TakeHex(line, code.size) ||
      code.start + code.size < code.start) {
    ++bad_entries_;
  } else if (code.size != 0) {
    code.name = Trim(line).substr(0, kMaxCodeNameBytes);
    visit(std::move(code));
  }
}

}  // namespace isoprof
