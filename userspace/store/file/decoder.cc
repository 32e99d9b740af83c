#include "store/file/decoder.h"

#include <array>
#include <protozero/pbf_reader.hpp>
#include <vector>

#include "store/file/schema.h"

namespace isoprof {
namespace {

using protozero::pbf_reader;
using protozero::pbf_wire_type;
using schema::Record;

// One field as it is on the wire. A field of an unexpected type is as good as unknown.
struct Field {
  uint32_t number = 0;
  pbf_wire_type type = pbf_wire_type::unknown;
  uint64_t varint = 0;
  double real = 0;
  std::string_view bytes;

  bool is_varint() const { return type == pbf_wire_type::varint; }
  bool is_real() const { return type == pbf_wire_type::fixed64; }
  bool is_bytes() const { return type == pbf_wire_type::length_delimited; }
};

template <typename Visit>
void ForEachWireField(std::string_view message, Visit visit) {
  for (pbf_reader in(message.data(), message.size()); in.next();) {
    Field field{in.tag(), in.wire_type()};
    if (field.is_varint()) {
      field.varint = in.get_uint64();
    } else if (field.is_real()) {
      field.real = in.get_double();
    } else if (field.is_bytes()) {
      const protozero::data_view view = in.get_view();
      field.bytes = {view.data(), view.size()};
    } else {
      in.skip();
    }
    visit(field);
  }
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
    if (field.is_real()) member = field.real;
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
      argument.value = field.real;
    } else if (field.number == schema::kArgumentText && field.is_bytes()) {
      argument.value = field.bytes;
    }
  });
  return argument;
}

class Decoder {
 public:
  explicit Decoder(RecordSink& sink) : sink_(sink) {}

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
    ForEachWireField(bytes, [&](const Field& field) {
      if (field.number == schema::kChildField && field.is_bytes()) {
        if constexpr (std::is_same_v<Message, Location>) {
          frames_.push_back(Parse<Frame>(field.bytes));
        } else if constexpr (std::is_same_v<Message, Event>) {
          arguments_.push_back(ParseArgument(field.bytes));
        }
      }
      schema::ForEachField(message, [&]<typename T>(uint32_t number, T& member) {
        if (number != field.number || Assign(field, member)) return;
        if (std::is_same_v<T, EventKind>) known_kind_ = false;
      });
    });
    return message;
  }

  void SendLocation(std::string_view bytes) {
    frames_.clear();
    auto location = Parse<Location>(bytes);
    location.frames = frames_;
    sink_.OnLocation(location);
  }

  void SendEvent(std::string_view bytes) {
    arguments_.clear();
    known_kind_ = true;
    auto event = Parse<Event>(bytes);
    event.time_ns = event_time_ns_ = schema::Sum(event_time_ns_, event.time_ns);
    event.arguments = arguments_;
    if (known_kind_) sink_.OnEvent(event);
  }

  void SendSamples(std::string_view bytes) {
    struct Column {
      const char* next = nullptr;  // null if the column is absent
      const char* end = nullptr;
    };
    std::array<Column, schema::kSampleColumns> columns;
    ForEachWireField(bytes, [&](const Field& field) {
      if (field.number > columns.size() || !field.is_bytes()) return;
      columns[field.number - 1] = {field.bytes.data(), field.bytes.data() + field.bytes.size()};
    });
    for (Sample previous; columns[0].next != columns[0].end;) {
      Sample sample;
      schema::ForEachField(sample, [&](uint32_t number, auto& member) {
        Column& column = columns[number - 1];
        if (column.next) FromVarint(protozero::decode_varint(&column.next, column.end), member);
      });
      sample.time_ns = schema::Sum(previous.time_ns, sample.time_ns);
      sample.weight = schema::Sum(previous.weight, sample.weight);
      sink_.OnSample(sample);
      previous = sample;
    }
  }

  RecordSink& sink_;
  std::vector<Frame> frames_;
  std::vector<Argument> arguments_;
  int64_t event_time_ns_ = 0;
  bool known_kind_ = true;
};

}  // namespace

bool DecodeRecords(std::string_view content, RecordSink& sink) {
  Decoder decoder(sink);
  try {
    ForEachWireField(content, [&](const Field& field) {
      if (field.is_bytes()) decoder.Send(static_cast<Record>(field.number), field.bytes);
    });
  } catch (const protozero::exception&) {
    return false;
  }
  return true;
}

}  // namespace isoprof
