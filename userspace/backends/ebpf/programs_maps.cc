// How the loaded programs are driven, through their maps and globals.
#include <bpf/bpf.h>
#include <bpf/libbpf.h>

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <string>

#include "backends/ebpf/programs.h"
#include "base/units.h"
#include "sampler.skel.h"

namespace isoprof {
namespace {

uint64_t SkippedRunsOf(const bpf_program* program) {
  bpf_prog_info info{};
  uint32_t size = sizeof info;
  return bpf_program__autoload(program) &&
                 bpf_obj_get_info_by_fd(bpf_program__fd(program), &info, &size) == 0
             ? info.recursion_misses
             : 0;
}

}  // namespace

// A per-CPU map has a value for every possible CPU.
std::vector<isoprof_cpu> Programs::RoomForEachCpu() {
  return std::vector<isoprof_cpu>(std::max(libbpf_num_possible_cpus(), 1));
}

bool Programs::can_sweep() const { return skeleton_->rodata->settings.sweeps; }

UniqueFd Programs::OpenSweep() const {
  return UniqueFd(bpf_iter_create(bpf_link__fd(skeleton_->links.sweep)));
}

void Programs::SetSweep(const isoprof_sweep& step) { skeleton_->bss->sweep_step = step; }

void Programs::SetEnd(uint64_t time_ns) { skeleton_->bss->stopped_ns = time_ns; }

int Programs::tick_program_fd() const {
  const auto& progs = skeleton_->progs;
  return bpf_program__fd(bpf_program__autoload(progs.on_tick) ? progs.on_tick : progs.on_count);
}

void Programs::SetPeriod(int64_t period_ns) { skeleton_->bss->period_ns = period_ns; }

void Programs::SetDozing(bool is_dozing) {
  __atomic_store_n(&skeleton_->bss->is_dozing, is_dozing, __ATOMIC_SEQ_CST);
}

Status Programs::SetTarget(uint32_t pid, const isoprof_target& target) {
  return WriteTarget(pid, target, BPF_ANY);
}

Status Programs::AddTarget(uint32_t pid) { return WriteTarget(pid, {}, BPF_NOEXIST); }

Status Programs::WriteTarget(uint32_t pid, const isoprof_target& target, uint64_t flags) {
  const int result =
      bpf_map_update_elem(bpf_map__fd(skeleton_->maps.targets), &pid, &target, flags);
  if (result == 0 || result == -EEXIST) return {};
  return SystemError("cannot add process " + std::to_string(pid) + " to the map of targets",
                     -result);
}

bool Programs::MakeUpForFork(uint32_t pid, uint32_t parent_pid) {
  uint64_t start_time = 0;
  if (bpf_map_lookup_elem(bpf_map__fd(skeleton_->maps.exiting), &pid, &start_time) == 0 ||
      (kill(static_cast<pid_t>(pid), 0) != 0 && errno == ESRCH))
    return false;
  const isoprof_target target{};
  if (bpf_map_update_elem(bpf_map__fd(skeleton_->maps.targets), &pid, &target, BPF_NOEXIST) != 0)
    return false;
  const int recipes = bpf_map__fd(skeleton_->maps.recipes);
  if (isoprof_recipe recipe{}; bpf_map_lookup_elem(recipes, &parent_pid, &recipe) == 0)
    bpf_map_update_elem(recipes, &pid, &recipe, BPF_NOEXIST);
  return true;
}

bool Programs::MakeUpForExec(uint32_t pid) {
  isoprof_target target{};
  return bpf_map_lookup_elem(bpf_map__fd(skeleton_->maps.targets), &pid, &target) == 0 &&
         target.awaits_exec && WriteTarget(pid, {}, BPF_EXIST).ok();
}

Programs::Skipped Programs::CountSkipped() const {
  const auto& progs = skeleton_->progs;
  return {SkippedRunsOf(progs.on_fork), SkippedRunsOf(progs.on_exec),
          SkippedRunsOf(progs.on_page) + SkippedRunsOf(progs.on_call_end)};
}

Status Programs::SetRegion(uint32_t pid, uint64_t address) {
  const isoprof_target target{.region = address};
  const int result =
      bpf_map_update_elem(bpf_map__fd(skeleton_->maps.targets), &pid, &target, BPF_EXIST);
  // A process that is no longer in the map has exited.
  if (result == 0 || result == -ENOENT) return {};
  return SystemError("cannot note the region of process " + std::to_string(pid), -result);
}

Status Programs::SetRecipe(uint32_t pid, const isoprof_recipe& recipe) {
  const int map = bpf_map__fd(skeleton_->maps.recipes);
  if (recipe.id == 0) return bpf_map_delete_elem(map, &pid), Status();
  skeleton_->bss->has_recipes = 1;
  if (bpf_map_update_elem(map, &pid, &recipe, BPF_ANY) == 0) return {};
  DropRecipesOfTheGone();
  if (bpf_map_update_elem(map, &pid, &recipe, BPF_ANY) == 0) return {};
  return Error{"more than " + FormatCount(MostRecipes()) + " VMs run at once"};
}

uint32_t Programs::MostRecipes() const { return bpf_map__max_entries(skeleton_->maps.recipes); }

// A recipe stays in the map if it was set just after its process had ended.
void Programs::DropRecipesOfTheGone() {
  const int map = bpf_map__fd(skeleton_->maps.recipes);
  std::vector<uint32_t> pids;
  for (uint32_t pid = 0; pids.size() < MostRecipes() &&
                         bpf_map_get_next_key(map, pids.empty() ? nullptr : &pid, &pid) == 0;)
    pids.push_back(pid);
  isoprof_target target{};
  for (const uint32_t pid : pids) {
    if (bpf_map_lookup_elem(bpf_map__fd(skeleton_->maps.targets), &pid, &target) != 0)
      bpf_map_delete_elem(map, &pid);
  }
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
          __atomic_load_n(&losses.weight, __ATOMIC_RELAXED),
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

std::optional<isoprof_cgroup_path> Programs::CgroupPathOf(uint64_t id) const {
  isoprof_cgroup_path path{};
  bpf_map_lookup_elem(bpf_map__fd(skeleton_->maps.cgroup_paths), &id, &path);
  return path.is_complete ? std::optional(path) : std::nullopt;
}

uint64_t Programs::Taken() const {
  std::vector<isoprof_cpu> states = RoomForEachCpu();
  const uint32_t key = 0;
  bpf_map_lookup_elem(bpf_map__fd(skeleton_->maps.cpus), &key, states.data());
  uint64_t taken = 0;
  for (const isoprof_cpu& cpu : states) taken += cpu.taken;
  return taken;
}

}  // namespace isoprof
