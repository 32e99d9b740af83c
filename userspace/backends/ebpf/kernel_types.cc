#include "backends/ebpf/kernel_types.h"

#include <bpf/btf.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <unistd.h>

#include <memory>
#include <span>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

namespace isoprof {
namespace {

using Btf = std::unique_ptr<btf, decltype(&btf__free)>;

// Calls `visit` with each id in `type` of another type that is a part of it.
template <typename Visit>
void ForEachPart(btf_type* type, Visit visit) {
  if (btf_is_composite(type)) {
    for (btf_member& member : std::span(btf_members(type), btf_vlen(type))) visit(member.type);
  } else if (btf_is_array(type)) {
    visit(btf_array(type)->type);
    visit(btf_array(type)->index_type);
  } else if (btf_is_typedef(type) || btf_is_mod(type)) {
    visit(type->type);
  }
}

btf_type* TypeIn(const btf* types, uint32_t id) {
  return const_cast<btf_type*>(btf__type_by_id(types, id));
}

std::string_view NameOfStruct(const btf* types, uint32_t id) {
  const btf_type* type = btf__type_by_id(types, id);
  return btf_is_struct(type) ? btf__name_by_offset(types, type->name_off) : "";
}

// The kernel's structures that have the name of one of the programs'.
std::vector<uint32_t> FindNamesakes(const btf* kernel, const btf* programs) {
  std::unordered_set<std::string_view> names;
  for (uint32_t id = 1; id < btf__type_cnt(programs); ++id) {
    const std::string_view name = NameOfStruct(programs, id);
    names.insert(name.substr(0, name.find("___")));
  }
  std::vector<uint32_t> ids;
  for (uint32_t id = 1, count = btf__type_cnt(kernel); id < count; ++id) {
    const std::string_view name = NameOfStruct(kernel, id);
    if (!name.empty() && names.contains(name)) ids.push_back(id);
  }
  return ids;
}

// Copies those types with all their parts. A relocation never follows a pointer, so all become
// pointers to void.
bool CopyTypes(const btf* from, std::vector<uint32_t> ids, btf* to) {
  std::unordered_map<uint32_t, uint32_t> new_ids{{0, 0}};
  for (const uint32_t id : ids) new_ids.emplace(id, new_ids.size());
  for (size_t i = 0; i < ids.size(); ++i) {
    const int id = btf__add_type(to, from, TypeIn(from, ids[i]));
    if (id < 0) return false;
    btf_type* copy = TypeIn(to, id);
    if (btf_is_ptr(copy)) copy->type = 0;
    ForEachPart(copy, [&](uint32_t& part) {
      const auto [entry, is_new] = new_ids.emplace(part, new_ids.size());
      if (is_new) ids.push_back(part);
      part = entry->second;
    });
  }
  return true;
}

}  // namespace

UniqueFd ExcerptKernelTypes(const btf* programs) {
  const Btf kernel(btf__load_vmlinux_btf(), btf__free);
  const Btf excerpt(btf__new_empty(), btf__free);
  if (!programs || !kernel || !excerpt ||
      !CopyTypes(kernel.get(), FindNamesakes(kernel.get(), programs), excerpt.get()))
    return UniqueFd();
  uint32_t size = 0;
  const void* bytes = btf__raw_data(excerpt.get(), &size);
  // A write past `ulimit -f` would raise a signal.
  rlimit largest_file{};
  if (!bytes || getrlimit(RLIMIT_FSIZE, &largest_file) != 0 || largest_file.rlim_cur < size)
    return UniqueFd();
  UniqueFd file(memfd_create("kernel-types", MFD_CLOEXEC));
  return file.valid() && write(file.get(), bytes, size) == size ? std::move(file) : UniqueFd();
}

}  // namespace isoprof
