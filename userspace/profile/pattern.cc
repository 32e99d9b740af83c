#include "profile/pattern.h"

#include <fmt/format.h>

#include <regex>
#include <string>

#include "base/text.h"

namespace isoprof {
namespace {

constexpr size_t kLongestPattern = 1000;

constexpr auto kRegexOptions = std::regex::icase |
                               std::regex::nosubs
#ifdef __GLIBCXX__
                               // Its default matcher recurses for each byte of a name.
                               | std::regex_constants::__polynomial
#endif
    ;

}  // namespace

Result<Pattern> ParsePattern(std::string_view text) {
  std::string_view source = Trim(text);
  if (source.ends_with("/i")) source.remove_suffix(1);
  if (source.size() < 3 || source.front() != '/' || source.back() != '/') return Pattern();
  if (source.size() > kLongestPattern)
    return Error{fmt::format("a pattern may have at most {} bytes", kLongestPattern)};
  source = source.substr(1, source.size() - 2);
  try {
    // libstdc++ lets a count or a reference overflow.
    static const std::regex large_number(R"([\\{,][0-9]{10})");
    if (std::regex_search(source.begin(), source.end(), large_number))
      return Error{
          fmt::format("'{}' is no valid pattern: a number in it is too large", Printable(text))};
    // Compiled alone first, so that a stray bracket cannot pair with those that are added.
    std::regex regex(source.begin(), source.end(), kRegexOptions);
    // A search would start over at each byte. This way, one pass tries all the starts.
    regex.assign(fmt::format("[\\s\\S]*(?:{})", source), kRegexOptions);
    return Pattern([regex = std::move(regex)](std::string_view name) {
      return std::regex_search(name.begin(), name.end(), regex,
                               std::regex_constants::match_continuous);
    });
  } catch (const std::regex_error& error) {
    return Error{fmt::format("'{}' is no valid pattern: {}", Printable(text), error.what())};
  }
}

}  // namespace isoprof
