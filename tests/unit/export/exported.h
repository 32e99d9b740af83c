// Exports a made-up recording to memory, and takes the bytes apart.
#pragma once

#include <gtest/gtest.h>
#include <zlib.h>

#include <protozero/pbf_reader.hpp>
#include <stdexcept>
#include <string>
#include <vector>

#include "export/export.h"

namespace isoprof {

struct Exported {
  std::string bytes;
  std::vector<std::string> warnings;
};

// Throws on an error, which fails the test.
inline Exported ExportOf(const RecordSource& source, Format format, ExportOptions options = {}) {
  const Result<Profile> profile = Profile::Load(source);
  if (!profile.ok()) throw std::runtime_error(profile.error().message);
  MemoryBytes out;
  const auto warnings = Export(*profile, format, out, options);
  if (!warnings.ok()) throw std::runtime_error(warnings.error().message);
  return {out.bytes(), *warnings};
}

inline std::string Gunzip(std::string packed, size_t most_bytes = size_t{4} << 20) {
  std::string unpacked(most_bytes, '\0');
  z_stream stream{.next_in = reinterpret_cast<Bytef*>(packed.data()),
                  .avail_in = static_cast<uInt>(packed.size()),
                  .next_out = reinterpret_cast<Bytef*>(unpacked.data()),
                  .avail_out = static_cast<uInt>(unpacked.size())};
  EXPECT_EQ(inflateInit2(&stream, 15 + 16), Z_OK);
  EXPECT_EQ(inflate(&stream, Z_FINISH), Z_STREAM_END);
  EXPECT_EQ(stream.avail_in, 0U);
  unpacked.resize(stream.total_out);
  inflateEnd(&stream);
  return unpacked;
}

// The messages or strings at a path of field numbers, as views into `bytes`.
inline std::vector<protozero::pbf_reader> Fields(const std::string& bytes,
                                                 const std::vector<uint32_t>& path) {
  std::vector<protozero::pbf_reader> found{protozero::pbf_reader(bytes)};
  for (const uint32_t number : path) {
    for (protozero::pbf_reader parent : std::exchange(found, {})) {
      while (parent.next(number)) found.push_back(parent.get_message());
    }
  }
  return found;
}

}  // namespace isoprof
