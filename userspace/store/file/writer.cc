#include "store/file/writer.h"

#include <bit>
#include <protozero/pbf_writer.hpp>
#include <string>
#include <vector>

#include "base/attempt.h"
#include "base/units.h"
#include "store/file/chunk.h"
#include "store/file/schema.h"

namespace isoprof {
namespace {

using protozero::pbf_writer;
using schema::Record;

constexpr size_t kFullContent = size_t{512} << 10;
constexpr size_t kFullSamples = 16384;
constexpr size_t kLargestSample = 64;
static_assert(kFullContent + kMaxRecordSize + kFullSamples * kLargestSample < kMaxChunkContent);

template <typename T>
uint64_t ToVarint(T value) {
  if constexpr (std::is_same_v<T, int64_t>) {
    return protozero::encode_zigzag64(value);
  } else {
    return static_cast<uint64_t>(value);
  }
}

template <typename Message>
void PutFields(pbf_writer& out, const Message& message) {
  schema::ForEachField(message, [&]<typename T>(uint32_t field, const T& value) {
    if constexpr (std::is_same_v<T, double>) {
      if (std::bit_cast<uint64_t>(value) != 0) out.add_double(field, value);
    } else if constexpr (std::is_convertible_v<T, std::string_view>) {
      if (!value.empty()) out.add_bytes(field, value.data(), value.size());
    } else if (value != T{}) {
      out.add_uint64(field, ToVarint(value));
    }
  });
}

void PutFields(pbf_writer& out, const Argument& argument) {
  out.add_uint32(schema::kArgumentKey, argument.key);
  if (const auto* integer = std::get_if<int64_t>(&argument.value)) {
    out.add_sint64(schema::kArgumentInteger, *integer);
  } else if (const auto* number = std::get_if<double>(&argument.value)) {
    out.add_double(schema::kArgumentDouble, *number);
  } else if (const auto* text = std::get_if<std::string_view>(&argument.value)) {
    out.add_bytes(schema::kArgumentText, text->empty() ? "" : text->data(), text->size());
  }
}

// Like values side by side compress far better than whole samples do.
class SampleColumns {
 public:
  size_t count() const { return samples_.size(); }
  void Add(const Sample& sample) { samples_.push_back(sample); }

  std::string Take() {
    for (size_t at = samples_.size(); at-- > 1;) {
      samples_[at].time_ns = schema::Difference(samples_[at].time_ns, samples_[at - 1].time_ns);
      samples_[at].weight = schema::Difference(samples_[at].weight, samples_[at - 1].weight);
    }
    std::string message;
    std::string column(samples_.size() * protozero::max_varint_length, '\0');
    schema::ForEachSampleField([&](uint32_t field, auto member) {
      char* next = column.data();
      uint64_t all_bits = 0;
      for (const Sample& sample : samples_) {
        const uint64_t value = ToVarint(sample.*member);
        all_bits |= value;
        next += protozero::add_varint_to_buffer(next, value);
      }
      // The times say how many samples there are, so they stay even if all are zero.
      if (field == 1 || all_bits != 0)
        pbf_writer(message).add_bytes(field, column.data(), next - column.data());
    });
    samples_.clear();
    return message;
  }

 private:
  std::vector<Sample> samples_;
};

class Writer final : public RecordingWriter {
 public:
  Writer(ByteSink& out, uint32_t version, Cores cores)
      : out_(out), status_(out.Write(FileHeader(version))), packing_(cores) {}

  void OnInfo(const RunInfo& info) override { Put(Record::kInfo, info); }
  void OnString(StringId id, std::string_view text) override {
    Put(Record::kString, schema::Text{id, text});
  }
  void OnModule(const Module& module) override { Put(Record::kModule, module); }
  void OnLocation(const Location& location) override {
    Put(Record::kLocation, location, location.frames);
  }
  void OnStack(const Stack& stack) override { Put(Record::kStack, stack); }
  void OnThread(const Thread& thread) override { Put(Record::kThread, thread); }
  void OnIsolate(const Isolate& isolate) override { Put(Record::kIsolate, isolate); }
  void OnSample(const Sample& sample) override {
    has_been_given_data_ = true;
    Gather([&] {
      samples_.Add(sample);
      if (samples_.count() == kFullSamples) WriteGathered();
    });
  }
  void OnLoss(const Loss& loss) override { Put(Record::kLoss, loss); }
  void OnWake(const Wake& wake) override { Put(Record::kWake, wake); }
  void OnRelease(const Release& release) override { Put(Record::kRelease, release); }
  void OnIdleTime(const IdleTime& idle) override { Put(Record::kIdleTime, idle); }
  void OnIsolateRun(const IsolateRun& run) override { Put(Record::kIsolateRun, run); }
  void OnEvent(const Event& event) override {
    has_been_given_data_ = true;
    Event stored = event;
    stored.time_ns = schema::Difference(event.time_ns, event_time_ns_);
    Gather([&] {
      if (Encode(Record::kEvent, stored, event.arguments)) event_time_ns_ = event.time_ns;
      WriteIfFull();
    });
  }
  void OnTally(std::string_view name, uint64_t total) override {
    Put(Record::kTally, schema::Text{total, name});
  }
  void OnNote(std::string_view note) override { Put(Record::kNote, schema::Text{0, note}); }
  void OnForget() override {
    Gather([this] { AppendSamples(); });
    Put(Record::kForget, schema::Text{});
  }

  Status Flush() override {
    Gather([this] {
      WriteGathered();
      WritePacked(true);
    });
    return status_;
  }

  Status Finish() override {
    Gather([this] {
      WriteGathered();
      WriteChunk(ChunkKind::kEnd, "");
      WritePacked(true);
    });
    finished_ = true;
    return status_;
  }

  bool has_written_records() const override {
    return has_been_given_data_ ? has_written_data_ : has_written_records_;
  }
  bool is_finished() const override { return finished_; }

 private:
  // An exception may leave half a record behind, so nothing is written after one.
  template <typename Work>
  void Gather(Work work) {
    if (!status_.ok()) return;
    if (Status done = Attempt(work); !done.ok()) status_ = std::move(done);
  }

  template <typename Message, typename Child = Frame>
  void Put(Record record, const Message& message, std::span<const Child> children = {}) {
    Gather([&] {
      Encode(record, message, children);
      WriteIfFull();
    });
  }

  // Returns false for a record that is too large, and counts it.
  template <typename Message, typename Child>
  bool Encode(Record record, const Message& message, std::span<const Child> children) {
    message_.clear();
    pbf_writer out(message_);
    PutFields(out, message);
    for (const Child& child : children) {
      child_.clear();
      pbf_writer child_out(child_);
      PutFields(child_out, child);
      out.add_message(schema::kChildField, child_);
    }
    const bool fits = message_.size() <= kMaxRecordSize;
    if (fits) {
      Append(record, message_);
    } else {
      CountOversized();
    }
    return fits;
  }

  void CountOversized() {
    if (++oversized_ == 1) {
      OnNote("Names or events larger than " + FormatSize(kMaxRecordSize) +
             " were left out of the recording.");
    }
    OnTally("recording.oversized", oversized_);
  }

  void Append(Record record, const std::string& message) {
    pbf_writer(content_).add_message(static_cast<uint32_t>(record), message);
  }

  void AppendSamples() {
    if (samples_.count() != 0) Append(Record::kSamples, samples_.Take());
  }

  void WriteIfFull() {
    if (content_.size() >= kFullContent) WriteGathered();
  }

  void WriteGathered() {
    AppendSamples();
    if (!content_.empty()) WriteChunk(ChunkKind::kRecords, content_);
    content_.clear();
    event_time_ns_ = 0;
  }

  void WriteChunk(ChunkKind kind, std::string_view content) {
    if (!status_.ok()) return;
    if (finished_) {
      if (!content.empty()) status_ = Error{"cannot add to the recording: it is already finished"};
      return;
    }
    packing_.Add([kind, copy = std::string(content)] { return PackChunk(kind, copy); });
    WritePacked(false);
    if (!status_.ok() || kind != ChunkKind::kRecords) return;
    has_written_records_ = true;
    has_written_data_ = has_been_given_data_;
  }

  // With one core, none is ever left.
  void WritePacked(bool all) {
    while (status_.ok() && (all ? !packing_.empty() : packing_.is_full())) {
      const Result<std::string> chunk = packing_.Take();
      status_ = chunk.ok() ? out_.Write(*chunk) : Status(chunk.error());
    }
  }

  ByteSink& out_;
  Status status_;
  std::string content_;
  std::string message_;
  std::string child_;
  SampleColumns samples_;
  int64_t event_time_ns_ = 0;
  uint64_t oversized_ = 0;
  bool has_written_records_ = false;
  bool has_been_given_data_ = false;  // a sample or an event
  bool has_written_data_ = false;
  bool finished_ = false;
  Jobs<Result<std::string>> packing_;
};

}  // namespace

std::unique_ptr<RecordingWriter> RecordingWriter::Create(ByteSink& out, Unit unit, Cores cores) {
  return std::make_unique<Writer>(
      out, unit == Unit::kNanoseconds ? kVersionOfTime : kRecordingVersion, cores);
}

}  // namespace isoprof
