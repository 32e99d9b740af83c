#include "in_target/interrupter/findings.h"

#include "compat/signal_safe.h"
#include "in_target/region/recipe_bench.h"

namespace isoprof {

struct Findings::Bench : RecipeBench {
  uint32_t is_taken;  // RISC-V has no atomic exchange of a byte
};

// Null if so many threads are in the handler at once. The benches take no memory until they are
// used.
Findings::Bench* Findings::TakeBench() {
  static constinit Bench benches[32]{};
  for (Bench& bench : benches) {
    if (!__atomic_exchange_n(&bench.is_taken, 1, __ATOMIC_ACQUIRE)) return &bench;
  }
  return nullptr;
}

Findings::Findings(const isoprof_recipe& recipe, const isoprof_capture& capture, uint64_t stack_end,
                   uint64_t slot) {
  const uint64_t id = __atomic_load_n(&recipe.id, __ATOMIC_ACQUIRE);
  if (id != 0) bench_ = TakeBench();
  if (!bench_) return;
  bench_->run.slot = slot;
  isoprof_recipe_begin(&bench_->run, id, capture.pid, signal_safe::ThreadPointer(), stack_end);
  bench_->Follow(recipe, capture, [&](void* to, uint64_t from, uint64_t size) {
    return signal_safe::CopyAnywhere(capture.tid, to, from, size) == size;
  });
  // The recorder may have changed the recipe meanwhile.
  __atomic_thread_fence(__ATOMIC_ACQUIRE);
  if (__atomic_load_n(&recipe.id, __ATOMIC_RELAXED) == id) count_ = bench_->run.count;
}

Findings::~Findings() {
  if (bench_) __atomic_store_n(&bench_->is_taken, 0, __ATOMIC_RELEASE);
}

uint64_t Findings::stack_top() const { return count_ == 0 ? 0 : bench_->run.stack_top; }

uint32_t Findings::size() const {
  return count_ == 0 ? 0 : sizeof(isoprof_findings_place) + count_ * sizeof(uint64_t);
}

void Findings::AddTo(isoprof_capture& capture, char* record) const {
  if (count_ == 0) return;
  const isoprof_findings_place place{sizeof capture + sizeof place, count_};
  capture.flags |= ISOPROF_CAPTURE_FINDINGS;
  __builtin_memcpy(record + sizeof capture, &place, sizeof place);
  signal_safe::CopyWords(record + place.offset,
                         reinterpret_cast<uintptr_t>(bench_->run.words + ISOPROF_FINDINGS_AT),
                         count_ * sizeof(uint64_t));
}

}  // namespace isoprof
