// How the programs are loaded and attached.
#include "backends/ebpf/programs.h"

#include <bpf/bpf.h>
#include <bpf/libbpf.h>
#include <fcntl.h>

#include <algorithm>
#include <cerrno>
#include <cstdio>
#include <numeric>
#include <string>

#include "backends/ebpf/kernel_types.h"
#include "backends/ebpf/kernel_version.h"
#include "base/attempt.h"
#include "base/fast_thread_local.h"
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

  // A verifier's log ends with its reason, after which newer kernels add a page of advice.
  static Error Explain(const char* what, int code) {
    Error error = SystemError(what, code);
    if (code == EMFILE || !t_libbpf_text) return error;
    constexpr size_t kLines = 9;
    const std::vector<std::string_view> lines = Split(
        std::string_view(*t_libbpf_text).substr(0, t_libbpf_text->find("\nVerification failed")),
        "\n");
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

// `types` is the path of the kernel's BTF, or null for all of it.
Result<Skeleton> OpenSkeleton(const char* types) {
  bpf_object_open_opts options{};
  options.sz = sizeof options;
  options.btf_custom_path = types;
  Skeleton skeleton(sampler_bpf__open_opts(&options), sampler_bpf__destroy);
  if (!skeleton) return LibbpfLog::Explain("cannot open the BPF programs", errno);
  return skeleton;
}

// A whole machine may run thousands of VMs. Room for all their recipes would be 117 MB, so that map
// grows as it must, on the kernels that allow it.
void WidenMaps(const sampler_bpf& skeleton) {
  constexpr uint32_t kCgroups = 1024;
  bpf_map__set_max_entries(skeleton.maps.cgroup_paths, kCgroups);
  if (RunningKernel() < KernelVersion{6, 1, 0}) return;
  bpf_map__set_max_entries(skeleton.maps.recipes, ISOPROF_MAX_TARGETS);
  bpf_map__set_map_flags(skeleton.maps.recipes, BPF_F_NO_PREALLOC);
}

// Older kernels give each CPU 128 entries of such a map at once, and evict when none is left to
// give.
void PadLruMaps(const sampler_bpf& skeleton, size_t cpus) {
  constexpr uint32_t kHeldByCpu = 128;
  for (bpf_map* map : {skeleton.maps.cgroup_paths, skeleton.maps.exiting, skeleton.maps.ledgers})
    bpf_map__set_max_entries(map, bpf_map__max_entries(map) + kHeldByCpu * cpus);
}

}  // namespace

Result<Programs> Programs::Load(isoprof_settings settings, const std::vector<uint32_t>& cpus) {
  const LibbpfLog log;
  Programs programs;
  const uint32_t ring_count = (cpus.size() - 1) / ISOPROF_CPUS_PER_RING + 1;
  // The kernel clears their pages while it verifies the programs.
  std::vector<CaptureRing> rings;
  BackgroundJob making_rings([&rings, ring_count, size = settings.ring_size]() -> Status {
    ISOPROF_ASSIGN(rings, CreateRings(ring_count, size));
    return {};
  });
  (void)making_rings.Start();
  if (!settings.sweeps || !programs.LoadSkeleton(settings, ring_count, cpus).ok()) {
    settings.sweeps = false;
    ISOPROF_TRY(programs.LoadSkeleton(settings, ring_count, cpus));
  }
  sampler_bpf* skeleton = programs.skeleton_.get();
  ISOPROF_TRY(making_rings.Finish());
  programs.rings_ = std::move(rings);
  ISOPROF_TRY(programs.InstallRings(cpus));
  ISOPROF_TRY(programs.Introduce());
  if (sampler_bpf__attach(skeleton) != 0) {
    return LibbpfLog::Explain("cannot attach to the kernel's tracepoints", errno);
  }
  if (settings.wall) ISOPROF_TRY(programs.AttachOnResume());
  if (settings.faults) programs.AttachOnMove();
  return programs;
}

Status Programs::LoadSkeleton(const isoprof_settings& settings, uint32_t ring_count,
                              const std::vector<uint32_t>& cpus) {
  ISOPROF_ASSIGN(skeleton_, OpenSkeleton(nullptr));
  const UniqueFd types = ExcerptKernelTypes(bpf_object__btf(skeleton_->obj));
  if (const std::string path = "/proc/self/fd/" + std::to_string(types.get());
      types.valid() && access(path.c_str(), R_OK) == 0) {
    ISOPROF_ASSIGN(skeleton_, OpenSkeleton(path.c_str()));
  }
  const auto& progs = skeleton_->progs;
  skeleton_->rodata->settings = settings;
  SetPeriod(kSecond);
  SetEnd(UINT64_MAX);
  bpf_map__set_max_entries(skeleton_->maps.rings, ring_count);
  bpf_map__set_max_entries(skeleton_->maps.runs, (std::ranges::max(cpus) + 1) *
                                                     (settings.wall || settings.faults ? 2 : 1));
  if (!settings.wall) bpf_map__set_max_entries(skeleton_->maps.threads, 1);
  if (!settings.faults) bpf_map__set_max_entries(skeleton_->maps.touches, 1);
  if (settings.scope != ISOPROF_SCOPE_LISTED) WidenMaps(*skeleton_);
  PadLruMaps(*skeleton_, cpus.size());
  bpf_map__set_autocreate(skeleton_->maps.swept, settings.sweeps);
  bpf_map__set_autocreate(skeleton_->maps.sweep_ring, settings.sweeps);
  bpf_program__set_autoload(progs.sweep, settings.sweeps);
  for (bpf_program* program :
       {progs.on_switch, progs.on_wakeup, progs.on_thread_exit, progs.on_resume})
    bpf_program__set_autoload(program, settings.wall);
  bpf_program__set_autoload(progs.on_rename, settings.scope == ISOPROF_SCOPE_LISTED);
  bpf_program__set_autoload(progs.on_rename_in_scope, settings.scope != ISOPROF_SCOPE_LISTED);
  bpf_program__set_autoload(progs.on_waking, settings.wakers);
  for (bpf_program* program : {progs.on_page, progs.on_call_end, progs.on_move})
    bpf_program__set_autoload(program, settings.faults);
  bpf_program__set_autoload(progs.on_count, settings.faults || settings.counter);
  bpf_program__set_autoload(progs.on_tick, !settings.faults && !settings.counter);
  for (bpf_program* program :
       {progs.introduce, progs.name_in_kernel, progs.on_resume, progs.on_move})
    bpf_program__set_autoattach(program, false);
  if (sampler_bpf__load(skeleton_.get()) == 0) return {};
  const int code = errno;
  // libbpf reads the kernel's BTF into memory, and without room for it says that there is none.
  constexpr size_t kRoomForBtf = 16 << 20;
  void* volatile room = malloc(kRoomForBtf);
  if (!room) return Error{"out of memory for loading the BPF programs; raise `ulimit -v`"};
  free(room);
  return LibbpfLog::Explain("the kernel refused the BPF programs", code);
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

// A kernel that lacks one of these tracepoints does not move pages in that way.
void Programs::AttachOnMove() {
  for (const char* tracepoint : {"mm_migrate_pages", "mm_collapse_huge_page"})
    links_.emplace_back(
        bpf_raw_tracepoint_open(tracepoint, bpf_program__fd(skeleton_->progs.on_move)));
}

// A CPU that comes online later has no timer, and the waits that end on it go to the first ring.
Status Programs::InstallRings(const std::vector<uint32_t>& cpus) {
  const auto install = [](const bpf_map* map, uint32_t key, const void* value) -> Status {
    if (bpf_map_update_elem(bpf_map__fd(map), &key, value, BPF_ANY) == 0) return {};
    return LibbpfLog::Explain("cannot install a BPF ring", errno);
  };
  for (uint32_t index = 0; index < rings_.size(); ++index) {
    const int fd = rings_[index].fd();
    ISOPROF_TRY(install(skeleton_->maps.rings, index, &fd));
  }
  std::vector<isoprof_cpu> states = RoomForEachCpu();
  for (size_t rank = 0; rank < std::min(cpus.size(), states.size()); ++rank)
    states[cpus[rank] % states.size()].ring = rank / ISOPROF_CPUS_PER_RING;
  ISOPROF_TRY(install(skeleton_->maps.cpus, 0, states.data()));
  if (!can_sweep()) return {};
  UniqueFd fd(fcntl(bpf_map__fd(skeleton_->maps.sweep_ring), F_DUPFD_CLOEXEC, 0));
  ISOPROF_ASSIGN(sweep_ring_, CaptureRing::Map(std::move(fd), ISOPROF_SWEEP_RING_BYTES));
  return {};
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

}  // namespace isoprof
