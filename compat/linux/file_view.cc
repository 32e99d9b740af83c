#include <dirent.h>
#include <fcntl.h>
#include <linux/capability.h>
#include <linux/fs.h>
#include <linux/magic.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <sys/vfs.h>

#include <algorithm>
#include <cerrno>
#include <map>
#include <mutex>

#include "base/text.h"
#include "base/units.h"
#include "compat/clock.h"
#include "compat/linux/capabilities.h"
#include "compat/linux/map_files.h"
#include "compat/linux/open_in_root.h"
#include "compat/linux/proc.h"
#include "compat/linux/process_memory.h"
#include "compat/posix/owners.h"
#include "compat/process.h"
#include "compat/user.h"

namespace isoprof {
namespace {

std::string Identity(const struct stat& status) {
  return std::to_string(status.st_dev) + ":" + std::to_string(status.st_ino);
}

// Opening a device can have effects, so a path is first pinned with O_PATH and looked at.
Result<File> Reopen(const UniqueFd& pinned, const std::string& path) {
  struct stat status {};
  if (!pinned.valid() || fstat(pinned.get(), &status) != 0) {
    const int code = errno;
    return SystemError("cannot open " + Printable(path), code);
  }
  if (S_ISLNK(status.st_mode)) return Error{Printable(path) + " is a link"};
  if (!S_ISREG(status.st_mode)) return Error{Printable(path) + " is not a regular file"};
  const std::string link = "/proc/thread-self/fd/" + std::to_string(pinned.get());
  const int fd = open(link.c_str(), O_RDONLY | O_CLOEXEC | O_NONBLOCK);
  const int code = errno;
  if (fd < 0) return SystemError("cannot open " + Printable(path), code);
  return File(fd, path);
}

// A copy can keep the size and time of the file that it overwrites. The first page, with the
// headers and the build id, tells them apart.
std::string IdentityOfBytes(const File& file, const struct stat& status) {
  char start[4096];
  const Result<size_t> count = file.ReadAt(0, start);
  return Identity(status) + ":" + std::to_string(status.st_size) + ":" +
         std::to_string(status.st_mtim.tv_sec) + "." + std::to_string(status.st_mtim.tv_nsec) +
         ":" + std::to_string(std::hash<std::string_view>()({start, count.ok() ? *count : 0}));
}

int64_t OnMonotonicClock(const timespec& time) {
  constexpr int64_t kTwoCenturies = int64_t{200} * 365 * 86400;
  return std::clamp<int64_t>(time.tv_sec, 0, kTwoCenturies) * kSecond + time.tv_nsec -
         (UnixNow() - MonotonicNow());
}

Result<MappedFile> IfMapped(Result<File> file, const Mapping& mapping) {
  if (!file.ok()) return file.error();
  const int fd = static_cast<int>(file->handle());
  struct stat status {};
  fstat(fd, &status);
  // File systems reuse the number of a deleted inode at once, under a new generation.
  long generation = 0;
  const bool reused = mapping.inode_generation != 0 &&
                      ioctl(fd, FS_IOC_GETVERSION, &generation) == 0 &&
                      static_cast<uint32_t>(generation) != mapping.inode_generation;
  if (reused || (mapping.inode != 0 && status.st_ino != mapping.inode)) {
    return Error{Printable(mapping.path) + " was replaced before it could be read"};
  }
  std::string identity = IdentityOfBytes(*file, status);
  return MappedFile{std::move(*file), std::move(identity), OnMonotonicClock(status.st_mtim),
                    OnMonotonicClock(status.st_ctim), status.st_nlink == 0};
}

bool IsOnOverlay(const File& file) {
  struct statfs system {};
  return fstatfs(static_cast<int>(file.handle()), &system) == 0 &&
         system.f_type == OVERLAYFS_SUPER_MAGIC;
}

class LinuxFileView final : public FileView {
 public:
  LinuxFileView(UniqueFd root, std::string identity, std::optional<User> user)
      : root_(std::move(root)), identity_(std::move(identity)), user_(std::move(user)) {}

  const std::string& identity() const { return identity_; }

  Result<File> Open(const std::string& path) const override { return OpenAsUser(path, O_PATH); }

  bool has_logs() const override { return true; }

  Result<File> OpenLog(const std::string& path, int64_t since_unix_ns) const override {
    Result<File> file = OpenAsUser(path, O_PATH | O_NOFOLLOW);
    struct stat status {};
    if (!file.ok() || fstat(static_cast<int>(file->handle()), &status) != 0) return file;
    if (status.st_uid != 0 && status.st_uid != (user_ ? user_->id : geteuid()))
      return Error{Printable(path) + " belongs to another user"};
    if (status.st_mtim.tv_sec < since_unix_ns / kSecond - 1)
      return Error{Printable(path) + " is older than the process"};
    return file;
  }

  Result<File> OpenOlder(const std::string& path, int64_t than_unix_ns) const override {
    Result<File> file = Open(path);
    struct stat status {};
    if (file.ok() && fstat(static_cast<int>(file->handle()), &status) == 0 &&
        status.st_ctim.tv_sec * kSecond + status.st_ctim.tv_nsec > than_unix_ns)
      return Error{Printable(path) + " has changed"};
    return file;
  }

  bool Has(const std::string& path) const override {
    bool found = false;
    (void)AsUser([&] {
      found = OpenInView(path, O_PATH | O_NOFOLLOW).valid();
      return Status();
    });
    return found;
  }

  std::vector<std::string> List(const std::string& folder) const override {
    constexpr size_t kMaxEntries = 1'000'000;
    std::vector<std::string> names;
    (void)AsUser([&] {
      UniqueFd fd = OpenInView(folder, O_RDONLY | O_DIRECTORY);
      const std::unique_ptr<DIR, int (*)(DIR*)> entries(fdopendir(fd.get()), closedir);
      if (!entries) return Status();
      fd.Release();
      for (const dirent* entry; names.size() < kMaxEntries && (entry = readdir(entries.get()));)
        names.emplace_back(entry->d_name);
      return Status();
    });
    return names;
  }

  void Remove(const std::string& path) const override {
    if (!OpenLog(path, 0).ok()) return;
    const size_t name_at = path.rfind('/') + 1;
    (void)AsUser([&] {
      unlinkat(OpenInView(path.substr(0, name_at), O_PATH | O_DIRECTORY).get(),
               path.c_str() + name_at, 0);
      return Status();
    });
  }

  std::string WorkingFolderOf(uint32_t pid) const override { return ProcLink(pid, "cwd"); }

  Result<std::shared_ptr<const ByteSource>> OpenMemory(uint32_t pid) const override {
    return OpenProcessMemory(pid);
  }

  int64_t StartTimeOf(uint32_t pid) const override {
    const std::vector<std::string> fields = StatFields(pid);
    timespec up{};
    if (fields.size() <= kStatStartTime || clock_gettime(CLOCK_BOOTTIME, &up) != 0)
      return UnixNow() - 2 * kSecond;
    const int64_t ticks = std::strtoll(fields[kStatStartTime].data(), nullptr, 10);
    return UnixNow() -
           (up.tv_sec * kSecond + up.tv_nsec - ticks * (kSecond / sysconf(_SC_CLK_TCK)));
  }

  Result<MappedFile> OpenMapped(uint32_t pid, const Mapping& mapping) const override {
    Result<MappedFile> by_path = IfMapped(Open(mapping.path), mapping);
    if (by_path.ok()) return by_path;
    const std::string range = map_files_.EntryOf(pid, mapping);
    // The kernel vouches that the process has these in its memory, so the recorder's own rights
    // give nothing away. They reach a deleted file. The first takes CAP_CHECKPOINT_RESTORE.
    for (const char* entry : {range.c_str(), "exe"}) {
      const UniqueFd pinned(open(ProcPath(pid, entry).c_str(), O_PATH | O_CLOEXEC));
      Result<MappedFile> file = IfMapped(Reopen(pinned, mapping.path), mapping);
      if (file.ok() && mapping.inode != 0) return file;
    }
    // Before Linux 6.18, a mapping on overlayfs may bear the inode of the file underneath. Then
    // only the live process can tell that the path still leads to its file.
    Result<File> file = Open(mapping.path);
    const std::string link = ProcLink(pid, range);
    if (!file.ok() || !IsOnOverlay(*file) || link.empty() || link.ends_with(" (deleted)"))
      return by_path;
    return IfMapped(std::move(file), {});
  }

  bool IsUnchanged(const File& file, const std::string& identity) const override {
    struct stat status {};
    return fstat(static_cast<int>(file.handle()), &status) == 0 &&
           IdentityOfBytes(file, status) == identity;
  }

  bool IsStillMapped(uint32_t pid, const Mapping& mapping) const override {
    return MappedPath(ProcLink(pid, map_files_.EntryOf(pid, mapping))) == mapping.path;
  }

 private:
  // A recorder that is not root cannot act as another user. It does without its right to read all.
  Status AsUser(const std::function<Status()>& work) const {
    return user_ && geteuid() != 0 ? WithoutCapability(CAP_DAC_READ_SEARCH, work)
                                   : WithFileRightsOf(user_, work);
  }

  Result<File> OpenAsUser(const std::string& path, int flags) const {
    Result<File> file = Error{};
    ISOPROF_TRY(AsUser([&] {
      file = Reopen(OpenInView(path, flags), path);
      return Status();
    }));
    if (file.ok() || !user_ || geteuid() == 0) return file;
    // It uses that right for the user's own files.
    const UniqueFd pinned = OpenInView(path, flags);
    struct stat status {};
    if (fstat(pinned.get(), &status) != 0 || status.st_uid != user_->id) return file;
    return Reopen(pinned, path);
  }

  // Links, and "..", resolve as they would for the process.
  UniqueFd OpenInView(const std::string& path, int flags) const {
    return root_.valid() ? OpenInRoot(root_.get(), path, flags)
                         : UniqueFd(open(path.c_str(), flags | O_CLOEXEC));
  }

  UniqueFd root_;  // not valid if it is the recorder's own
  std::string identity_;
  std::optional<User> user_;  // empty if the recorder's rights are no greater
  mutable MapFiles map_files_;
};

std::optional<User> LesserUserOf(uint32_t pid) {
  if (geteuid() != 0 && !HasCapability(CAP_DAC_READ_SEARCH)) return std::nullopt;
  const auto status = ReadWholeFile(ProcPath(pid, "status"));
  const std::string_view text = status.ok() ? std::string_view(*status) : "";
  const std::vector<uint32_t> users = StatusNumbers(text, "Uid");
  const std::vector<uint32_t> groups = StatusNumbers(text, "Gid");
  constexpr uint32_t kNobody = 65534;
  if (users.empty() || groups.empty()) return User{kNobody, kNobody};
  if (users.back() == 0) return std::nullopt;
  return User{users.back(), groups.back(), StatusNumbers(text, "Groups")};
}

// Two mount namespaces may have the same folder as their root, and differ below it. A namespace's
// number is soon used again, and a mount's is not while a view holds it.
std::string ViewIdentity(const std::string& proc_folder) {
  struct statx root {};
  struct stat mounts {};
  if (statx(AT_FDCWD, (proc_folder + "root").c_str(), 0, STATX_INO | STATX_MNT_ID, &root) != 0 ||
      stat((proc_folder + "ns/mnt").c_str(), &mounts) != 0) {
    return {};
  }
  return std::to_string(root.stx_mnt_id) + ":" + std::to_string(root.stx_ino) + ":" +
         Identity(mounts);
}

// All the processes of a container and a user share one view, and so one descriptor.
std::shared_ptr<const FileView> Shared(std::shared_ptr<const LinuxFileView> view) {
  struct Views {
    std::mutex mutex;
    std::map<std::string, std::weak_ptr<const FileView>> by_identity;
    size_t sweep_at = 0;
  };
  // Never freed, since an errand that is stuck outlives main().
  static Views& views = *new Views;
  const std::lock_guard lock(views.mutex);
  if (views.by_identity.size() > views.sweep_at) {
    std::erase_if(views.by_identity, [](const auto& entry) { return entry.second.expired(); });
    views.sweep_at = 2 * views.by_identity.size() + 16;
  }
  std::weak_ptr<const FileView>& known = views.by_identity[view->identity()];
  if (auto same = known.lock()) return same;
  known = view;
  return view;
}

}  // namespace

std::shared_ptr<const FileView> FileView::Of(uint32_t pid, std::shared_ptr<const FileView> likely) {
  std::optional<User> user = LesserUserOf(pid);
  const std::string place = ViewIdentity(ProcPath(pid, ""));
  std::string identity = place;
  if (user) {
    identity += " " + std::to_string(user->id) + " " + std::to_string(user->group);
    for (const uint32_t group : user->groups) identity += "," + std::to_string(group);
  }
  if (likely &&
      (place.empty() || identity == static_cast<const LinuxFileView&>(*likely).identity())) {
    return likely;
  }
  UniqueFd root;
  if (!place.empty() && place != ViewIdentity("/proc/self/")) {
    root = UniqueFd(open(ProcPath(pid, "root").c_str(), O_PATH | O_CLOEXEC));
    // It has just gone, and others must not get the recorder's own view under its identity.
    if (!root.valid() && likely) return likely;
    if (!root.valid()) identity = "gone " + identity;
  }
  return Shared(std::make_shared<LinuxFileView>(std::move(root), identity, std::move(user)));
}

}  // namespace isoprof
