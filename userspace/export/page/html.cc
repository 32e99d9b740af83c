#include "export/page/html.h"

#include <functional>
#include <string>
#include <string_view>

#include "export/page/html_data.h"
#include "export/shared/gzip_sink.h"

namespace isoprof {
namespace {

// Not a string literal, whose length MSVC limits.
constexpr char kPageBytes[] = {
#include "page.inc"
};
constexpr std::string_view kPage(kPageBytes, sizeof kPageBytes);
constexpr std::string_view kDataPlace = "@DATA@";

class Base64Sink final : public ByteSink {
 public:
  explicit Base64Sink(ByteSink& out) : out_(out) {}

  Status Write(std::string_view bytes) override {
    std::string text;
    for (const char byte : bytes) {
      bits_ = bits_ << 8 | static_cast<unsigned char>(byte);
      for (count_ += 8; count_ >= 6;) text += Digit(bits_ >> (count_ -= 6));
    }
    return out_.Write(text);
  }

  // Browsers need no padding.
  Status Finish() {
    return count_ == 0 ? Status{} : out_.Write(std::string(1, Digit(bits_ << (6 - count_))));
  }

 private:
  static char Digit(uint32_t bits) {
    return "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789+/"[bits & 63];
  }

  ByteSink& out_;
  uint32_t bits_ = 0;
  int count_ = 0;  // of the low bits that are not yet written
};

Status WritePacked(ByteSink& out, Cores cores, const std::function<Status(ByteSink&)>& write) {
  Base64Sink base64(out);
  ISOPROF_TRY(WithGzip(base64, cores, write));
  return base64.Finish();
}

// No name stands in the page as text, so none can end the attribute that holds the data.
Status WritePageWith(PageData& data, Cores cores, ByteSink& out) {
  const std::function<Status(ByteSink&)> parts[] = {
      [&](ByteSink& sink) { return data.WriteNumbers(sink); },
      [&](ByteSink& sink) { return data.timeline().WriteNumbers(sink); },
      [&](ByteSink& sink) { return data.timeline().WriteArguments(sink); },
      [&](ByteSink& sink) { return data.WriteTables(sink); }};
  std::string_view rest = kPage;
  for (const auto& part : parts) {
    const size_t place = rest.find(kDataPlace);
    ISOPROF_TRY(out.Write(rest.substr(0, place)));
    ISOPROF_TRY(WritePacked(out, cores, part));
    rest.remove_prefix(place + kDataPlace.size());
  }
  return out.Write(rest);
}

}  // namespace

Status WritePage(const Profile& profile, ByteSink& out) {
  PageData data(profile);
  return WritePageWith(data, profile.cores(), out);
}

Status WriteDiffPage(const Profile& before, const Profile& after, const Comparison& comparison,
                     ByteSink& out) {
  PageData data(before, after, comparison);
  return WritePageWith(data, after.cores(), out);
}

}  // namespace isoprof
