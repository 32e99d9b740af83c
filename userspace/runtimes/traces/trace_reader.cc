#include "runtimes/traces/trace_reader.h"

#include <algorithm>
#include <cmath>
#include <cstdlib>
#include <istream>
#include <map>
#include <nlohmann/json.hpp>
#include <optional>

#include "base/text.h"

namespace isoprof {
namespace {

using Json = nlohmann::json;
using Value = TraceEvent::Value;

constexpr size_t kMaxDepth = 256;
constexpr size_t kMaxArguments = 32;
constexpr size_t kMaxTextBytes = 1024;
constexpr size_t kMaxOpenSpanBytes = 32 << 20;
// The JSON parser keeps all that it has read since its last string or number began.
constexpr uint64_t kMaxPieceBytes = 16 << 20;
// So that the end of one event less the start of another still fits in nanoseconds.
constexpr double kMaxMicroseconds = 3e15;

class SourceBuffer final : public std::streambuf {
 public:
  explicit SourceBuffer(const ByteSource& source) : source_(source) {}

  bool at_end() const { return at_end_; }
  void MarkProgress() { limit_ = offset_ + kMaxPieceBytes; }

 private:
  int_type underflow() override {
    if (offset_ > limit_) return traits_type::eof();
    const Result<size_t> count = source_.ReadAt(offset_, buffer_);
    at_end_ = count.ok() && *count == 0;
    if (!count.ok() || at_end_) return traits_type::eof();
    offset_ += *count;
    // On an error the parser spells out what it keeps, with eight bytes for each of these.
    std::replace_if(
        buffer_.data(), buffer_.data() + *count,
        [](char c) { return c == '\n' || c == '\r' || c == '\t'; }, ' ');
    setg(buffer_.data(), buffer_.data(), buffer_.data() + *count);
    return traits_type::to_int_type(buffer_[0]);
  }

  const ByteSource& source_;
  std::string buffer_ = std::string(64 << 10, '\0');
  uint64_t offset_ = 0;
  uint64_t limit_ = kMaxPieceBytes;
  bool at_end_ = false;
};

// Some writers quote their numbers.
std::optional<double> NumberOf(const Value& value) {
  if (const auto* integer = std::get_if<int64_t>(&value)) return static_cast<double>(*integer);
  if (const auto* real = std::get_if<double>(&value)) return *real;
  const std::string text(Trim(std::get<std::string>(value)));
  char* end = nullptr;
  const double number = std::strtod(text.c_str(), &end);
  return !text.empty() && *end == '\0' && std::isfinite(number) ? std::optional(number)
                                                                : std::nullopt;
}

uint64_t IdOf(const Value& value) {
  const auto* integer = std::get_if<int64_t>(&value);
  if (integer) return *integer;
  const std::optional<double> number = NumberOf(value);
  if (number && *number >= 0 && *number < 0x1p53) return static_cast<uint64_t>(*number);
  return std::hash<Value>()(value);
}

std::optional<int64_t> NanosecondsOf(const Value& microseconds) {
  const std::optional<double> number = NumberOf(microseconds);
  if (!number || std::abs(*number) > kMaxMicroseconds) return std::nullopt;
  return std::llround(*number * 1000);
}

size_t BytesIn(const TraceEvent& event) {
  size_t bytes = sizeof event + event.name.size() + event.category.size();
  for (const auto& argument : event.arguments) {
    const auto* text = std::get_if<std::string>(&argument.second);
    bytes += sizeof argument + argument.first.size() + (text ? text->size() : 0);
  }
  return bytes;
}

// Makes events of the trace's phases.
class Phases {
 public:
  explicit Phases(const std::function<void(const TraceEvent&)>& visit) : visit_(visit) {}

  // Returns false for a bad event.
  bool Add(char phase, bool has_time, TraceEvent event) {
    event.is_metadata = phase == 'M';
    if (event.is_metadata) return visit_(event), true;
    if (phase == '\0' || !has_time) return false;
    last_ns_ = std::max(last_ns_, event.time_ns + (phase == 'X' ? event.duration_ns : 0));
    if (phase == 'B' || phase == 'E') return phase == 'B' ? Begin(std::move(event)) : End(event);
    if (phase == 'C') return Count(std::move(event)), true;
    constexpr std::pair<std::string_view, EventKind> kKinds[] = {{"X", EventKind::kSpan},
                                                                 {"iIR", EventKind::kInstant},
                                                                 {"bS", EventKind::kAsyncBegin},
                                                                 {"nTp", EventKind::kAsyncInstant},
                                                                 {"eF", EventKind::kAsyncEnd}};
    for (const auto& [phases, kind] : kKinds) {
      if (phases.find(phase) == std::string_view::npos) continue;
      event.kind = kind;
      if (phase != 'X') event.duration_ns = 0;
      visit_(event);
    }
    return true;
  }

  void EndAll() {
    for (auto& [thread, spans] : open_) {
      for (TraceEvent& span : spans) {
        span.unfinished = true;
        span.duration_ns = last_ns_ - span.time_ns;
        visit_(span);
      }
    }
  }

 private:
  bool Begin(TraceEvent event) {
    if (open_bytes_ >= kMaxOpenSpanBytes) return false;
    open_bytes_ += BytesIn(event);
    open_[{event.pid, event.tid}].push_back(std::move(event));
    return true;
  }

  bool End(const TraceEvent& event) {
    const auto spans = open_.find({event.pid, event.tid});
    if (spans == open_.end()) return false;
    TraceEvent span = std::move(spans->second.back());
    spans->second.pop_back();
    if (spans->second.empty()) open_.erase(spans);
    open_bytes_ -= BytesIn(span);
    if (event.time_ns < span.time_ns) return false;
    span.duration_ns = event.time_ns - span.time_ns;
    for (const auto& argument : event.arguments) {
      const auto same = std::find_if(span.arguments.begin(), span.arguments.end(),
                                     [&](const auto& own) { return own.first == argument.first; });
      (same == span.arguments.end() ? span.arguments.emplace_back() : *same) = argument;
    }
    visit_(span);
    return true;
  }

  void Count(TraceEvent event) {
    const auto series = std::exchange(event.arguments, {});
    const std::string name = event.name;
    event.kind = EventKind::kCounter;
    for (const auto& [key, value] : series) {
      const std::optional<double> number = NumberOf(value);
      if (!number) continue;
      event.name = name;
      if (series.size() > 1) event.name.append(" ").append(key);
      event.value = *number;
      visit_(event);
    }
  }

  const std::function<void(const TraceEvent&)>& visit_;
  std::map<std::pair<uint32_t, uint32_t>, std::vector<TraceEvent>> open_;
  size_t open_bytes_ = 0;
  int64_t last_ns_ = INT64_MIN;
};

// Finds the events among the parser's tokens.
class Tokens final : public nlohmann::json_sax<Json> {
 public:
  Tokens(SourceBuffer& input, Phases& phases) : input_(input), phases_(phases) {}

  bool null() override { return true; }
  bool boolean(bool value) override { return Assign(value ? "true" : "false"); }
  bool number_integer(int64_t value) override { return Set(value); }
  bool number_unsigned(uint64_t value) override { return Set(static_cast<int64_t>(value)); }
  bool number_float(double value, const std::string&) override { return Set(value); }
  bool string(std::string& value) override { return Set(value.substr(0, kMaxTextBytes)); }
  bool binary(binary_t&) override { return true; }
  bool key(std::string& name) override {
    input_.MarkProgress();
    return keys_.back() = name.substr(0, kMaxTextBytes), true;
  }

  bool start_array(size_t) override {
    if (keys_.empty() || (keys_.size() == 1 && keys_[0] == "traceEvents"))
      list_depth_ = keys_.size() + 1;
    has_list = has_list || list_depth_ != 0;
    return Enter();
  }
  bool end_array() override {
    if (keys_.size() == list_depth_) list_depth_ = 0;
    return keys_.pop_back(), true;
  }
  bool start_object(size_t) override {
    if (keys_.size() == list_depth_) event_ = {}, phase_ = '\0', has_time_ = false;
    return Enter();
  }
  bool end_object() override {
    keys_.pop_back();
    if (list_depth_ != 0 && keys_.size() == list_depth_)
      end.bad_events += !phases_.Add(phase_, has_time_, std::move(event_));
    return true;
  }
  bool parse_error(size_t offset, const std::string&, const Json::exception&) override {
    end.offset = offset;
    // The format lets a writer leave a comma before the last bracket.
    only_a_comma = list_depth_ != 0 && keys_.size() == list_depth_ && input_.sungetc() == ']';
    return false;
  }

  TraceEnd end;
  bool has_list = false;
  bool only_a_comma = false;

 private:
  bool Enter() {
    keys_.emplace_back();
    return keys_.size() <= kMaxDepth;
  }

  bool Set(Value value) {
    input_.MarkProgress();
    return Assign(std::move(value));
  }

  bool Assign(Value value) {
    if (list_depth_ == 0 || keys_.size() <= list_depth_) return true;
    const std::string& field = keys_[list_depth_];
    if (field == "args") return AddArgument(std::move(value)), true;
    if (field == "id" || field == "id2") event_.async_id = IdOf(value);
    if (keys_.size() != list_depth_ + 1) return true;
    if (field == "pid") event_.pid = static_cast<uint32_t>(IdOf(value));
    if (field == "tid") event_.tid = static_cast<uint32_t>(IdOf(value));
    if (field == "dur") event_.duration_ns = std::max<int64_t>(NanosecondsOf(value).value_or(0), 0);
    if (field == "ts") {
      const std::optional<int64_t> time_ns = NanosecondsOf(value);
      has_time_ = time_ns.has_value();
      event_.time_ns = time_ns.value_or(0);
    }
    if (auto* text = std::get_if<std::string>(&value)) {
      if (field == "ph") phase_ = Trim(*text).size() == 1 ? Trim(*text)[0] : '\0';
      if (field == "cat") event_.category = *text;
      if (field == "name") event_.name = *text;
    }
    return true;
  }

  void AddArgument(Value value) {
    if (event_.arguments.size() == kMaxArguments) return;
    std::string path;
    for (size_t i = list_depth_ + 1; i < keys_.size() && path.size() < kMaxTextBytes; ++i) {
      if (!keys_[i].empty()) path.append(path.empty() ? "" : ".").append(keys_[i]);
    }
    event_.arguments.emplace_back(std::move(path), std::move(value));
  }

  SourceBuffer& input_;
  Phases& phases_;
  std::vector<std::string> keys_;  // the current one of each open object; empty for an array
  size_t list_depth_ = 0;          // of the array of events, while in it
  TraceEvent event_;
  char phase_ = '\0';
  bool has_time_ = false;
};

}  // namespace

std::string_view TraceEvent::Text(std::string_view key) const {
  for (const auto& [own, argument] : arguments) {
    const auto* text = std::get_if<std::string>(&argument);
    if (text && own == key) return *text;
  }
  return {};
}

Result<TraceEnd> ReadChromeTrace(const ByteSource& source,
                                 const std::function<void(const TraceEvent&)>& visit) {
  SourceBuffer buffer(source);
  std::istream input(&buffer);
  Phases phases(visit);
  Tokens tokens(buffer, phases);
  const bool whole = Json::sax_parse(input, &tokens);
  if (!tokens.has_list)
    return Error{
        "it is no Chrome trace: that is UTF-8 JSON, and an array of events or an object with "
        "traceEvents; unpack a .gz first"};
  phases.EndAll();
  if (!whole && (buffer.at_end() || !tokens.only_a_comma)) {
    tokens.end.how = buffer.at_end() ? TraceEnd::How::kCutOff : TraceEnd::How::kDamaged;
  }
  return tokens.end;
}

}  // namespace isoprof
