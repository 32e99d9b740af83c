// The values that options take, each with its range. Letter case and spaces do not matter.
#pragma once

#include <cstddef>
#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "base/result.h"
#include "model/backend_options.h"
#include "profile/summary.h"

namespace isoprof {

Result<uint32_t> RateValue(std::string_view text);
Result<int64_t> DurationValue(std::string_view text);  // more than 0
Result<int64_t> PeriodValue(std::string_view text);
Result<uint32_t> DepthValue(std::string_view text);
Result<size_t> BufferSizeValue(std::string_view text);
Result<size_t> LimitValue(std::string_view text);
Result<size_t> KeptFilesValue(std::string_view text);
Result<size_t> RunsValue(std::string_view text);
Result<size_t> WarmupValue(std::string_view text);
Result<BackendChoice> BackendValue(std::string_view text);
Result<Mode> ModeValue(std::string_view text);
Result<std::string_view> EventValue(std::string_view text);
Result<GroupBy> GroupByValue(std::string_view text);
Result<GroupBy> TopGroupValue(std::string_view text);
Result<SortBy> SortByValue(std::string_view text);
Result<size_t> SlowestValue(std::string_view text);
// Each of these two takes a list that is parted by commas.
Status AddFrameKinds(std::string_view text, std::optional<FrameKinds>& kinds);
Status AddStates(std::string_view text, std::vector<Activity>& states);
// Adds those of a list, parted by commas or spaces, that `pids` does not hold yet.
Status AddPids(std::string_view text, std::vector<uint32_t>& pids);

// The words that an option such as --by chooses from; none for most.
std::span<const std::string_view> ChoicesOf(std::string_view option);

}  // namespace isoprof
