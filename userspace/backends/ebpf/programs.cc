#include "backends/ebpf/programs.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <numeric>
#include <string>

#include "base/attempt.h"
#include "base/text.h"
#include "base/units.h"
#include "compat/background_job.h"
#include "compat/clock.h"
#include "compat/this_process.h"
#include "sampler.skel.h"

namespace isoprof {
namespace {

// A thread-local with a destructor ends the process if there is no memory to register that.
ISOPROF_FAST_THREAD_LOCAL std::string* t_libbpf_text = nullptr;

// Keeps libbpf's warnings for our own message, and off the host program's stderr.
class LibbpfLog {
 public:
  LibbpfLog() : previous_(libbpf_set_print(Print)) { t_libbpf_text = &text_; }
  ~LibbpfLog() {
    libbpf_set_print(previous_);
    t_libbpf_text = nullptr;
  }

  // A verifier's log ends with its reason.
  static Error Explain(const char* what, int code) {
    Error error = SystemError(what, code);
    if (code == EMFILE || !t_libbpf_text) return error;
    constexpr size_t kLines = 9;
    const std::vector<std::string_view> lines = Split(*t_libbpf_text, "\n");
    for (size_t i = lines.size() - std::min(lines.size(), kLines); i < lines.size(); ++i) {
      error.message += "\n  " + Printable(lines[i]);
    }
    return error;
  }

 private:
  static int Print(libbpf_print_level level, const char* format, va_list arguments) {
    char* line = nullptr;
    if (level != LIBBPF_WARN || !t_libbpf_text || vasprintf(&line, format, arguments) < 0) return 0;
    // No exception may pass through libbpf.
    (void)Attempt([&] { *t_libbpf_text += line; });
    free(line);
    return 0;
  }

  libbpf_print_fn_t previous_;
  std::string text_;
};

Result<std::vector<CaptureRing>> CreateRings(uint32_t count, size_t size) {
  std::vector<CaptureRing> rings(count);
  for (CaptureRing& ring : rings) {
    ISOPROF_ASSIGN(ring, CaptureRing::Create(size));
  }
  return rings;
}

}  // namespace

Result<Programs> Programs::Load(const isoprof_settings& settings) {
  const LibbpfLog log;
  Programs programs;
  const uint32_t ring_count =
      (std::max(libbpf_num_possible_cpus(), 1) - 1) / ISOPROF_CPUS_PER_RING + 1;
  // The kernel clears their pages while it verifies the programs.
  std::vector<CaptureRing> rings;
  BackgroundJob making_rings([&rings, ring_count, size = settings.ring_size]() -> Status {
    ISOPROF_ASSIGN(rings, CreateRings(ring_count, size));
    return {};
  });
  (void)making_rings.Start();
  // The sweep takes Linux 5.18.
  if (!settings.wall || !programs.LoadSkeleton(settings, ring_count, true).ok())
    ISOPROF_TRY(programs.LoadSkeleton(settings, ring_count, false));
  sampler_bpf* skeleton = programs.skeleton_.get();
  ISOPROF_TRY(making_rings.Finish());
  programs.rings_ = std::move(rings);
  for (uint32_t index = 0; index < ring_count; ++index) {
    const int fd = programs.rings_[index].fd();
    if (bpf_map_update_elem(bpf_map__fd(skeleton->maps.rings), &index, &fd, BPF_ANY) != 0) {
      return LibbpfLog::Explain("cannot install a BPF ring", errno);
    }
  }
  ISOPROF_TRY(programs.Introduce());
  if (sampler_bpf__attach(skeleton) != 0) {
    return LibbpfLog::Explain("cannot attach to the scheduler's tracepoints", errno);
  }
  if (settings.wall) ISOPROF_TRY(programs.AttachOnResume());
  return programs;
}

Status Programs::LoadSkeleton(const isoprof_settings& settings, uint32_t ring_count,
                              bool with_sweep) {
  skeleton_ = {sampler_bpf__open(), sampler_bpf__destroy};
  if (!skeleton_) return LibbpfLog::Explain("cannot open the BPF programs", errno);
  const auto& progs = skeleton_->progs;
  skeleton_->rodata->settings = settings;
  skeleton_->bss->period_ns = kSecond;
  bpf_map__set_max_entries(skeleton_->maps.rings, ring_count);
  if (!settings.wall) bpf_map__set_max_entries(skeleton_->maps.threads, 1);
  bpf_map__set_autocreate(skeleton_->maps.swept, with_sweep);
  bpf_program__set_autoload(progs.sweep, with_sweep);
  for (bpf_program* program :
       {progs.on_switch, progs.on_wakeup, progs.on_thread_exit, progs.on_resume})
    bpf_program__set_autoload(program, settings.wall);
  for (bpf_program* program : {progs.introduce, progs.name_in_kernel, progs.on_resume})
    bpf_program__set_autoattach(program, false);
  if (sampler_bpf__load(skeleton_.get()) == 0) return {};
  return LibbpfLog::Explain("the kernel refused the BPF programs", errno);
}

Status Programs::AttachOnResume() {
  for (const char* tracepoint : {"sched_exit_tp", "sys_exit"}) {
    skeleton_->links.on_resume =
        bpf_program__attach_raw_tracepoint(skeleton_->progs.on_resume, tracepoint);
    if (libbpf_get_error(skeleton_->links.on_resume) == 0) return {};
  }
  skeleton_->links.on_resume = nullptr;
  return LibbpfLog::Explain("cannot attach to sched_exit_tp or sys_exit", errno);
}

bool Programs::Sweep(int64_t after_ns) {
  if (!skeleton_->links.sweep) return false;
  skeleton_->bss->sweep_after_ns = after_ns;
  const UniqueFd iterator(bpf_iter_create(bpf_link__fd(skeleton_->links.sweep)));
  // The program prints nothing, so a read runs it for every task, or until a signal comes.
  char nothing = 0;
  while (read(iterator.get(), &nothing, 1) < 0) {
    if (errno != EAGAIN && errno != EINTR) return false;
  }
  return true;
}

Status Programs::Introduce() {
  bpf_test_run_opts options{};
  options.sz = sizeof options;
  // The offset is known only to within the time that the call takes, so take the quickest of a few.
  int64_t quickest = INT64_MAX;
  for (int attempt = 0; attempt < 4; ++attempt) {
    const int64_t before = MonotonicNow();
    if (bpf_prog_test_run_opts(bpf_program__fd(skeleton_->progs.introduce), &options) != 0) {
      return LibbpfLog::Explain("cannot run a BPF program", errno);
    }
    const int64_t after = MonotonicNow();
    const auto kernel = static_cast<int64_t>(skeleton_->bss->recorder.time_ns);
    if (after - before >= quickest) continue;
    quickest = after - before;
    clock_offset_ns_ =
        kernel >= before && kernel <= after ? 0 : kernel - std::midpoint(before, after);
  }
  return {};
}

int Programs::tick_program_fd() const { return bpf_program__fd(skeleton_->progs.on_tick); }

void Programs::SetPeriod(int64_t period_ns) { skeleton_->bss->period_ns = period_ns; }

Status Programs::SetTarget(uint32_t pid, const isoprof_target& target) {
  if (bpf_map_update_elem(bpf_map__fd(skeleton_->maps.targets), &pid, &target, BPF_ANY) == 0)
    return {};
  const int code = errno;
  return SystemError("cannot add process " + std::to_string(pid) + " to the map of targets", code);
}

Status Programs::SetRegion(uint32_t pid, uint64_t address) {
  const isoprof_target target{.region = address};
  const int result =
      bpf_map_update_elem(bpf_map__fd(skeleton_->maps.targets), &pid, &target, BPF_EXIST);
  // A process that is no longer in the map has exited.
  if (result == 0 || result == -ENOENT) return {};
  return SystemError("cannot note the region of process " + std::to_string(pid), -result);
}

// In one batch: a walk by key starts again whenever its last key is deleted.
std::optional<std::vector<uint32_t>> Programs::ListTargets() const {
  uint32_t count = ISOPROF_MAX_TARGETS;
  std::vector<uint32_t> pids(count);
  std::vector<isoprof_target> values(count);
  uint32_t next_batch = 0;
  const int result = bpf_map_lookup_batch(bpf_map__fd(skeleton_->maps.targets), nullptr,
                                          &next_batch, pids.data(), values.data(), &count, nullptr);
  if (result != 0 && result != -ENOENT) return std::nullopt;
  pids.resize(count);
  return pids;
}

isoprof_losses Programs::Losses() const {
  const isoprof_losses& losses = skeleton_->bss->losses;
  return {__atomic_load_n(&losses.samples, __ATOMIC_ACQUIRE),
          __atomic_load_n(&losses.weight_ns, __ATOMIC_RELAXED),
          __atomic_load_n(&losses.targets, __ATOMIC_RELAXED),
          __atomic_load_n(&losses.waits, __ATOMIC_RELAXED)};
}

std::string Programs::KernelFunctionAt(uint64_t address) const {
  bpf_test_run_opts options{};
  options.sz = sizeof options;
  options.ctx_in = &address;
  options.ctx_size_in = sizeof address;
  if (bpf_prog_test_run_opts(bpf_program__fd(skeleton_->progs.name_in_kernel), &options) != 0)
    return {};
  const std::string_view name = skeleton_->bss->kernel_name;
  return std::string(name.starts_with("0x") ? "" : name.substr(0, name.find(' ')));
}

uint64_t Programs::Taken() const {
  std::vector<uint64_t> per_cpu(std::max(libbpf_num_possible_cpus(), 1));
  const uint32_t key = 0;
  bpf_map_lookup_elem(bpf_map__fd(skeleton_->maps.taken), &key, per_cpu.data());
  return std::accumulate(per_cpu.begin(), per_cpu.end(), uint64_t{0});
}

}  // namespace isoprof
