// Quantities as people type and read them. Letter case and spaces do not matter.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

#include "base/result.h"

namespace isoprof {

constexpr int64_t kMicrosecond = 1000;
constexpr int64_t kMillisecond = 1000 * kMicrosecond;
constexpr int64_t kSecond = 1000 * kMillisecond;

// "10s", "500ms", "1.5m", "2h", to nanoseconds. Any number but 0 needs its unit.
Result<int64_t> ParseDuration(std::string_view text);
// "65536", "64K", "16MB", "1GiB", to bytes. The units are powers of 1024.
Result<int64_t> ParseSize(std::string_view text);
// "1000", "99Hz", "4k", "2.5kHz", to hertz.
Result<int64_t> ParseRate(std::string_view text);
// "20011", "50k", "2.5M", "1G". The units are powers of 1000.
Result<int64_t> ParseCount(std::string_view text);
// "5%", "0.5 %", to a share of 1. Any number but 0 needs its sign, since 0.05 could mean either.
Result<double> ParsePercent(std::string_view text);

std::string FormatDuration(int64_t nanoseconds);  // 1.25 s, 40.0 ms
std::string FormatSize(uint64_t bytes);           // 12.3 KB
std::string FormatCount(uint64_t count);          // 1,234,567
std::string FormatLargeCount(uint64_t count);     // 1.23 M
// 99.8%. Rounds to 100% or 0% only what is exactly that.
std::string FormatShare(double part, double whole);

}  // namespace isoprof
