#include "recorder/examination.h"

#include <map>

#include "base/units.h"
#include "compat/process_watch.h"
#include "recorder/modules.h"
#include "runtimes/code_logs/code_log.h"

namespace isoprof {
namespace {

using enum Finding::Level;

void ExamineRuntimes(const std::shared_ptr<const System>& system, uint32_t pid,
                     const ProcessState& state, std::vector<Finding>& findings) {
  const std::shared_ptr<const FileView> files = system->FilesOf(pid, nullptr);
  const auto modules = std::make_shared<Modules>(system, 4);
  std::map<const Runtime*, std::pair<std::shared_ptr<const RuntimeFacts>, Mapping>> runtimes;
  for (const Mapping& mapping : state.mappings) {
    if (mapping.path.empty()) continue;
    if (IsJitdumpPath(mapping.path))
      findings.push_back({kFine, "a jitdump names its generated code: " + mapping.path});
    const auto module = modules->Open({pid, mapping, mapping.time_ns}, files);
    if (module->runtime() && !runtimes[module->runtime()].first)
      runtimes[module->runtime()] = {module->facts(), mapping};
  }
  const std::string map = PerfMapPath(system->LocalIdOf(pid).value_or(pid));
  if (files->OpenLog(map, files->StartTimeOf(pid)).ok())
    findings.push_back({kFine, "a perf map names its generated code: " + map});
  for (const auto& runtime : modules->runtimes()) {
    if (!runtimes.contains(runtime.get())) continue;
    const auto& [facts, mapping] = runtimes[runtime.get()];
    for (Finding& finding : runtime->Examine({facts.get(), mapping, *files, pid}))
      findings.push_back(std::move(finding));
  }
}

}  // namespace

Result<Examination> ExamineProcess(uint32_t pid, bool has_bpf) {
  ISOPROF_ASSIGN(const auto watch, ProcessWatch::Open(pid));
  const auto system = std::make_shared<const System>();
  const ProcessState state = system->Inspect(pid, true);
  Examination examination{pid, state.name};
  std::vector<Finding>& findings = examination.findings;
  if (!state.trouble.empty()) {
    findings.push_back({kObstacle, state.trouble, "run isoprof as its user, or with sudo"});
    return examination;
  }
  const auto region = system->FindRegion(pid);
  const bool has_region = region.ok() && *region;
  if (has_region) findings.push_back({kFine, "it links libisoprof: isolates, tags and a timeline"});
  ExamineRuntimes(system, pid, state, findings);
  if (findings.empty()) findings.push_back({kFine, "no runtime was recognized: native frames"});
  // Where a process has no logs, the fallback suspends threads from outside, or cannot attach at
  // all.
  if (!has_bpf && !has_region && system->FilesOf(pid, nullptr)->has_logs()) {
    findings.push_back({kObstacle, "without BPF, -p takes a program that links libisoprof",
                        "run isoprof with sudo, or launch the program with `isoprof record --`"});
  }
  if (const size_t children = watch->Children().size(); children != 0) {
    findings.push_back(
        {kLimit,
         "-p leaves out its " +
             (children == 1 ? "child process" : FormatCount(children) + " child processes"),
         "add --children"});
  }
  return examination;
}

}  // namespace isoprof
