#include "profile/choices.h"

#include <fmt/format.h>

#include <set>

#include "base/text.h"
#include "base/units.h"
#include "profile/pattern.h"

namespace isoprof {
namespace {

std::string NameWithAlias(const NameChoice& choice) {
  if (choice.alias.empty()) return std::string(choice.name);
  return fmt::format("{} ({})", choice.name, choice.alias);
}

}  // namespace

Result<bool> NameChoices::Mark(const std::string& value, std::vector<bool>& chosen) const {
  chosen.resize(id_count);
  const auto mark_where = [&](const auto& matches) {
    bool any = false;
    for (const NameChoice& choice : all) {
      if (matches(choice)) chosen[choice.id] = any = true;
    }
    return any;
  };
  const std::string exact = ValidUtf8(value);
  const std::string_view trimmed = Trim(exact);
  const std::string loose = AsciiLower(trimmed);
  const auto is_exact = [&](const NameChoice& choice) {
    return choice.name == exact || (are_functions && choice.name == trimmed) ||
           (!trimmed.empty() && choice.alias == trimmed);
  };
  const auto is_alike = [&](const NameChoice& choice) {
    return AsciiLower(Trim(choice.name)) == loose || AsciiLower(NameWithAlias(choice)) == loose;
  };
  if (mark_where(is_exact) || (!are_functions && mark_where(is_alike))) return true;

  const Result<Pattern> pattern = ParsePattern(exact);
  if (!pattern.ok()) return Error{fmt::format("{}: {}", flag, pattern.error().message)};
  if (*pattern) return mark_where([&](const NameChoice& each) { return (*pattern)(each.name); });
  const auto mark_parts = [&](std::string_view NameChoice::*text) {
    return mark_where([&](const NameChoice& choice) {
      return AsciiLower(choice.*text).find(loose) != std::string::npos;
    });
  };
  return are_functions && !loose.empty() &&
         (mark_parts(&NameChoice::name) || mark_parts(&NameChoice::file));
}

Result<std::vector<bool>> NameChoices::Choose(const std::vector<std::string>& values) const {
  std::vector<bool> chosen;
  for (const std::string& value : values) {
    ISOPROF_ASSIGN(const bool names_any, Mark(value, chosen));
    if (!names_any)
      return Error{
          fmt::format("{} '{}' matches nothing; {}", flag, Printable(value), WhatThereIs())};
  }
  return chosen;
}

std::string NameChoices::WhatThereIs() const {
  if (all.empty()) return "there are none in this recording";
  if (are_functions) {
    return "give a part of a function's name or file, or a pattern such as '/malloc|free/'. The "
           "rows [GC] "
           "and [Compile] are chosen with --vm-tag";
  }
  std::set<std::string> labels;
  for (const NameChoice& choice : all) labels.insert(NameWithAlias(choice));
  constexpr size_t kMostListed = 40;
  std::string text = "there are: ";
  size_t listed = 0;
  for (const std::string& label : labels) {
    if (listed == kMostListed)
      return text + " and " + FormatCount(labels.size() - listed) + " more";
    if (listed++ != 0) text += ", ";
    text += Printable(label);
  }
  return text;
}

}  // namespace isoprof
