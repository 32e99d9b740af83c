#include "recorder/modules.h"

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "compat/clock.h"
#include "runtimes/code_logs/code_log.h"
#include "runtimes/mix_words.h"
#include "symbols/open/open_binary.h"

namespace isoprof {
namespace {

// A build runs the same few programs again and again, so some stay open with no process left.
constexpr size_t kMaxUnused = 64;
constexpr uint64_t kMaxUnusedBytes = uint64_t{256} << 20;

FileOpener OpenerOf(const std::shared_ptr<const FileView>& files) {
  return [files](const std::string& path) { return files->Open(path); };
}

Result<OpenedBinary> WithoutFile(Result<std::unique_ptr<Binary>> binary) {
  if (!binary.ok()) return binary.error();
  return OpenedBinary{std::move(*binary)};
}

// The file is opened some time after it was mapped, and `cp` can have put other bytes in it since.
Status CheckHoldsWhatWasMapped(const MappedFile& file, const MappingOfProcess& mapped,
                               const FileView& files) {
  // A file's times lag by up to a tick of the scheduler. One in the future is another clock's.
  constexpr int64_t kTick = 10 * kMillisecond;
  const int64_t latest_ns = MonotonicNow() + kTick;
  const auto is_since = [&](int64_t time_ns, int64_t from_ns) {
    return time_ns > from_ns && time_ns < latest_ns;
  };
  if (is_since(file.written_ns, mapped.mapping.time_ns))
    return Error{Printable(mapped.mapping.path) +
                 " was overwritten or touched before it could be read"};
  // Deleting a file counts as a change too. Such a file was reached through the mapping itself.
  if (file.is_deleted || !is_since(file.changed_ns, mapped.earliest_ns - kTick) ||
      files.IsStillMapped(mapped.pid, mapped.mapping))
    return {};
  return Error{Printable(mapped.mapping.path) +
               " changed at about the time of its brief use, so it may hold other code by now"};
}

uint64_t HashOfFile(const Mapping& mapping) {
  return MixWords(
      {std::hash<std::string>()(mapping.path), mapping.inode, mapping.inode_generation});
}

}  // namespace

std::shared_ptr<LoadedModule> Modules::Open(const MappingOfProcess& mapped,
                                            const std::shared_ptr<const FileView>& files) {
  constexpr size_t kMostPlain = 20'000;
  std::shared_ptr<LoadedModule> module = OpenIn(mapped, files);
  if (module->runtime() || IsJitdumpPath(mapped.mapping.path)) return module;
  const uint64_t hash = HashOfFile(mapped.mapping);
  std::unique_lock lock(mutex_);
  if (!module->has_trouble()) {
    if (plain_.size() >= kMostPlain) plain_.clear();
    plain_[hash] = files;
    return module;
  }
  // The view of a process that has gone is only a guess, and a bad one if it had just entered a
  // container. The generation tells its file from any other.
  const auto known = plain_.find(hash);
  const auto other = known == plain_.end() ? nullptr : known->second.lock();
  lock.unlock();
  return other && other != files && mapped.mapping.inode_generation != 0 ? OpenIn(mapped, other)
                                                                         : module;
}

bool Modules::IsPlain(const Mapping& mapping, const std::shared_ptr<const FileView>& in) {
  const uint64_t hash = HashOfFile(mapping);
  const std::lock_guard lock(mutex_);
  const auto known = plain_.find(hash);
  return known != plain_.end() &&
         (!in || !(known->second.owner_before(in) || in.owner_before(known->second)));
}

void Modules::CloseIdle() {
  constexpr int64_t kIdleFile = 20 * kSecond, kIdleNames = 180 * kSecond;
  const int64_t now_ns = MonotonicNow();
  std::unique_lock lock(mutex_);
  const std::vector<std::shared_ptr<LoadedModule>> all = open_;
  // The two lists hold each. Those that leave are closed once the lock is free.
  std::erase_if(open_, [&](const std::shared_ptr<LoadedModule>& module) {
    return module.use_count() == 2 && module->last_use_ns() < now_ns - kIdleFile;
  });
  lock.unlock();
  for (const auto& module : all) module->DropNamesOlderThan(now_ns - kIdleNames);
}

std::shared_ptr<LoadedModule> Modules::OpenIn(const MappingOfProcess& mapped,
                                              const std::shared_ptr<const FileView>& files) {
  const std::string& path = mapped.mapping.path;
  if (path == kVdsoPath) {
    const Reader read = [files] {
      return WithoutFile(OpenBinaryImage(VdsoImage(), kVdsoPath, OpenerOf(files)));
    };
    return Find(path, path, read, read);
  }
  if (const auto memory = files->SystemLibrary(mapped.mapping)) {
    const Reader read = [memory, path] { return WithoutFile(OpenLoadedBinary(memory, path)); };
    return Find("system " + path, path, read, read);
  }
  Result<MappedFile> file = files->OpenMapped(mapped.pid, mapped.mapping);
  if (file.ok()) {
    if (const Status holds = CheckHoldsWhatWasMapped(*file, mapped, *files); !holds.ok())
      file = holds.error();
  }
  if (!file.ok())
    return Find(
        "unread " + file.error().message, path, [&] { return file.error(); }, nullptr);
  const std::string identity = file->identity;
  const auto read_again = [this, mapped, files, identity]() -> Result<OpenedBinary> {
    ISOPROF_ASSIGN(MappedFile again, files->OpenMapped(mapped.pid, mapped.mapping));
    if (again.identity != identity)
      return Error{Printable(mapped.mapping.path) +
                   " was overwritten or touched while it was in use"};
    return Parse(std::move(again), mapped.mapping.path, files);
  };
  return Find(
      identity, path, [&] { return Parse(std::move(*file), path, files); }, read_again,
      [mapped, files] { return files->IsStillMapped(mapped.pid, mapped.mapping); });
}

Result<OpenedBinary> Modules::Parse(MappedFile mapped, const std::string& path,
                                    const std::shared_ptr<const FileView>& files) const {
  const auto file = std::make_shared<const File>(std::move(mapped.file));
  const FileOpener opener = OpenerOf(files);
  OpenedBinary opened{.is_unchanged = [files, file, identity = std::move(mapped.identity)] {
    return files->IsUnchanged(*file, identity);
  }};
  ISOPROF_ASSIGN(opened.binary, system_->Parse(file, path, opener));
  if (const Result<uint64_t> size = file->Size(); size.ok()) opened.size = *size;
  for (const auto& runtime : runtimes_) {
    if (!opened.runtime && runtime->Claim({path, *file, opened.size, opener}, opened.binary))
      opened.runtime = runtime.get();
  }
  if (opened.runtime)
    opened.facts = opened.runtime->Learn({path, *file, opened.size, opener}, *opened.binary);
  if (!opened.is_unchanged())
    return Error{Printable(path) + " was overwritten or touched while it was read"};
  return opened;
}

std::shared_ptr<LoadedModule> Modules::Find(const std::string& identity, const std::string& path,
                                            const Reader& read, Reader read_again,
                                            std::function<bool()> is_still_mapped) {
  const auto opener = [modules = weak_from_this(), read_again = std::move(read_again)](
                          LoadedModule& module) -> Result<OpenedBinary> {
    const std::shared_ptr<Modules> self = modules.lock();
    if (!self) return Error{"the recording has ended"};
    Result<OpenedBinary> opened = read_again();
    if (opened.ok()) self->CountAsOpen(module.shared_from_this());
    return opened;
  };
  std::unique_lock lock(mutex_);
  std::shared_ptr<LoadedModule> module = by_identity_[identity].lock();
  lock.unlock();
  // One that has failed since it was opened gets another chance.
  const bool is_new = !module || (module->has_trouble() && module->size() != 0);
  if (is_new) module = std::make_shared<LoadedModule>(path, read());
  module->AddOpener({opener, std::move(is_still_mapped)});
  if (!is_new) return module;
  if (!module->has_trouble()) CountAsOpen(module);
  lock.lock();
  by_identity_[identity] = module;
  if (by_identity_.size() > sweep_at_) {
    std::erase_if(by_identity_, [](const auto& entry) { return entry.second.expired(); });
    sweep_at_ = 2 * by_identity_.size() + kMaxUnused;
  }
  return module;
}

void Modules::CountAsOpen(std::shared_ptr<LoadedModule> module) {
  std::unique_lock lock(mutex_);
  size_t unused = 0;
  uint64_t unused_bytes = 0;
  auto least_needed = open_.end();
  std::pair<bool, int64_t> least_need;
  for (auto other = open_.begin(); other != open_.end(); ++other) {
    if (*other == module) return;
    const bool is_used = other->use_count() > 1 && !(*other)->has_trouble();
    unused += !is_used;
    unused_bytes += is_used ? 0 : (*other)->size();
    const std::pair need(is_used, (*other)->last_use_ns());
    if (least_needed != open_.end() && need >= least_need) continue;
    least_needed = other;
    least_need = need;
  }
  if (open_.size() < max_open_ && unused < kMaxUnused && unused_bytes <= kMaxUnusedBytes) {
    open_.push_back(std::move(module));
    return;
  }
  least_needed->swap(module);
  lock.unlock();
  module->Close();
}

}  // namespace isoprof
