#include "base/units.h"

#include <algorithm>
#include <cmath>
#include <cstdio>
#include <initializer_list>
#include <optional>

#include "base/text.h"

namespace isoprof {
namespace {

struct Unit {
  std::string_view name;
  double factor;
};

// Not strtod: the host program's locale must not decide what a decimal point is.
std::optional<double> ParseDecimal(std::string_view digits) {
  if (digits.empty() || digits == "." || std::count(digits.begin(), digits.end(), '.') > 1) {
    return std::nullopt;
  }
  double value = 0;
  double scale = 0;
  for (const char c : digits) {
    if (c == '.') {
      scale = 1;
    } else {
      value = value * 10 + (c - '0');
      scale *= 10;
    }
  }
  return scale == 0 ? value : value / scale;
}

Result<int64_t> ParseQuantity(std::string_view typed, std::initializer_list<Unit> units,
                              const std::string& kind_and_examples) {
  const std::string text = AsciiLower(Trim(typed));
  const size_t split = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::optional<double> number = ParseDecimal(text.substr(0, split));
  const std::string_view name = Trim(std::string_view(text).substr(split));
  if (number == 0.0 && name.empty()) return 0;
  for (const Unit& unit : units) {
    if (!number || unit.name != name) continue;
    if (!(*number * unit.factor < 4e18)) return Error{"'" + Printable(typed) + "' is too large"};
    return std::llround(*number * unit.factor);
  }
  return Error{"'" + Printable(typed) + "' is not " + kind_and_examples};
}

std::string ThreeDigits(double value, const char* unit) {
  const double size = std::abs(value);
  char text[48];
  std::snprintf(text, sizeof text, "%.*f %s", size < 9.995 ? 2 : size < 99.95 ? 1 : 0, value, unit);
  return text;
}

}  // namespace

Result<int64_t> ParseDuration(std::string_view text) {
  return ParseQuantity(text,
                       {{"ns", 1},
                        {"us", 1e3},
                        {"\xc2\xb5s", 1e3},
                        {"ms", 1e6},
                        {"s", 1e9},
                        {"sec", 1e9},
                        {"m", 60e9},
                        {"min", 60e9},
                        {"h", 3600e9},
                        {"d", 86400e9}},
                       "a duration: give a number and a unit, as in 10s, 500ms or 2m");
}

Result<int64_t> ParseSize(std::string_view text) {
  return ParseQuantity(text,
                       {{"", 1},
                        {"b", 1},
                        {"k", 0x1p10},
                        {"kb", 0x1p10},
                        {"kib", 0x1p10},
                        {"m", 0x1p20},
                        {"mb", 0x1p20},
                        {"mib", 0x1p20},
                        {"g", 0x1p30},
                        {"gb", 0x1p30},
                        {"gib", 0x1p30}},
                       "a size: write it as in 512K or 16M");
}

Result<int64_t> ParseRate(std::string_view text) {
  return ParseQuantity(text, {{"", 1}, {"hz", 1}, {"k", 1e3}, {"khz", 1e3}},
                       "a rate: give samples a second, as in 99, 1000 or 4kHz");
}

Result<int64_t> ParseCount(std::string_view text) {
  return ParseQuantity(text, {{"", 1}, {"k", 1e3}, {"m", 1e6}, {"g", 1e9}},
                       "a count: write it as in 20000, 50k or 2M");
}

Result<double> ParsePercent(std::string_view text) {
  ISOPROF_ASSIGN(const int64_t billionths,
                 ParseQuantity(text, {{"%", 1e7}}, "a percentage: give a number and %, as in 5%"));
  return static_cast<double>(billionths) / 1e9;
}

std::string FormatDuration(int64_t nanoseconds) {
  const auto value = static_cast<double>(nanoseconds);
  if (nanoseconds == 0) return "0";
  if (std::abs(value) < 999.5e3) return ThreeDigits(value / 1e3, "us");
  if (std::abs(value) < 999.5e6) return ThreeDigits(value / 1e6, "ms");
  return ThreeDigits(value / 1e9, "s");
}

std::string FormatSize(uint64_t bytes) {
  const auto value = static_cast<double>(bytes);
  if (value < 0x1p10) return std::to_string(bytes) + " B";
  if (value < 0x1p20) return ThreeDigits(value / 0x1p10, "KB");
  if (value < 0x1p30) return ThreeDigits(value / 0x1p20, "MB");
  return ThreeDigits(value / 0x1p30, "GB");
}

std::string FormatCount(uint64_t count) {
  std::string text = std::to_string(count);
  for (size_t at = text.size(); at > 3; at -= 3) text.insert(at - 3, 1, ',');
  return text;
}

std::string FormatLargeCount(uint64_t count) {
  const auto value = static_cast<double>(count);
  if (value < 999.5e3) return FormatCount(count);
  return value < 999.5e6 ? ThreeDigits(value / 1e6, "M") : ThreeDigits(value / 1e9, "G");
}

std::string FormatShare(double part, double whole) {
  if (part <= 0 || whole <= 0) return "0%";
  if (part == whole) return "100%";
  const double percent = 100 * part / whole;
  if (percent < 0.05) return "<0.1%";
  char text[32];
  std::snprintf(text, sizeof text, "%.1f%%", percent < 100 ? std::min(percent, 99.9) : percent);
  return text;
}

}  // namespace isoprof
