// Makes the bytes of files that no tool would write.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace isoprof {

// The values as they lie in memory, one after another. A string literal keeps its NUL.
template <typename... Values>
std::string BytesOf(const Values&... values) {
  return (std::string(reinterpret_cast<const char*>(&values), sizeof values) + ...);
}

inline std::string JitdumpHeader() {
  return BytesOf(0x4a695444, 1, 40, 62, 0, 7, uint64_t{0}, uint64_t{0});
}

inline std::string JitdumpRecord(uint32_t id, uint64_t time_ns, const std::string& body) {
  return BytesOf(id, static_cast<uint32_t>(16 + body.size()), time_ns) + body;
}

// A PDB's container, with the smallest blocks that it may have.
inline std::string MsfOf(const std::vector<std::string>& streams) {
  constexpr uint32_t kBlock = 512;
  std::string file(kBlock, '\0');
  const auto add = [&](const std::string& stream) {
    std::string blocks;
    for (size_t at = 0; at < stream.size(); at += kBlock) {
      blocks += BytesOf(static_cast<uint32_t>(file.size() / kBlock));
      file.append(stream, at, kBlock).resize((file.size() + kBlock - 1) / kBlock * kBlock);
    }
    return blocks;
  };
  std::string directory = BytesOf(static_cast<uint32_t>(streams.size()));
  for (const std::string& stream : streams)
    directory += BytesOf(static_cast<uint32_t>(stream.size()));
  for (const std::string& stream : streams) directory += add(stream);
  const std::string header = BytesOf("Microsoft C/C++ MSF 7.00\r\n\032DS\0\0", kBlock, 0, 0,
                                     static_cast<uint32_t>(directory.size()), 0) +
                             add(add(directory));
  return file.replace(0, header.size(), header);
}

}  // namespace isoprof
