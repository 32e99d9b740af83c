#include "tests/replay/machine.h"

#include <algorithm>

#include "compat/this_process.h"

namespace isoprof {

class Machine::Files final : public FileView {
 public:
  explicit Files(std::shared_ptr<const Machine> machine) : machine_(std::move(machine)) {}

  Result<File> Open(const std::string& path) const override { return Error{"there is no " + path}; }

  Result<MappedFile> OpenMapped(uint32_t, const Mapping& mapping) const override {
    auto lock = machine_->Lock();
    machine_->unstuck_.wait(lock, [&] { return !machine_->stuck.contains(mapping.path); });
    ++machine_->looks_at_files;
    const auto file = machine_->files.find(mapping.path);
    if (file == machine_->files.end()) return Error{"there is no " + mapping.path};
    const int64_t written_ns = file->second.written_ns;
    return MappedFile{File(-1, mapping.path), IdentityOf(mapping.path), written_ns, written_ns};
  }

  bool IsUnchanged(const File& file, const std::string& identity) const override {
    const auto lock = machine_->Lock();
    return IdentityOf(file.path()) == identity;
  }

  bool IsStillMapped(uint32_t pid, const Mapping& mapping) const override {
    const auto lock = machine_->Lock();
    const auto& mappings = machine_->Find(pid).mappings;
    return mappings.contains(mapping.start) && mappings.at(mapping.start).path == mapping.path;
  }

 private:
  std::string IdentityOf(const std::string& path) const {
    return path + " " + std::to_string(machine_->files.at(path).written_ns);
  }

  const std::shared_ptr<const Machine> machine_;
};

// As a real one does, it reads its rules and its names only when they are asked for.
class Machine::MadeUpBinary final : public Binary {
 public:
  MadeUpBinary(std::shared_ptr<const Machine> machine, std::string path)
      : machine_(std::move(machine)), path_(std::move(path)) {
    const auto lock = machine_->Lock();
    ++machine_->openings;
    machine_->most_open_binaries =
        std::max(machine_->most_open_binaries, ++machine_->open_binaries);
  }
  ~MadeUpBinary() override {
    const auto lock = machine_->Lock();
    --machine_->open_binaries;
  }

  Arch arch() const override { return Arch::kX86_64; }
  const std::string& build_id() const override { return build_id_; }
  std::optional<uint64_t> AddressOfOffset(uint64_t offset) const override { return offset; }

  std::optional<FrameRule> FindRule(uint64_t) override {
    has_rules_ = true;
    return FrameRule{.cfa_register = 6,
                     .cfa_offset = 16,
                     .registers = {{.reg = 6, .offset = -16}, {.reg = 16, .offset = -8}},
                     .return_address = 16};
  }
  bool FindRuleAtHand(uint64_t address, std::optional<FrameRule>& rule) override {
    ++machine_->quick_lookups;
    return has_rules_ && (rule = FindRule(address));
  }

  AddressName Name(uint64_t) override {
    const auto lock = machine_->Lock();
    return {{{machine_->files.at(path_).function}}, true};
  }

 private:
  const std::shared_ptr<const Machine> machine_;
  const std::string path_;
  const std::string build_id_;
  bool has_rules_ = false;
};

void Machine::Unstick() {
  const auto lock = Lock();
  stuck.clear();
  unstuck_.notify_all();
}

const Machine::Process& Machine::Find(uint32_t pid) const {
  static const Process gone;
  const auto process = processes.find(pid);
  return process == processes.end() ? gone : process->second;
}

std::string Machine::ThreadName(uint32_t pid, uint32_t tid) const {
  const auto lock = Lock();
  return Find(pid).threads.contains(tid) ? Find(pid).threads.at(tid) : "";
}

Result<std::vector<uint32_t>> Machine::ListThreads(uint32_t pid) const {
  const auto lock = Lock();
  std::vector<uint32_t> tids;
  for (const auto& [tid, name] : Find(pid).threads) tids.push_back(tid);
  return tids;
}

Result<std::vector<Mapping>> Machine::ListMappings(uint32_t pid) const {
  const auto lock = Lock();
  std::vector<Mapping> mappings;
  for (const auto& [start, mapping] : Find(pid).mappings) mappings.push_back(mapping);
  return mappings;
}

std::shared_ptr<const FileView> Machine::FilesOf(uint32_t,
                                                 std::shared_ptr<const FileView> likely) const {
  if (likely) return likely;
  if (has_real_files) return FileView::Of(CurrentPid(), nullptr);
  return std::make_shared<Files>(shared_from_this());
}

Result<std::unique_ptr<SharedMemory>> Machine::FindRegion(uint32_t pid) const {
  const auto lock = Lock();
  if (!Find(pid).vm) return nullptr;
  return Find(pid).vm->region.memory().Share();
}

Result<std::unique_ptr<Binary>> Machine::Parse(std::shared_ptr<const File> file,
                                               const std::string& path, FileOpener opener) const {
  if (has_real_files) return System::Parse(std::move(file), path, std::move(opener));
  return std::make_unique<MadeUpBinary>(shared_from_this(), path);
}

}  // namespace isoprof
