#include "symbols/pe/msf_file.h"

namespace isoprof {

std::optional<MsfFile> MsfFile::Open(const BinaryBytes& bytes) {
  constexpr uint32_t kSmallestBlock = 512;
  constexpr uint32_t kMaxStreams = 0xffff;  // that number itself means "none"
  const std::string header = bytes.Read(0, kSmallestBlock);
  const auto block_size = LoadAt<uint32_t>(header, 32);
  if (!header.starts_with("Microsoft C/C++ MSF 7.00\r\n\032DS") || block_size < kSmallestBlock)
    return std::nullopt;
  MsfFile file(bytes, block_size);
  const auto directory_size = LoadAt<uint32_t>(header, 44);
  file.directory_ =
      file.Gather(file.Gather(BytesAt(header, 52, header.size()), file.ListSize(directory_size)),
                  directory_size);

  const uint64_t count = LoadAt<uint32_t>(file.directory_, 0);
  uint64_t blocks = 4 + 4 * count;
  if (blocks > file.directory_.size()) return std::nullopt;
  for (uint64_t i = 0; i < count && i < kMaxStreams; ++i) {
    const auto size = LoadAt<uint32_t>(file.directory_, 4 + 4 * i);
    file.streams_.push_back({size == UINT32_MAX ? 0 : size, blocks});
    blocks += file.ListSize(file.streams_.back().size);
  }
  return file;
}

std::string MsfFile::ReadStream(uint32_t index) const {
  if (index >= streams_.size()) return {};
  const Stream& stream = streams_[index];
  return Gather(BytesAt(directory_, stream.blocks, ListSize(stream.size)), stream.size);
}

std::string MsfFile::Gather(std::string_view blocks, uint64_t size) const {
  if (size > size_limit() || blocks.size() < ListSize(size)) return {};
  std::string stream;
  for (size_t at = 0; stream.size() < size; at += 4) {
    const uint64_t wanted = std::min(block_size_, size - stream.size());
    const std::string block = bytes_.Read(LoadAt<uint32_t>(blocks, at) * block_size_, wanted);
    if (block.size() != wanted) return {};
    stream += block;
  }
  return stream;
}

}  // namespace isoprof
