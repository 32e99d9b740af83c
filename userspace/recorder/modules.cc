#include "recorder/modules.h"

#include <utility>

namespace isoprof {

std::shared_ptr<LoadedModule> Modules::Open(uint32_t pid, const Mapping& mapping,
                                            const std::shared_ptr<const FileView>& files) {
  if (mapping.path.empty()) return nullptr;
  const FileOpener opener = [files](const std::string& path) { return files->Open(path); };
  if (mapping.path == kVdsoPath) {
    return Find(mapping.path, mapping.path,
                [&] { return OpenBinaryImage(VdsoImage(), mapping.path, opener); });
  }
  if (const auto memory = files->SystemLibrary(mapping)) {
    return Find("system " + mapping.path, mapping.path,
                [&] { return OpenLoadedBinary(memory, mapping.path); });
  }
  Result<MappedFile> mapped = files->OpenMapped(pid, mapping);
  if (!mapped.ok()) {
    return Find("unread " + mapping.path, mapping.path,
                [&] { return Result<std::unique_ptr<Binary>>(mapped.error()); });
  }
  const bool is_new = !entries_.contains(mapped->identity);
  auto module = Find(mapped->identity, mapping.path,
                     [&] { return OpenBinary(std::move(mapped->file), mapping.path, opener); });
  if (is_new && module->binary) {
    // The binary has taken the first opening.
    const Result<MappedFile> again = files->OpenMapped(pid, mapping);
    if (again.ok()) OfferToRuntimes(*module, again->file, opener);
  }
  return module;
}

void Modules::OfferToRuntimes(LoadedModule& module, const File& file,
                              const FileOpener& opener) const {
  const Result<uint64_t> size = file.Size();
  for (const auto& runtime : runtimes_) {
    if (!module.runtime && size.ok() &&
        runtime->Claim({module.path, file, *size, opener}, module.binary))
      module.runtime = runtime.get();
  }
}

template <typename OpenFunction>
std::shared_ptr<LoadedModule> Modules::Find(const std::string& identity, const std::string& path,
                                            OpenFunction open) {
  if (!entries_.contains(identity)) {
    DropUnused();
    auto module = std::make_shared<LoadedModule>();
    module->path = path;
    if (auto binary = open(); binary.ok()) {
      module->binary = std::move(*binary);
    } else {
      module->trouble = binary.error().message;
    }
    entries_[identity].module = std::move(module);
  }
  Entry& entry = entries_[identity];
  entry.last_use = ++uses_;
  return entry.module;
}

// A build runs the same few programs again and again, so some are kept with no process left.
void Modules::DropUnused() {
  constexpr size_t kMaxUnused = 64;
  size_t unused = 0;
  auto oldest = entries_.end();
  for (auto entry = entries_.begin(); entry != entries_.end(); ++entry) {
    if (entry->second.module.use_count() > 1) continue;
    if (unused++ == 0 || entry->second.last_use < oldest->second.last_use) oldest = entry;
  }
  if (unused > kMaxUnused) entries_.erase(oldest);
}

CodeSite Modules::Site(const std::shared_ptr<LoadedModule>& module, uint64_t address) {
  if (address == FlatMap<CodeSite>::kNoKey) return {};
  if (const CodeSite* site = module->sites.Find(address)) return *site;
  CodeSite site = CodeSite::Of(nullptr, Arch::kUnknown);
  if (!module->binary) {
    tables_.Note("no names or unwind rules: " + module->trouble);
  } else if (std::optional<FrameRule> rule = module->binary->FindRule(address)) {
    site = CodeSite::Of(&module->rules.emplace_back(std::move(*rule)), module->binary->arch());
  }
  site.location = symbolizer_.AddNative(module, address);
  return module->sites[address] = site;
}

void Modules::ForgetSites() {
  for (auto& [identity, entry] : entries_) {
    entry.module->sites.Clear();
    entry.module->rules.clear();
  }
}

}  // namespace isoprof
