#include "tests/support/node_snapshot.h"

#include <chrono>
#include <csignal>
#include <cstdio>
#include <stdexcept>
#include <thread>

#include "base/text.h"
#include "recorder/modules.h"
#include "runtimes/recipe_run.h"
#include "runtimes/v8/isolate.h"

namespace isoprof::test {
namespace {

void Require(bool holds, const char* what) {
  if (!holds) throw std::runtime_error(std::string("no snapshot of Node: ") + what);
}

class WaitingNode {
 public:
  explicit WaitingNode(const std::string& workloads)
      : output_(popen(("echo $$; exec node --allow-natives-syntax '" + workloads +  // NOLINT
                       "/node_wasm.js' wait")
                          .c_str(),
                      "r")) {
    char said[16] = {};
    Require(output_ && fscanf(output_, "%d %15s", &pid_, said) == 2, "it did not start");
  }
  WaitingNode(const WaitingNode&) = delete;
  ~WaitingNode() { kill(pid_, SIGKILL), pclose(output_); }

  uint32_t pid() const { return pid_; }

  // The file ends with sp and pc while the thread is in a system call.
  uint64_t StackPointer() const {
    std::string last;
    for (int same = 0; same < 20; std::this_thread::sleep_for(std::chrono::milliseconds(5))) {
      const auto call = ReadWholeFile("/proc/" + std::to_string(pid_) + "/syscall");
      Require(call.ok(), "its system call is hidden");
      same = *call == last && last != "running\n" ? same + 1 : 0;
      last = *call;
    }
    const auto words = Split(last, " ");
    return std::stoull(std::string(words.at(words.size() - 2)), nullptr, 16);
  }

 private:
  FILE* output_;
  int pid_ = 0;
};

}  // namespace

NodeSnapshot::NodeSnapshot(const std::string& workloads) {
  const WaitingNode node(workloads);
  const uint64_t sp = node.StackPointer();
  const auto system = std::make_shared<const System>();
  const auto modules = std::make_shared<Modules>(system, 4);
  const auto files = system->FilesOf(node.pid(), nullptr);
  for (const Mapping& mapping : system->Inspect(node.pid(), false).mappings) {
    if (build_ || mapping.path.empty()) continue;
    build_ = std::static_pointer_cast<const v8::Build>(
        modules->Open({node.pid(), mapping, mapping.time_ns}, files)->facts());
  }
  const auto live = files->OpenMemory(node.pid());
  Require(build_ && build_->layout && live.ok(), "this version cannot be read");
  FindSites(*live, sp);
  const auto memory = std::make_shared<PatchedMemory>(pages_, *live, std::vector<Patch>());
  NameIn(memory);
  words_ = memory->TouchedWords();
}

// Any place that holds the isolate's address serves as a thread's slot, and the stack has several.
void NodeSnapshot::FindSites(const std::shared_ptr<const ByteSource>& source, uint64_t sp) {
  TargetMemory memory(source);
  thread_pointer_ = sp + 4096;
  const v8::ThreadFacts thread = v8::ReadThread(memory, *build_, {thread_pointer_, 0, true});
  Require(thread.builtins != nullptr, "it has no isolate");
  const isoprof_recipe recipe = v8::WriteRecipe(layout(), thread.isolate_slot);
  RecipeRun run;
  isoprof_capture capture{};
  capture.registers[RegistersOf(layout().arch).sp] = sp;
  v8::Tick tick(run.Follow(recipe, memory, thread_pointer_, capture));
  for (uint64_t callee = memory.Load(thread.isolate + layout().exit_frame);;) {
    const uint64_t fp = memory.Load(callee);
    const uint64_t address = memory.Load(callee + 8) - 1;
    const uint64_t marker = memory.Load(fp + layout().frame_marker);
    if (fp <= callee || marker == static_cast<uint64_t>(layout().entry_marker) ||
        marker == static_cast<uint64_t>(layout().construct_entry_marker))
      return;
    callee = fp;
    v8::Site site{thread.isolate, 1};
    if (v8::IsPointer(marker)) site.seen = tick.Find(memory.Load(fp + layout().frame_function));
    if (!v8::IsPointer(marker)) site.marker = marker;
    if (!thread.builtins->At(address)) {
      site.address = address;
    } else if (site.seen.shared != 0 && site.seen.has_source()) {
      site.bytecode_offset =
          v8::SmallInteger(memory.Load(fp + layout().frame_offset)) + 1 - layout().bytecode_start;
    } else {
      continue;
    }
    sites_.push_back(site);
  }
}

std::vector<std::string> NodeSnapshot::NameIn(
    const std::shared_ptr<const ByteSource>& source) const {
  TargetMemory memory(source);
  v8::ReadThread(memory, *build_, {thread_pointer_, 0, true});
  v8::Namer namer(source, build_);
  std::vector<std::string> names;
  for (const v8::Site& site : sites_) {
    for (const auto& [function, offset, hides_calls] : namer.Name(site).calls) {
      const bool has_line = function && function->script && function->script->Has(offset);
      names.push_back(
          (function ? function->name : "?") +
          (has_line ? ":" + std::to_string(function->script->PlaceOf(offset).line + 1) : ""));
    }
  }
  return names;
}

std::vector<std::string> NodeSnapshot::Name(const std::vector<Patch>& patches) const {
  return NameIn(std::make_shared<PatchedMemory>(pages_, nullptr, patches));
}

}  // namespace isoprof::test
