#include "api/recording/settings.h"

#include <fmt/format.h>

#include <filesystem>
#include <initializer_list>

#include "api/core/messages.h"
#include "base/text.h"
#include "base/units.h"
#include "compat/output_file.h"
#include "compat/this_process.h"

namespace isoprof {
namespace {

// C lets an enum hold any number, which C++ may not read as that enum.
template <typename Enum>
uint32_t NumberOf(const Enum& choice) {
  uint32_t number = 0;
  std::memcpy(&number, &choice, sizeof number);
  return number;
}

// `names` are those of the values from 1 on, and the first is the default.
template <typename Enum>
Status Choose(Enum& choice, const char* variable, std::initializer_list<std::string_view> names) {
  uint32_t number = NumberOf(choice);
  if (number > names.size())
    return Error{"the option that stands for " + std::string(variable) + " has no such value"};
  if (number != 0) return {};
  const std::string text = AsciiLower(Trim(TrustedEnvironment(variable)));
  std::string known;
  for (const std::string_view name : names) {
    choice = static_cast<Enum>(++number);
    if (text.empty() || text == name) return {};
    known += (known.empty() ? "" : ", ") + std::string(name);
  }
  return Error{fmt::format("{} is '{}'; use one of {}", variable, Printable(text), known)};
}

Result<double> ChooseRate(uint32_t period_us) {
  if (period_us != 0) return RateOfPeriod(period_us);
  const std::string text = TrustedEnvironment("ISOPROF_RATE");
  if (Trim(text).empty()) return BackendOptions().rate_hz;
  const Result<int64_t> rate = ParseRate(text);
  if (!rate.ok()) return Error{"ISOPROF_RATE: " + rate.error().message};
  if (*rate < 1 || *rate > kMaxRateHz)
    return Error{"ISOPROF_RATE must be from 1 to " + FormatCount(kMaxRateHz)};
  return static_cast<double>(*rate);
}

}  // namespace

std::string AbsolutePath(const std::string& path) {
  std::error_code error;
  const std::u8string whole = std::filesystem::absolute(PathOfUtf8(path), error).u8string();
  return error || path.empty() ? path : std::string(whole.begin(), whole.end());
}

Result<double> RateOfPeriod(uint32_t period_us) {
  if (period_us < 10 || period_us > 1'000'000)
    return Error{"the period must be from 10 to 1,000,000 microseconds"};
  return 1e6 / period_us;
}

Status CheckDepth(uint32_t max_depth) {
  if (max_depth >= 1 && max_depth <= kMaxDepthLimit) return {};
  return Error{"the depth must be from 1 to " + FormatCount(kMaxDepthLimit)};
}

Result<Settings> ReadSettings(const isoprof_sampling_options* given) {
  ISOPROF_TRY(CheckSize(given));
  Settings settings{ReadOptions(given)};
  isoprof_sampling_options& options = settings.options;
  ISOPROF_TRY(Choose(options.backend, "ISOPROF_BACKEND", {"auto", "bpf", "fallback", "none"}));
  ISOPROF_TRY(Choose(options.recorder, "ISOPROF_RECORDER", {"ring", "endless", "stream"}));
  if (options.buffer_samples == 0) options.buffer_samples = 120'000;
  if (options.timeline_bytes == 0) options.timeline_bytes = size_t{16} << 20;
  if (options.output_path) settings.output_path = AbsolutePath(options.output_path);

  RecorderOptions& recorder = settings.recorder;
  recorder.command = "process " + std::to_string(CurrentPid()) + ", from inside";
  recorder.streams = options.streams ? options.streams : TrustedEnvironment("ISOPROF_STREAMS");
  if (recorder.streams.size() > kMaxStreamListBytes)
    return Error{"the list of streams is longer than " + FormatSize(kMaxStreamListBytes)};
  recorder.timeline_only = options.backend == ISOPROF_BACKEND_NONE;
  options.streams = options.output_path = nullptr;

  BackendOptions& sampling = recorder.sampling;
  if (options.backend == ISOPROF_BACKEND_BPF) sampling.backend = BackendChoice::kBpf;
  if (options.backend == ISOPROF_BACKEND_FALLBACK) sampling.backend = BackendChoice::kFallback;
  if (NumberOf(options.mode) > ISOPROF_MODE_WALL)
    return Error{"the mode must be ISOPROF_MODE_CPU or ISOPROF_MODE_WALL"};
  sampling.mode = options.mode == ISOPROF_MODE_WALL ? Mode::kWall : Mode::kCpu;
  if (const uint64_t period = options.allocation_period_bytes; period != 0) {
    if (period > kMostBytesOfSample)
      return Error{"allocation_period_bytes may be at most " + FormatSize(kMostBytesOfSample)};
    if (sampling.mode == Mode::kWall || recorder.timeline_only)
      return Error{
          "allocation_period_bytes goes with neither ISOPROF_MODE_WALL nor ISOPROF_BACKEND_NONE"};
    sampling.measure = {std::string(kAllocationsEvent), Unit::kBytes, static_cast<int64_t>(period)};
  }
  sampling.registered_only = true;
  sampling.follow_children = false;
  ISOPROF_ASSIGN(sampling.rate_hz, ChooseRate(options.period_us));
  if (options.max_depth != 0) sampling.max_depth = options.max_depth;
  ISOPROF_TRY(CheckDepth(sampling.max_depth));
  return settings;
}

}  // namespace isoprof
