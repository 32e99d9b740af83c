#include "store/file/decoder.h"

#include <algorithm>
#include <array>
#include <bit>
#include <protozero/types.hpp>
#include <protozero/varint.hpp>
#include <span>
#include <vector>

#include "compat/compiler.h"
#include "store/file/schema.h"

namespace isoprof {
namespace {

using protozero::pbf_wire_type;
using schema::Record;

// One field as it is on the wire. A field of an unexpected type is as good as unknown.
struct Field {
  uint64_t number = 0;  // 0 after the last
  pbf_wire_type type = pbf_wire_type::unknown;
  uint64_t varint = 0;
  std::string_view bytes;  // also those of a number of a fixed size

  bool is_varint() const { return type == pbf_wire_type::varint; }
  bool is_real() const { return type == pbf_wire_type::fixed64; }
  bool is_bytes() const { return type == pbf_wire_type::length_delimited; }
  double real() const {
    uint64_t bits = 0;
    for (size_t i = 8; i-- > 0;) bits = bits << 8 | static_cast<uint8_t>(bytes[i]);
    return std::bit_cast<double>(bits);
  }
};

// Throws a protozero::exception if the message is damaged.
inline void TakeField(const char*& next, const char* end, Field& field) {
  field.number = 0;
  if (next == end) return;
  const uint64_t key = protozero::decode_varint(&next, end);
  field.number = key >> 3;
  field.type = static_cast<pbf_wire_type>(key & 7);
  if (field.number == 0) throw protozero::invalid_tag_exception();
  if (field.is_varint()) {
    field.varint = protozero::decode_varint(&next, end);
    return;
  }
  if (!field.is_bytes() && !field.is_real() && field.type != pbf_wire_type::fixed32)
    throw protozero::unknown_pbf_wire_type_exception();
  const uint64_t size = field.is_bytes()  ? protozero::decode_varint(&next, end)
                        : field.is_real() ? 8
                                          : 4;
  if (size > static_cast<size_t>(end - next)) throw protozero::end_of_buffer_exception();
  field.bytes = {next, static_cast<size_t>(size)};
  next += size;
}

template <typename Visit>
void ForEachWireField(std::string_view message, Visit visit) {
  const char *next = message.data(), *end = next + message.size();
  Field field;
  for (TakeField(next, end, field); field.number != 0; TakeField(next, end, field)) visit(field);
}

// Returns false, and leaves the member as it was, for a value that this version does not know.
template <typename T>
bool FromVarint(uint64_t varint, T& member) {
  if constexpr (std::is_same_v<T, int64_t>) {
    member = protozero::decode_zigzag64(varint);
    return true;
  } else {
    if constexpr (std::is_enum_v<T>) {
      if (varint > static_cast<uint64_t>(schema::Last(T{}))) return false;
    }
    member = static_cast<T>(varint);
    return true;
  }
}

template <typename T>
bool Assign(const Field& field, T& member) {
  if constexpr (std::is_same_v<T, double>) {
    if (field.is_real()) member = field.real();
  } else if constexpr (std::is_convertible_v<T, std::string_view>) {
    if (field.is_bytes()) member = field.bytes;
  } else if (field.is_varint()) {
    return FromVarint(field.varint, member);
  }
  return true;
}

Argument ParseArgument(std::string_view bytes) {
  Argument argument;
  ForEachWireField(bytes, [&](const Field& field) {
    if (field.number == schema::kArgumentKey) {
      Assign(field, argument.key);
    } else if (field.number == schema::kArgumentInteger && field.is_varint()) {
      argument.value = protozero::decode_zigzag64(field.varint);
    } else if (field.number == schema::kArgumentDouble && field.is_real()) {
      argument.value = field.real();
    } else if (field.number == schema::kArgumentText && field.is_bytes()) {
      argument.value = field.bytes;
    }
  });
  return argument;
}

class Decoder {
 public:
  explicit Decoder(RecordSink& sink) : sink_(sink), wants_(sink.wants()) {}

  bool IsWanted(Record record) const {
    if (record == Record::kEvent) return wants_.events;
    if (record == Record::kSamples) return wants_.samples;
    return wants_.definitions || record < Record::kString || record > Record::kIsolate;
  }

  void Send(Record record, std::string_view bytes) {
    switch (record) {
      case Record::kInfo:
        return sink_.OnInfo(Parse<RunInfo>(bytes));
      case Record::kString: {
        const auto string = Parse<schema::Text>(bytes);
        return sink_.OnString(static_cast<StringId>(string.number), string.text);
      }
      case Record::kModule:
        return sink_.OnModule(Parse<Module>(bytes));
      case Record::kLocation:
        return SendLocation(bytes);
      case Record::kStack:
        return sink_.OnStack(Parse<Stack>(bytes));
      case Record::kThread:
        return sink_.OnThread(Parse<Thread>(bytes));
      case Record::kIsolate:
        return sink_.OnIsolate(Parse<Isolate>(bytes));
      case Record::kSamples:
        return SendSamples(bytes);
      case Record::kLoss:
        return sink_.OnLoss(Parse<Loss>(bytes));
      case Record::kWake:
        return sink_.OnWake(Parse<Wake>(bytes));
      case Record::kRelease:
        return sink_.OnRelease(Parse<Release>(bytes));
      case Record::kIdleTime:
        return sink_.OnIdleTime(Parse<IdleTime>(bytes));
      case Record::kIsolateRun:
        return sink_.OnIsolateRun(Parse<IsolateRun>(bytes));
      case Record::kEvent:
        return SendEvent(bytes);
      case Record::kTally: {
        const auto tally = Parse<schema::Text>(bytes);
        return sink_.OnTally(tally.text, tally.number);
      }
      case Record::kNote:
        return sink_.OnNote(Parse<schema::Text>(bytes).text);
      case Record::kForget:
        return sink_.OnForget();
    }
  }

 private:
  template <typename Message>
  Message Parse(std::string_view bytes) {
    Message message;
    // An absent field is zero on the wire, whatever the struct's own default is.
    schema::ForEachField(message, []<typename T>(uint32_t, T& member) { member = T{}; });
    const char *next = bytes.data(), *end = next + bytes.size();
    Field field;
    // Fields are written in the order of their numbers, so one turn mostly takes all.
    for (TakeField(next, end, field); field.number != 0;) {
      const char* const before = next;
      schema::ForEachField(message, [&]<typename T>(uint32_t number, T& member) {
        if (number != field.number) return;
        if (!Assign(field, member) && std::is_same_v<T, EventKind>) known_kind_ = false;
        TakeField(next, end, field);
      });
      if (field.number == schema::kChildField && field.is_bytes()) {
        if constexpr (std::is_same_v<Message, Location>) {
          frames_.push_back(Parse<Frame>(field.bytes));
        } else if constexpr (std::is_same_v<Message, Event>) {
          arguments_.push_back(ParseArgument(field.bytes));
        }
      } else if (next != before) {
        continue;
      }
      TakeField(next, end, field);
    }
    return message;
  }

  void SendLocation(std::string_view bytes) {
    frames_.clear();
    auto location = Parse<Location>(bytes);
    location.frames = frames_;
    sink_.OnLocation(location);
  }

  ISOPROF_FLATTEN void SendEvent(std::string_view bytes) {
    arguments_.clear();
    known_kind_ = true;
    auto event = Parse<Event>(bytes);
    event.time_ns = event_time_ns_ = schema::Sum(event_time_ns_, event.time_ns);
    event.arguments = arguments_;
    if (known_kind_) sink_.OnEvent(event);
  }

  ISOPROF_FLATTEN void SendSamples(std::string_view bytes) {
    struct Column {
      const char* next = nullptr;  // null if the column is absent
      const char* end = nullptr;
    };
    std::array<Column, schema::kSampleColumns> columns;
    ForEachWireField(bytes, [&](const Field& field) {
      if (field.number > columns.size() || !field.is_bytes()) return;
      columns[field.number - 1] = {field.bytes.data(), field.bytes.data() + field.bytes.size()};
    });
    // A few at a time, column by column, so that an absent column costs nothing.
    std::array<Sample, 128> samples;
    int64_t time_ns = 0, weight = 0;
    while (columns[0].next != columns[0].end) {
      size_t count = samples.size();
      schema::ForEachSampleField([&](uint32_t number, auto member) {
        auto [next, end] = columns[number - 1];
        if (!next) return;
        size_t at = 0;
        for (; at < count && (number != 1 || next != end); ++at) {
          if (!FromVarint(protozero::decode_varint(&next, end), samples[at].*member))
            samples[at].*member = {};
        }
        count = at;
        columns[number - 1].next = next;
      });
      for (Sample& sample : std::span(samples).first(count)) {
        sample.time_ns = time_ns = schema::Sum(time_ns, sample.time_ns);
        sample.weight = weight = schema::Sum(weight, columns[1].next ? sample.weight : 0);
      }
      for (const Sample& sample : std::span(samples).first(count)) sink_.OnSample(sample);
    }
  }

  RecordSink& sink_;
  const Wants wants_;
  std::vector<Frame> frames_;
  std::vector<Argument> arguments_;
  int64_t event_time_ns_ = 0;
  bool known_kind_ = true;
};

}  // namespace

std::optional<size_t> DecodeRecords(std::string_view content, RecordSink& sink) {
  Decoder decoder(sink);
  size_t end = content.size();
  try {
    ForEachWireField(content, [&](const Field& field) {
      const auto record = static_cast<Record>(std::min<uint64_t>(field.number, UINT32_MAX));
      if (!field.is_bytes() || !decoder.IsWanted(record)) return;
      end = static_cast<size_t>(field.bytes.data() + field.bytes.size() - content.data());
      decoder.Send(record, field.bytes);
      end = content.size();
    });
  } catch (const protozero::exception&) {
    return end;
  }
  return std::nullopt;
}

}  // namespace isoprof
