// One binary that targets have mapped, shared by all of them. Its file is open only while the
// budget of Modules allows, and is opened again when it is needed.
#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <vector>

#include "base/flat_map.h"
#include "model/tables.h"
#include "runtimes/runtime.h"
#include "symbols/binary.h"
#include "unwind/code_map.h"

namespace isoprof {

class LoadedModule;

// What a module's file says of one offset in it.
struct CodeFacts {
  std::optional<uint64_t> address;  // in the module's own address space
  std::optional<FrameRule> rule;
  std::optional<uint64_t> past_start;             // how far into its function it lies
  std::shared_ptr<const InferredRules> inferred;  // for compiled code without a rule
  bool is_generated = false;
  bool is_unread = false;  // the file could not be read, and `address` is just the offset
};

struct CodePlace {
  LoadedModule* module;
  uint64_t offset;
  CodeFacts facts;
  CachedId location;   // it gets one when a sample first has it
  bool is_new = true;  // since its module last dropped sites
};

struct OpenedBinary {
  std::unique_ptr<Binary> binary;
  Runtime* runtime = nullptr;  // whose file it is
  uint64_t size = 0;
  std::shared_ptr<const RuntimeFacts> facts;
  // If not, what was read since the last such check may be another program's.
  std::function<bool()> is_unchanged = [] { return true; };
};

class LoadedModule : public std::enable_shared_from_this<LoadedModule> {
 public:
  // A way to the file, through one process that has mapped it.
  struct Opener {
    std::function<Result<OpenedBinary>(LoadedModule&)> open;
    std::function<bool()> is_still_mapped;
  };

  LoadedModule(std::string path, Result<OpenedBinary> opened);

  // Any thread may call these.
  const std::string& path() const { return path_; }
  Runtime* runtime() const { return runtime_; }
  const std::shared_ptr<const RuntimeFacts>& facts() const { return facts_; }
  // Why it cannot be read, from the start or any more; empty if it can.
  std::string trouble() const;
  bool has_trouble() const { return has_trouble_; }
  uint64_t size() const { return size_; }
  int64_t last_use_ns() const { return last_use_ns_; }
  // Says how to open it again after Close(). Only errands call it.
  void AddOpener(Opener opener);
  void Close();

  // These two read the file, so only errands call them. A module that fails has trouble for good.
  CodeFacts ReadFacts(uint64_t offset);
  // Its parts, in the addresses of a process that has `offset` at `mapped_at`. There are none if
  // the unwind tables have no such function.
  std::vector<FunctionRange> ReadFunctionAround(uint64_t offset, uint64_t mapped_at);
  std::vector<AddressName> ReadNames(const std::vector<uint64_t>& addresses);

  // Frees what it has read for names, unless one was asked for since that time.
  void DropNamesOlderThan(int64_t time_ns);

  // The rest is the draining thread's, and never reads or waits.
  // Nothing if the answer takes ReadFacts(), whose result then goes to Learn().
  std::optional<CodeSite> SiteAt(uint64_t offset);
  CodeSite Learn(uint64_t offset, CodeFacts facts);
  bool is_crowded() const { return places_.size() > most_sites_; }
  // Drops the sites that no sample has had in this generation of the tables or the last, or all of
  // them if very many are in use. If it returns true, every site that was given out is invalid.
  bool DropColdSites(const Tables& tables);
  // An offset means nothing to a tool that finds the file by its build id, so a module whose
  // addresses are offsets gets none.
  ModuleId Id(Tables& tables, bool is_unread);

 private:
  // Runs `read`, and returns whether what it read can be believed.
  bool Read(const std::function<void(const OpenedBinary&)>& read);
  Result<std::shared_ptr<OpenedBinary>> Open();
  void Fail(const std::string& why);
  CodeSite Index(CodePlace& place);

  static constexpr size_t kFewSites = 1000;

  const std::string path_;
  std::string build_id_;
  Arch arch_ = Arch::kUnknown;
  Runtime* runtime_ = nullptr;
  std::shared_ptr<const RuntimeFacts> facts_;
  uint64_t size_ = 0;
  std::atomic<int64_t> last_use_ns_;
  std::atomic<bool> has_trouble_ = false;

  mutable std::mutex mutex_;  // for the next three, and never held during a read
  std::shared_ptr<OpenedBinary> opened_;
  // A file that has been replaced is reached only through a live process, and on a whole machine
  // the newest is mostly a brief one. So the oldest that lasts is kept too.
  std::vector<Opener> openers_;
  std::string trouble_;
  std::mutex rules_mutex_;  // held while anything but names is asked of the binary
  std::mutex names_mutex_;  // and this while names are
  int64_t named_ns_ = INT64_MAX;

  FlatMap<CodeSite> sites_;  // by offset
  std::vector<std::unique_ptr<CodePlace>> places_;
  size_t most_sites_ = kFewSites;
  CachedId ids_[2];
};

}  // namespace isoprof
