#include "backends/ebpf/kernel_types.h"

#include <bpf/btf.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "compat/file.h"

namespace isoprof {
namespace {

// The words that follow a type's own: some once, and some for each of its members.
struct Extent {
  uint8_t fixed = 0;
  uint8_t each = 0;
};
constexpr uint32_t kWordsOfType = sizeof(btf_type) / 4;
constexpr auto kExtents = [] {
  std::array<Extent, BTF_KIND_ENUM64 + 1> extents;
  extents[BTF_KIND_INT] = extents[BTF_KIND_VAR] = extents[BTF_KIND_DECL_TAG] = {1, 0};
  extents[BTF_KIND_ARRAY] = {3, 0};
  extents[BTF_KIND_ENUM] = extents[BTF_KIND_FUNC_PROTO] = {0, 2};
  extents[BTF_KIND_STRUCT] = extents[BTF_KIND_UNION] = {0, 3};
  extents[BTF_KIND_DATASEC] = extents[BTF_KIND_ENUM64] = {0, 3};
  return extents;
}();

// The kernel's BTF where it lies. libbpf would copy its megabytes twice.
class TypeIndex {
 public:
  // Nothing if it has a kind of type that is newer than this code.
  static std::optional<TypeIndex> Of(std::string_view bytes) {
    if (bytes.size() < sizeof(btf_header)) return std::nullopt;
    const auto& header = *reinterpret_cast<const btf_header*>(bytes.data());
    if (header.magic != BTF_MAGIC || header.version != BTF_VERSION) return std::nullopt;
    TypeIndex index;
    index.starts_.reserve(header.type_len / sizeof(btf_type) + 2);
    index.strings_ = bytes.data() + header.hdr_len + header.str_off;
    const auto* at =
        reinterpret_cast<const uint32_t*>(bytes.data() + header.hdr_len + header.type_off);
    for (const uint32_t* end = at + header.type_len / 4; at < end;) {
      const auto* type = reinterpret_cast<const btf_type*>(at);
      // libbpf's accessors would ignore the spare bits, if a newer kernel used them.
      const uint32_t kind = type->info >> 24 & 0x7f;
      if (kind >= kExtents.size()) return std::nullopt;
      index.starts_.push_back(at);
      at += kWordsOfType + kExtents[kind].fixed + kExtents[kind].each * (type->info & 0xffffff);
    }
    index.starts_.push_back(at);
    return index;
  }

  uint32_t end_id() const { return starts_.size() - 1; }
  const btf_type* Type(uint32_t id) const { return reinterpret_cast<const btf_type*>(starts_[id]); }
  std::span<const uint32_t> Words(uint32_t id) const { return {starts_[id], starts_[id + 1]}; }
  const char* Name(uint32_t offset) const { return strings_ + offset; }

 private:
  std::vector<const uint32_t*> starts_{nullptr};
  const char* strings_ = nullptr;
};

// The kernel's structures that have the name of one of the programs'.
std::vector<uint32_t> FindNamesakes(const TypeIndex& kernel, const btf* programs) {
  std::unordered_set<std::string_view> names;
  for (uint32_t id = 1; id < btf__type_cnt(programs); ++id) {
    const btf_type* type = btf__type_by_id(programs, id);
    const std::string_view name = btf__name_by_offset(programs, type->name_off);
    if (btf_is_struct(type) && !name.empty()) names.insert(name.substr(0, name.find("___")));
  }
  std::vector<uint32_t> ids;
  for (uint32_t id = 1; id < kernel.end_id(); ++id) {
    const btf_type* type = kernel.Type(id);
    if (btf_is_struct(type) && names.contains(kernel.Name(type->name_off))) ids.push_back(id);
  }
  return ids;
}

// BTF of those types, with all that they hold. No relocation follows a pointer, so all become
// pointers to void.
std::string Excerpt(const TypeIndex& kernel, std::vector<uint32_t> ids) {
  std::unordered_map<uint32_t, uint32_t> new_ids{{0, 0}};
  for (const uint32_t id : ids) new_ids.emplace(id, new_ids.size());
  const auto renumber = [&](uint32_t& id) {
    const auto [entry, is_new] = new_ids.emplace(id, new_ids.size());
    if (is_new) ids.push_back(id);
    id = entry->second;
  };
  std::string types, strings(1, '\0');
  const auto rename = [&](uint32_t& offset) {
    if (offset == 0) return;
    const char* name = kernel.Name(std::exchange(offset, strings.size()));
    strings.append(name).push_back('\0');
  };
  for (size_t i = 0; i < ids.size(); ++i) {
    std::vector<uint32_t> words(kernel.Words(ids[i]).begin(), kernel.Words(ids[i]).end());
    auto* type = reinterpret_cast<btf_type*>(words.data());
    rename(type->name_off);
    if (btf_is_ptr(type)) type->type = 0;
    if (btf_is_typedef(type) || btf_is_mod(type)) renumber(type->type);
    if (btf_is_array(type)) {
      renumber(btf_array(type)->type);
      renumber(btf_array(type)->index_type);
    }
    // A member starts with its name, and that of a structure goes on with its type.
    const size_t each = kExtents[btf_kind(type)].each;
    for (size_t at = kWordsOfType; each != 0 && at < words.size(); at += each) {
      rename(words[at]);
      if (btf_is_composite(type)) renumber(words[at + 1]);
    }
    types.append(reinterpret_cast<const char*>(words.data()), words.size() * 4);
  }
  const auto size = static_cast<uint32_t>(types.size());
  const btf_header header{.magic = BTF_MAGIC,
                          .version = BTF_VERSION,
                          .hdr_len = sizeof header,
                          .type_len = size,
                          .str_off = size,
                          .str_len = static_cast<uint32_t>(strings.size())};
  return std::string(reinterpret_cast<const char*>(&header), sizeof header) + types + strings;
}

std::string ExcerptOf(std::string_view bytes, const btf* programs) {
  const std::optional<TypeIndex> kernel = TypeIndex::Of(bytes);
  return kernel ? Excerpt(*kernel, FindNamesakes(*kernel, programs)) : std::string();
}

std::string ReadExcerpt(const btf* programs) {
  const Result<File> file = File::Open("/sys/kernel/btf/vmlinux");
  const Result<uint64_t> size = file.ok() ? file->Size() : Result<uint64_t>(file.error());
  if (!size.ok()) return {};
  const UniqueMap map(static_cast<int>(file->handle()), 0, *size, PROT_READ, MAP_PRIVATE);
  if (map.valid()) return ExcerptOf({map.data(), *size}, programs);
  // Before Linux 6.16 it can only be read.
  std::string bytes(*size, '\0');
  const Result<size_t> got = file->ReadAt(0, bytes);
  return got.ok() && *got == *size ? ExcerptOf(bytes, programs) : std::string();
}

}  // namespace

UniqueFd ExcerptKernelTypes(const btf* programs) {
  const std::string bytes = programs ? ReadExcerpt(programs) : std::string();
  // A write past `ulimit -f` would raise a signal.
  rlimit largest_file{};
  if (bytes.empty() || getrlimit(RLIMIT_FSIZE, &largest_file) != 0 ||
      largest_file.rlim_cur < bytes.size())
    return UniqueFd();
  UniqueFd file(memfd_create("kernel-types", MFD_CLOEXEC));
  const bool is_written =
      file.valid() && write(file.get(), bytes.data(), bytes.size()) == std::ssize(bytes);
  return is_written ? std::move(file) : UniqueFd();
}

}  // namespace isoprof
