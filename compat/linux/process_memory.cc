#include "compat/linux/process_memory.h"

#include <list>
#include <mutex>
#include <string>

#include "compat/file.h"
#include "compat/linux/proc.h"

namespace isoprof {
namespace {

// When the process started, and where its exec has put its code and stack. Empty if it has gone.
std::string ImageOf(uint32_t pid) {
  const std::vector<std::string> fields = StatFields(pid);
  if (fields.size() <= kStatStartOfStack) return {};
  return fields[kStatStartTime] + " " + fields[kStatStartOfCode] + " " + fields[kStatStartOfStack];
}

class ProcessMemory final : public ByteSource {
 public:
  explicit ProcessMemory(uint32_t pid) : pid_(pid), image_(ImageOf(pid)) {}
  ~ProcessMemory() override {
    const std::lock_guard lock(pool_.mutex);
    if (file_) pool_.open.erase(place_);
  }

  Result<size_t> ReadAt(uint64_t address, std::span<char> into) const override {
    ISOPROF_ASSIGN(const std::shared_ptr<const File> file, Open());
    return file->ReadAt(address, into);
  }

  Result<std::shared_ptr<const File>> Open() const {
    std::unique_lock lock(pool_.mutex);
    if (!file_) {
      lock.unlock();
      ISOPROF_ASSIGN(File file, File::Open(ProcPath(pid_, "mem")));
      if (ImageOf(pid_) != image_) return Error{"the process has ended, or runs another program"};
      auto shared = std::make_shared<const File>(std::move(file));
      lock.lock();
      if (!file_) place_ = pool_.open.insert(pool_.open.end(), this);
      file_ = std::move(shared);
    }
    pool_.open.splice(pool_.open.end(), pool_.open, place_);
    for (; pool_.open.size() > kMaxOpenMemories; pool_.open.pop_front())
      pool_.open.front()->file_ = nullptr;
    return file_;
  }

 private:
  // Its mutex also guards `file_` and `place_`.
  struct Pool {
    std::mutex mutex;
    std::list<const ProcessMemory*> open;  // the one that was read last comes last
  };
  // Never freed, since an errand that is stuck outlives main().
  static Pool& ThePool() {
    static Pool* const pool = new Pool;
    return *pool;
  }

  Pool& pool_ = ThePool();
  const uint32_t pid_;
  const std::string image_;
  mutable std::shared_ptr<const File> file_;
  mutable std::list<const ProcessMemory*>::iterator place_;
};

}  // namespace

Result<std::shared_ptr<const ByteSource>> OpenProcessMemory(uint32_t pid) {
  const auto memory = std::make_shared<const ProcessMemory>(pid);
  ISOPROF_TRY(memory->Open());
  return memory;
}

}  // namespace isoprof
