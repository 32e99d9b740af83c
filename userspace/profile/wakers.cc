#include "profile/wakers.h"

#include <algorithm>
#include <map>
#include <tuple>

#include "base/flat_map.h"
#include "profile/libraries.h"

namespace isoprof {

std::string_view NameOfWaker(const ProfileTables& tables, const Wake* wake) {
  if (!wake) return kUnknownOwner;
  if (wake->kind == WakeKind::kByInterrupt) return kInterruptWaker;
  const std::string_view name = tables.strings[tables.threads[wake->thread].name];
  return name.empty() ? "[unnamed]" : name;
}

std::vector<FunctionId> OwnFunctions(const ProfileTables& tables, StackId stack) {
  std::vector<FunctionId> scripts, library_scripts, natives, users, all;
  for (; stack != 0; stack = tables.stacks[stack].caller) {
    const ProfileLocation& location = tables.locations[tables.stacks[stack].location];
    for (const ProfileFrame& frame : location.frames) {
      const CodeName code = NameOfFunction(tables, frame.function);
      all.push_back(frame.function);
      if (code.kind == FrameKind::kKernel || code.kind == FrameKind::kMarker) continue;
      users.push_back(frame.function);
      if (!IsScript(code.kind)) {
        if (!IsStandardLibrary(code)) natives.push_back(frame.function);
      } else if (location.has_symbol && !IsVmStub(code)) {
        (IsStandardLibrary(code) ? library_scripts : scripts).push_back(frame.function);
      }
    }
  }
  for (const auto* kept : {&scripts, &library_scripts, &natives, &users}) {
    if (!kept->empty()) return *kept;
  }
  return all;
}

Result<std::vector<WakerRow>> SummarizeWakers(const Profile& profile) {
  struct Sums {
    WakerRow row;
    std::map<StackId, int64_t> stacks;
    std::map<uint32_t, int64_t> first_waits;  // by thread
  };
  const ProfileTables& tables = profile.tables();
  ISOPROF_ASSIGN(const Wakes wakes, Wakes::Read(profile));
  FlatMap<FunctionId> innermost;  // by stack
  const auto own_of = [&](StackId stack) -> FunctionId {
    if (stack == 0) return 0;
    FunctionId& function = innermost[stack];
    return function != 0 ? function : function = OwnFunctions(tables, stack).front();
  };
  std::map<std::tuple<std::string_view, ThreadId, IsolateId, FunctionId, FunctionId>, Sums> groups;
  ISOPROF_TRY(profile.Walk({.sample = [&](const Sample& sample) {
    if (sample.state != ThreadState::kBlocked) return;
    const Wake* found = wakes.Of(sample);
    const WakerRow row{
        NameOfWaker(tables, found), {}, own_of(sample.stack), found ? *found : Wake()};
    const Wake& wake = row.waker;
    Sums& sums =
        groups
            .try_emplace({row.name, wake.thread, wake.isolate, own_of(wake.stack), row.blocked_in},
                         Sums{row})
            .first->second;
    sums.row.cost.Add(1, sample.weight);
    sums.row.is_repeated |=
        sums.first_waits.try_emplace(wake.woken_tid, wake.since_ns).first->second != wake.since_ns;
    sums.stacks[wake.stack] += sample.weight;
  }}));
  std::vector<WakerRow> rows;
  for (const auto& [key, sums] : groups) {
    rows.emplace_back(sums.row).waker.stack =
        std::ranges::max_element(sums.stacks, {}, [](const auto& each) {
          return each.second;
        })->first;
  }
  std::ranges::stable_sort(rows, std::greater(), [](const WakerRow& row) { return row.cost.self; });
  return rows;
}

Result<CallTree> BuildTreeOfWakers(const Profile& profile, Recursion recursion) {
  ISOPROF_ASSIGN(const Wakes wakes, Wakes::Read(profile));
  std::vector<Cost> by_stack(profile.tables().stacks.size());
  ISOPROF_TRY(profile.Walk({.sample = [&](const Sample& sample) {
    const Wake* wake = wakes.Of(sample);
    if (wake && wake->stack != 0) by_stack[wake->stack].Add(1, sample.weight);
  }}));
  return TreeOfStacks(
      profile.tables(), by_stack, [](const ProfileFrame& frame) { return frame.function; },
      recursion);
}

}  // namespace isoprof
