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

// For the five bytes of x86-64's "push rbx; call rdi; pop rbx; ret".
inline std::string JitdumpUnwindRecord() {
  const std::string common = BytesOf(20, 0, "\x01zR", "\x01\x78\x10\x01\x1b\x0c\x07\x08\x90\x01\0");
  const std::string function = BytesOf(24, 28, 0, 5, "\0\x41\x0e\x10\x83\x02\x43\x0e\x08\xc3\0");
  const std::string table = common + function + BytesOf(0);
  return JitdumpRecord(4, 1, BytesOf(table.size(), uint64_t{0}, uint64_t{0}) + table);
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
