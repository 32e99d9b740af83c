#include "export/pprof/fleet_labels.h"

#include <algorithm>

#include "base/text.h"

namespace isoprof {
namespace {

constexpr char kDigits[] = "0123456789";
constexpr char kHexDigits[] = "0123456789abcdefABCDEF";

// The innermost systemd service, without its instance. systemd-run numbers its own.
std::string ServiceOf(std::string_view cgroup) {
  constexpr std::string_view kSuffix = ".service";
  std::string_view service;
  for (const std::string_view name : Split(cgroup, "/")) {
    if (name.ends_with(kSuffix))
      service = name.substr(0, std::min(name.find('@'), name.size() - kSuffix.size()));
  }
  return std::string(service.starts_with("run-") ? "run" : service);
}

// Docker, containerd, CRI-O and Podman all have the whole id in the name of its group.
std::string ContainerOf(std::string_view cgroup) {
  constexpr size_t kWhole = 64, kShown = 12;
  std::string_view id;
  for (const std::string_view word : Split(cgroup, "/-.:")) {
    if (word.size() == kWhole && word.find_first_not_of(kHexDigits) == word.npos) id = word;
  }
  return std::string(id.substr(0, kShown));
}

// "worker 12" and "job 7f3a9c" become "worker N" and "job N".
std::string WithoutNumbers(std::string_view name) {
  constexpr size_t kLongest = 64, kShortestId = 4;
  std::string text;
  while (!name.empty() && text.size() < kLongest) {
    const std::string_view hex = name.substr(0, name.find_first_not_of(kHexDigits));
    const bool is_id = hex.size() >= kShortestId && hex.find_first_of(kDigits) != hex.npos;
    const size_t number =
        is_id ? hex.size() : std::min(name.find_first_not_of(kDigits), name.size());
    text += number != 0 ? 'N' : name.front();
    name.remove_prefix(std::max<size_t>(number, 1));
  }
  return std::string(WithoutCutCharacter(text));
}

}  // namespace

uint32_t FleetLabels::NumberOf(const Sample& sample) {
  const auto [known, is_new_owner] = by_owner_.try_emplace({sample.cgroup, sample.isolate});
  if (!is_new_owner) return known->second;
  const std::string& cgroup = tables_.strings[sample.cgroup];
  Values values = {ServiceOf(cgroup), ContainerOf(cgroup),
                   WithoutNumbers(tables_.strings[tables_.isolates[sample.isolate].name])};
  for (size_t key = 0; key < values.size(); ++key) {
    if (seen_[key].size() < kMostValues) seen_[key].insert(values[key]);
    if (!values[key].empty() && !seen_[key].contains(values[key])) values[key] = "other";
  }
  const auto [entry, is_new] =
      numbers_.try_emplace(std::move(values), static_cast<uint32_t>(values_.size()));
  if (is_new) values_.push_back(&entry->first);
  return known->second = entry->second;
}

}  // namespace isoprof
