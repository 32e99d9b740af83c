// The BPF programs as the kernel holds them, after the verifier has dropped what cannot run.
#include "backends/ebpf/programs.h"

#include <bpf/bpf.h>
#include <bpf/btf.h>
#include <gtest/gtest.h>

#include <algorithm>
#include <filesystem>

#include "backends/ebpf/cpus.h"
#include "backends/ebpf/kernel_types.h"
#include "backends/ebpf/obstacles.h"

namespace isoprof {
namespace {

// Counts, in all of this process's programs, the atomic instructions other than a plain add.
size_t CountNewerAtomics() {
  size_t count = 0;
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/fd")) {
    std::error_code ignored;
    if (std::filesystem::read_symlink(entry, ignored) != "anon_inode:bpf-prog") continue;
    std::vector<bpf_insn> code(1 << 16);
    bpf_prog_info info{};
    info.xlated_prog_len = code.size() * sizeof(bpf_insn);
    info.xlated_prog_insns = reinterpret_cast<uintptr_t>(code.data());
    uint32_t size = sizeof info;
    EXPECT_EQ(bpf_obj_get_info_by_fd(std::stoi(entry.path().filename()), &info, &size), 0);
    count += std::count_if(code.begin(), code.end(), [](const bpf_insn& instruction) {
      return BPF_CLASS(instruction.code) == BPF_STX && BPF_MODE(instruction.code) == BPF_ATOMIC &&
             instruction.imm != BPF_ADD;
    });
  }
  return count;
}

TEST(Programs, WithoutTheSweepUseOnlyTheAtomicsThatArm64HasAlwaysHad) {
  for (const Finding& finding : CheckBpfPrerequisites()) {
    if (finding.level == Finding::Level::kObstacle) GTEST_SKIP() << finding.what;
  }
  for (const auto& [wall, sweeps] : {std::pair(0U, 0U), {1, 0}, {1, 1}}) {
    const auto programs =
        Programs::Load({.ring_size = 1 << 16, .wall = wall, .sweeps = sweeps}, *OnlineCpus());
    ASSERT_TRUE(programs.ok()) << programs.error().message;
    EXPECT_EQ(CountNewerAtomics() != 0, programs->can_sweep());
  }
}

TEST(KernelTypes, TheExcerptHasTheKernelsOffsetsAndFewOfItsTypes) {
  using Btf = std::unique_ptr<btf, decltype(&btf__free)>;
  const Btf whole(btf__load_vmlinux_btf(), btf__free), ours(btf__new_empty(), btf__free);
  if (!whole) GTEST_SKIP() << "the kernel has no BTF";
  btf__add_struct(ours.get(), "task_struct___older", 0);
  const UniqueFd file = ExcerptKernelTypes(ours.get());
  const Btf part(btf__parse_raw(("/proc/self/fd/" + std::to_string(file.get())).c_str()),
                 btf__free);
  ASSERT_TRUE(part);
  const auto layout = [](const Btf& types, const char* name) {
    std::vector<std::tuple<std::string, uint32_t, int64_t>> members;
    const btf_type* type =
        btf__type_by_id(types.get(), btf__find_by_name_kind(types.get(), name, BTF_KIND_STRUCT));
    for (const btf_member& member : std::span(btf_members(type), btf_vlen(type))) {
      members.emplace_back(btf__name_by_offset(types.get(), member.name_off), member.offset,
                           btf__resolve_size(types.get(), member.type));
    }
    return members;
  };
  EXPECT_EQ(layout(part, "task_struct"), layout(whole, "task_struct"));
  EXPECT_EQ(layout(part, "sched_entity"), layout(whole, "sched_entity"));
  EXPECT_LT(btf__type_cnt(part.get()), btf__type_cnt(whole.get()) / 20);
}

TEST(Programs, ListTheirTargetsAndHaveARingForSixteenCpusThatAreOnline) {
  for (const Finding& finding : CheckBpfPrerequisites()) {
    if (finding.level == Finding::Level::kObstacle) GTEST_SKIP() << finding.what;
  }
  auto programs = Programs::Load({.ring_size = 1 << 16}, ParseCpuList("0-7,100-108"));
  ASSERT_TRUE(programs.ok()) << programs.error().message;
  EXPECT_EQ(programs->rings().size(), 2U);
  EXPECT_EQ(programs->ListTargets(), std::vector<uint32_t>());
  ASSERT_TRUE(programs->SetTarget(getpid(), {}).ok());
  EXPECT_EQ(programs->ListTargets(), std::vector<uint32_t>(1, getpid()));
}

}  // namespace
}  // namespace isoprof
