#include "export/shared/gzip_sink.h"

#define ZLIB_CONST
#include <zlib.h>

#include <string>

namespace isoprof {
namespace {

class GzipSink final : public ByteSink {
 public:
  explicit GzipSink(ByteSink& out) : out_(out) {}
  GzipSink(const GzipSink&) = delete;
  GzipSink& operator=(const GzipSink&) = delete;
  ~GzipSink() override { deflateEnd(&stream_); }

  Status Start() {
    constexpr int kLevel = 3;  // the last of zlib's fast levels
    constexpr int kWindowWithGzipHeader = 15 + 16;
    constexpr int kMemoryLevel = 8;
    const int code = deflateInit2(&stream_, kLevel, Z_DEFLATED, kWindowWithGzipHeader, kMemoryLevel,
                                  Z_DEFAULT_STRATEGY);
    if (code != Z_OK) return Error{std::string("cannot compress the output: ") + zError(code)};
    return {};
  }

  Status Write(std::string_view bytes) override {
    for (size_t at = 0; at < bytes.size(); at += buffer_.size()) {
      ISOPROF_TRY(Deflate(bytes.substr(at, buffer_.size()), Z_NO_FLUSH));
    }
    return {};
  }

  Status Finish() { return Deflate({}, Z_FINISH); }

 private:
  Status Deflate(std::string_view bytes, int flush) {
    stream_.next_in = reinterpret_cast<const Bytef*>(bytes.data());
    stream_.avail_in = static_cast<uInt>(bytes.size());
    do {
      stream_.next_out = reinterpret_cast<Bytef*>(buffer_.data());
      stream_.avail_out = static_cast<uInt>(buffer_.size());
      deflate(&stream_, flush);  // cannot fail on a started stream that has room
      const size_t made = buffer_.size() - stream_.avail_out;
      if (made != 0) ISOPROF_TRY(out_.Write({buffer_.data(), made}));
    } while (stream_.avail_out == 0);
    return {};
  }

  ByteSink& out_;
  z_stream stream_{};
  std::string buffer_ = std::string(size_t{256} << 10, '\0');
};

}  // namespace

Status WithGzip(ByteSink& out, const std::function<Status(ByteSink&)>& write) {
  GzipSink gzip(out);
  ISOPROF_TRY(gzip.Start());
  ISOPROF_TRY(write(gzip));
  return gzip.Finish();
}

}  // namespace isoprof
