// The VM readers of one target: when each is made, and what they may ask of the target.
#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <vector>

#include "recorder/address_space.h"
#include "recorder/context.h"
#include "recorder/threads.h"
#include "runtimes/region/region_reader.h"

namespace isoprof {

class VmReaders final : public GeneratedCode, private VmHost {
 public:
  using CodeAt = std::function<std::shared_ptr<const MappedCode>(uint64_t address)>;

  // All the arguments must outlive it.
  VmReaders(RecorderContext& context, uint32_t pid, Threads& threads, TargetFiles& files,
            CodeAt code_at)
      : context_(context),
        pid_(pid),
        threads_(threads),
        files_(files),
        code_at_(std::move(code_at)) {}

  const std::vector<std::unique_ptr<VmReader>>& all() const { return readers_; }
  // Null if the process has none.
  const RegionView* region() const { return region_ ? &region_->region() : nullptr; }

  // For each mapping of a file, in order, once that has been opened.
  void Offer(const MappedCode& code, bool is_inherited);
  // For a process that is seen in generated code. Returns whether the reader is new.
  bool AddCodeLogs();
  // Takes the place of the process's earlier region, and tells the backend.
  Status AddRegion(std::unique_ptr<SharedMemory> memory, TimelineReader::Start start);
  // The pid may be another image's from now on.
  void OnReplaced() { is_replaced_ = true; }

  std::optional<GeneratedFunction> FunctionAt(uint64_t address) const override;
  const FrameRule* RuleAt(uint64_t address) const override {
    return logs_ ? logs_->RuleAt(address) : nullptr;
  }
  std::optional<PointerStep> StepOut(const Capture& capture, CodeMap& code, bool is_leaf,
                                     Cursor& at) const override;

 private:
  Tables& tables() override { return context_.tables; }
  TargetFiles& files() override { return files_; }
  uint32_t pid() const override { return pid_; }
  uint32_t local_pid() override { return threads_.local_pid(); }
  int64_t clock_offset_ns() override;
  bool is_new() const override { return context_.is_launched; }
  int64_t begin_ns() const override { return begin_ns_; }
  bool has_exited() const override;
  bool is_replaced() const override { return is_replaced_; }
  Status SetRecipe(const void* owner, const isoprof_recipe& recipe) override;
  ThreadId ThreadOf(uint32_t tid, std::string_view vm_name) override {
    return threads_.IdOf(tid, vm_name, context_.now_ns);
  }
  std::string NameOfThread(uint32_t tid) const override { return threads_.NameOf(tid); }
  uint32_t TidOf(uint32_t local_tid) override { return threads_.TidOf(local_tid); }
  uint32_t LocalTidOf(uint32_t tid) override { return threads_.LocalTidOf(tid); }
  ThreadId RecallThread(uint32_t local_tid, std::string_view name) override {
    return threads_.Recall(local_tid, name);
  }
  bool HasThread(uint32_t local_tid) override { return threads_.Has(threads_.TidOf(local_tid)); }
  NamedFrame NameLoggedCode(std::string_view logged) override;
  bool HasLoggedCode() const override { return logs_ && logs_->HasLoggedCode(); }
  void AnnounceDescribedFrames() override;
  std::shared_ptr<Pending<std::vector<FunctionRange>>> FindFunction(uint64_t address) override;

  isoprof_recipe JoinedRecipe() const;

  RecorderContext& context_;
  const uint32_t pid_;
  Threads& threads_;
  TargetFiles& files_;
  const CodeAt code_at_;
  const int64_t begin_ns_ = context_.drained_ns;
  std::optional<int64_t> clock_offset_ns_;
  // The first that names an address wins: the region, then the code logs, then the runtimes.
  std::vector<std::unique_ptr<VmReader>> readers_;
  RegionReader* region_ = nullptr;
  VmReader* logs_ = nullptr;
  std::map<const Runtime*, VmReader*> runtimes_;
  std::vector<std::pair<const void*, isoprof_recipe>> recipes_;  // by owner
  bool has_described_frames_ = false;
  bool is_replaced_ = false;
};

}  // namespace isoprof
