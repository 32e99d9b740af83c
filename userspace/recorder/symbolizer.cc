#include "recorder/symbolizer.h"

#include <iterator>
#include <utility>

#include "base/units.h"
#include "compat/this_process.h"
#include "symbols/demangle.h"

namespace isoprof {

Symbolizer::Symbolizer(Tables& tables, KernelNamer kernel_namer)
    : tables_(tables), kernel_namer_(std::move(kernel_namer)) {}

void Symbolizer::Start() {
  if (!worker_.joinable()) worker_ = std::thread([this] { Work(); });
}

Symbolizer::~Symbolizer() {
  {
    const std::lock_guard lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  if (worker_.joinable()) worker_.join();
}

LocationId Symbolizer::AddNative(std::shared_ptr<LoadedModule> module, uint64_t address) {
  const LocationId id = tables_.AddLocation({.module = module->Id(tables_), .address = address});
  if (module->binary) new_jobs_.push_back({id, std::move(module), address});
  return id;
}

LocationId Symbolizer::AddKernel(uint64_t address) {
  const std::string name = kernel_namer_ ? kernel_namer_(address) : "";
  const Frame frame{tables_.String(name.empty() ? "[kernel]" : WithoutCloneSuffix(name))};
  // The address stays out of the recording: it would give away where the kernel is loaded.
  return tables_.AddLocation(
      {.kind = FrameKind::kKernel, .frames = {&frame, 1}, .has_symbol = !name.empty()});
}

void Symbolizer::Deliver(int64_t now_ns) {
  // Waking the worker costs more than a few names do.
  constexpr int64_t kBatchInterval = 50 * kMillisecond;
  if (now_ns - handed_over_ns_ < kBatchInterval) return;
  handed_over_ns_ = now_ns;
  Exchange();
}

void Symbolizer::Exchange() {
  if (outstanding_ == 0 && new_jobs_.empty()) return;
  Start();
  std::vector<Job> done;
  {
    const std::lock_guard lock(mutex_);
    std::move(new_jobs_.begin(), new_jobs_.end(), std::back_inserter(queued_));
    done.swap(done_);
  }
  if (!new_jobs_.empty()) changed_.notify_all();
  outstanding_ += new_jobs_.size() - done.size();
  new_jobs_.clear();
  delivered_ += done.size();
  for (const Job& job : done) Define(job);
}

void Symbolizer::DeliverAll() {
  Exchange();
  {
    std::unique_lock lock(mutex_);
    changed_.wait(lock, [&] { return done_.size() == outstanding_; });
  }
  Exchange();
}

void Symbolizer::Work() {
  NameCurrentThread("isoprof-names");
  std::unique_lock lock(mutex_);
  while (true) {
    if (queued_.empty()) changed_.notify_all();
    changed_.wait(lock, [&] { return stopping_ || !queued_.empty(); });
    if (stopping_) return;
    Job job = std::move(queued_.front());
    queued_.pop_front();
    lock.unlock();
    job.name = job.module->binary->Name(job.address);
    lock.lock();
    done_.push_back(std::move(job));
  }
}

void Symbolizer::Define(const Job& job) {
  std::string_view tag;
  std::vector<Frame> frames;
  for (const NamedFrame& frame : job.name.frames) {
    if (tag.empty() && job.module->runtime) tag = job.module->runtime->TagOf(frame.function);
    frames.push_back({tables_.String(frame.function), tables_.String(frame.file), frame.line,
                      frame.function_line});
  }
  tables_.sink().OnLocation({.id = job.location,
                             .kind = FrameKind::kNative,
                             .module = job.module->Id(tables_),
                             .address = job.address,
                             .frames = frames,
                             .has_symbol = job.name.has_symbol,
                             .vm_tag = tables_.String(tag)});
}

}  // namespace isoprof
