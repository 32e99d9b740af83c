#include "export/shared/gzip_sink.h"

#define ZLIB_CONST
#include <zlib.h>

#include <string>
#include <utility>

namespace isoprof {
namespace {

constexpr size_t kPieceBytes = size_t{1} << 20;

struct Piece {
  std::string text;
  std::string deflated;
  uLong checksum = 0;
};

const Bytef* BytesOf(const std::string& text) {
  return reinterpret_cast<const Bytef*>(text.data());
}

// All but the last end on a whole byte, so that pieces can be joined to one stream.
Result<Piece> Deflate(Piece piece, bool is_last) {
  constexpr int kLevel = 2;
  constexpr int kWindowWithoutHeader = -15;
  constexpr int kMemoryLevel = 8;
  constexpr size_t kRoomOfFlush = 16;
  piece.deflated.resize(deflateBound(nullptr, static_cast<uLong>(piece.text.size())) +
                        kRoomOfFlush);
  z_stream stream{};
  const int code = deflateInit2(&stream, kLevel, Z_DEFLATED, kWindowWithoutHeader, kMemoryLevel,
                                Z_DEFAULT_STRATEGY);
  if (code != Z_OK) return Error{std::string("cannot compress the output: ") + zError(code)};
  stream.next_in = BytesOf(piece.text);
  stream.avail_in = static_cast<uInt>(piece.text.size());
  stream.next_out = reinterpret_cast<Bytef*>(piece.deflated.data());
  stream.avail_out = static_cast<uInt>(piece.deflated.size());
  deflate(&stream, is_last ? Z_FINISH : Z_SYNC_FLUSH);  // cannot fail, since it has room
  deflateEnd(&stream);
  piece.deflated.resize(stream.total_out);
  piece.checksum = crc32(0, BytesOf(piece.text), static_cast<uInt>(piece.text.size()));
  return piece;
}

class GzipSink final : public ByteSink {
 public:
  GzipSink(ByteSink& out, Cores cores) : out_(out), jobs_(cores) {}

  Status Start() { return out_.Write({"\x1f\x8b\x08\0\0\0\0\0\0\xff", 10}); }

  Status Write(std::string_view bytes) override {
    while (!bytes.empty()) {
      const std::string_view part = bytes.substr(0, kPieceBytes - open_.text.size());
      open_.text += part;
      bytes.remove_prefix(part.size());
      if (open_.text.size() == kPieceBytes) ISOPROF_TRY(ClosePiece(false));
    }
    return {};
  }

  Status Finish() {
    ISOPROF_TRY(ClosePiece(true));
    while (!jobs_.empty()) ISOPROF_TRY(WriteOldest());
    std::string end;
    for (const uint64_t word : {uint64_t{checksum_}, size_}) {
      for (int shift = 0; shift < 32; shift += 8) end += static_cast<char>(word >> shift);
    }
    return out_.Write(end);
  }

 private:
  Status ClosePiece(bool is_last) {
    jobs_.Add([piece = std::exchange(open_, {}), is_last]() mutable {
      return Deflate(std::move(piece), is_last);
    });
    return jobs_.is_full() ? WriteOldest() : Status();
  }

  // Its buffers serve for the next piece.
  Status WriteOldest() {
    ISOPROF_ASSIGN(open_, jobs_.Take());
    checksum_ = crc32_combine(checksum_, open_.checksum, static_cast<z_off_t>(open_.text.size()));
    size_ += open_.text.size();
    open_.text.clear();
    return out_.Write(open_.deflated);
  }

  ByteSink& out_;
  Piece open_;
  uLong checksum_ = 0;
  uint64_t size_ = 0;
  Jobs<Result<Piece>> jobs_;
};

}  // namespace

Status WithGzip(ByteSink& out, Cores cores, const std::function<Status(ByteSink&)>& write) {
  GzipSink gzip(out, cores);
  ISOPROF_TRY(gzip.Start());
  ISOPROF_TRY(write(gzip));
  return gzip.Finish();
}

}  // namespace isoprof
