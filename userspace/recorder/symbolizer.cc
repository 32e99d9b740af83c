#include "recorder/symbolizer.h"

#include <algorithm>
#include <ctime>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "compat/clock.h"
#include "compat/priority.h"
#include "compat/this_process.h"
#include "runtimes/named_frame.h"
#include "symbols/demangle.h"

namespace isoprof {
namespace {

void BecomeNamer() {
  NameCurrentThread("isoprof-names");
  RelaxCurrentThread();
}

}  // namespace

Symbolizer::Symbolizer(Tables& tables, KernelNamer kernel_namer, int64_t interval_ns)
    : tables_(tables),
      kernel_namer_(std::move(kernel_namer)),
      interval_ns_(interval_ns),
      errands_({BecomeNamer, 2 * kSecond, 8}) {}

LocationId Symbolizer::Add(CodePlace& place) {
  LoadedModule& module = *place.module;
  const uint64_t address = *place.facts.address;
  place.location = tables_.Cache(tables_.AddLocation(
      {.module = module.Id(tables_, place.facts.is_unread), .address = address}));
  if (module.has_trouble()) {
    tables_.Note("no names or unwind rules: " + module.trouble());
  } else {
    const auto [entry, is_new] = new_by_module_.try_emplace(&module, new_.size());
    if (is_new) new_.push_back({module.shared_from_this()});
    new_[entry->second].locations.push_back(place.location.id);
    new_[entry->second].addresses.push_back(address);
  }
  return place.location.id;
}

LocationId Symbolizer::KernelLocationOf(uint64_t address) {
  LocationId& location = kernel_locations_.In(tables_)[address];
  if (location != 0) return location;
  const std::string name = kernel_namer_(address);
  const Frame frame{tables_.String(name.empty() ? "[kernel]" : WithoutCloneSuffix(name))};
  // The address stays out of the recording: it would give away where the kernel is loaded.
  return location = tables_.AddLocation(
             {.kind = FrameKind::kKernel, .frames = {&frame, 1}, .has_symbol = !name.empty()});
}

void Symbolizer::YieldUntil(int64_t time_ns, size_t cpus) {
  yields_until_ns_ = time_ns;
  cpus_ = cpus;
  delivered_ns_ = MonotonicNow();
}

bool Symbolizer::Yields(int64_t now_ns) {
  if (now_ns >= yields_until_ns_) cpus_ = 0;
  const bool are_all_busy = cpus_ != 0 && busy_cpus_.size() >= cpus_;
  busy_cpus_.clear();
  return are_all_busy;
}

void Symbolizer::Deliver(int64_t now_ns) {
  constexpr int64_t kDeliveryInterval = 50 * kMillisecond;
  constexpr size_t kNamesPerRound = 10'000;
  if (now_ns - delivered_ns_ < kDeliveryInterval) return;
  delivered_ns_ = now_ns;
  const bool has_process_gone = std::exchange(has_process_gone_, false);
  if (Yields(now_ns)) {
    if (has_process_gone) Ask(true);
  } else if (now_ns - asked_ns_ >= interval_ns_) {
    asked_ns_ = now_ns;
    Ask();
  }
  DeliverReady(kNamesPerRound);
}

void Symbolizer::Ask(bool spares_system) {
  new_by_module_.clear();
  for (Batch& batch : std::exchange(new_, {})) {
    if (spares_system &&
        StartsWithAny(batch.module->path(), {"/usr/lib", "/usr/bin/", "/lib", "/bin/"})) {
      new_by_module_[batch.module.get()] = new_.size();
      new_.push_back(std::move(batch));
      continue;
    }
    BusyLane& busy = lanes_[batch.module.get()];
    if (busy.batches++ == 0) busy.lane = errands_.NewLane();
    batch.names = errands_.Post(busy.lane, [module = batch.module, addresses = batch.addresses] {
      return module->ReadNames(addresses);
    });
    batch.serial = ++last_serial_;
    asked_.push_back(std::move(batch));
  }
}

void Symbolizer::DeliverReady(size_t most_names) {
  // Batches end nearly in order, so there is no use in looking far past those that have not.
  size_t waiting = 0;
  size_t names = 0;
  for (auto batch = asked_.begin();
       batch != asked_.end() && names < most_names && waiting < most_names;) {
    if (!batch->names->is_over()) {
      ++waiting;
      ++batch;
      continue;
    }
    Define(*batch);
    names += batch->locations.size();
    if (--lanes_[batch->module.get()].batches == 0) lanes_.erase(batch->module.get());
    batch = asked_.erase(batch);
  }
}

void Symbolizer::DeliverAll() {
  // A large file takes long too, but only one that is stuck takes no CPU time meanwhile.
  constexpr int64_t kPatience = 3 * kSecond;
  constexpr std::clock_t kLeastWork = CLOCKS_PER_SEC / 1000;
  Ask();
  for (std::clock_t before = std::clock(); !errands_.WaitUntilIdle(kPatience);) {
    if (const std::clock_t now = std::clock(); now - std::exchange(before, now) < kLeastWork) break;
  }
  DeliverReady(SIZE_MAX);
  for (const Batch& batch : asked_)
    tables_.Note("no names: reading " + Printable(batch.module->path()) + " did not end");
}

std::function<bool()> Symbolizer::Mark() {
  constexpr int64_t kPatience = 60 * kSecond;
  Ask();
  return [this, serial = last_serial_] {
    const auto awaited = std::find_if(asked_.begin(), asked_.end(), [](const Batch& batch) {
      return batch.names->StuckFor() < kPatience;
    });
    return awaited == asked_.end() || awaited->serial > serial;
  };
}

void Symbolizer::Define(const Batch& batch) {
  LoadedModule& module = *batch.module;
  const std::vector<AddressName>* names = batch.names->result();
  if (!names || names->empty()) {
    return tables_.Note("no names: " + (module.has_trouble()
                                            ? module.trouble()
                                            : "there was no memory or thread left"));
  }
  std::vector<Frame> frames;
  for (size_t i = 0; i < names->size(); ++i) {
    const AddressName& name = (*names)[i];
    std::string_view tag;
    frames.clear();
    for (const NamedFrame& frame : name.frames) {
      if (tag.empty() && module.runtime()) tag = module.runtime()->TagOf(frame.function);
      frames.push_back(DefineFrame(frame, tables_));
    }
    tables_.sink().OnLocation({.id = batch.locations[i],
                               .kind = FrameKind::kNative,
                               .module = module.Id(tables_, false),
                               .address = batch.addresses[i],
                               .frames = frames,
                               .has_symbol = name.has_symbol,
                               .vm_tag = tables_.String(tag)});
  }
}

}  // namespace isoprof
