#include "tests/support/stopped_vm.h"

#include <elf.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/wait.h>

#include <chrono>
#include <csignal>
#include <stdexcept>
#include <thread>

#include "compat/clock.h"
#include "runtimes/recipe_run.h"
#include "tests/support/reader_host.h"

namespace isoprof::test {

std::string StillJava(const std::string& workloads) {
  return "java -XX:+UnlockDiagnosticVMOptions -XX:+DebugNonSafepoints -XX:-UsePerfData '" +
         workloads + "/Work.java' still 1";
}

std::string StillDart(const std::string& workloads) {
  return "dart '" + workloads + "/dart_work.dart' still 1";
}

std::string StillScript(const std::string& interpreter, const std::string& script) {
  return interpreter + " '" + script + "' still 100";
}

StoppedVm::StoppedVm(const std::string& command, bool generates_code)
    : generates_code_(generates_code),
      output_(popen(("echo $$; exec " + command).c_str(), "r")) {  // NOLINT
  if (!output_ || fscanf(output_, "%d", &pid_) != 1)               // NOLINT
    throw std::runtime_error("cannot start " + command);
  // By the third time in a row, the function has its last tier.
  for (int attempt = 0, times = 0; attempt < 300; ++attempt, kill(pid_, SIGCONT)) {
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    const auto live = FileView::Of(pid_, nullptr)->OpenMemory(pid_);
    if (!live.ok() || !StopInGeneratedCode()) continue;
    pages_.clear();
    const auto memory = std::make_shared<PatchedMemory>(pages_, *live, std::vector<Patch>());
    const auto is_it = [](const std::string& frame) { return frame.find("still:") != frame.npos; };
    times = std::ranges::any_of(ReadIn(memory).frames, is_it) ? times + 1 : 0;
    if (times < 3) continue;
    words_ = memory->TouchedWords();
    // All that is read from now on is in the pages.
    kill(pid_, SIGKILL);
    return;
  }
  kill(pid_, SIGKILL);
  throw std::runtime_error("no snapshot of " + command);
}

StoppedVm::~StoppedVm() { pclose(output_); }

bool StoppedVm::StopInGeneratedCode() {
  kill(pid_, SIGSTOP);
  int status = 0;
  waitpid(pid_, &status, WUNTRACED);
  const GeneratedCode& generated = *this;
  code_ = std::make_unique<LiveCode>(pid_, generated);
  const auto threads = System().ListThreads(pid_);
  return threads.ok() && std::ranges::any_of(*threads, [&](uint32_t tid) {
           if (!ReadRegisters(tid)) return false;
           const CodeSite site = code_->map().At(header_.pc);
           return !generates_code_ || (site.step == CodeSite::Step::kNoRule && !site.place);
         });
}

bool StoppedVm::ReadRegisters(uint32_t tid) {
  // Where the kernel's structure has each register, in DWARF's order; then pc and the thread
  // pointer.
  constexpr int kPlaces[] = {10, 12, 11, 5, 13, 14, 4, 19, 9, 8, 7, 6, 3, 2, 1, 0};
  constexpr int kPc = 16, kThreadPointer = 21;
  uint64_t words[27] = {};
  iovec into{words, sizeof words};
  const auto id = static_cast<pid_t>(tid);
  if (ptrace(PTRACE_SEIZE, id, nullptr, nullptr) != 0) return false;
  waitpid(id, nullptr, __WALL);
  const bool is_read = ptrace(PTRACE_GETREGSET, id, NT_PRSTATUS, &into) == 0;
  ptrace(PTRACE_DETACH, id, nullptr, nullptr);
  header_ = {.pid = static_cast<uint32_t>(pid_),
             .tid = tid,
             .arch = static_cast<uint8_t>(Arch::kX86_64),
             .pc = words[kPc]};
  for (size_t i = 0; i < std::size(kPlaces); ++i) header_.registers[i] = words[kPlaces[i]];
  header_.stack_address = header_.registers[RegistersOf(Arch::kX86_64).sp];
  thread_pointer_ = words[kThreadPointer];
  return is_read;
}

StoppedVm::Reading StoppedVm::Read(const std::vector<Patch>& patches) {
  return ReadIn(std::make_shared<PatchedMemory>(pages_, nullptr, patches));
}

StoppedVm::Reading StoppedVm::ReadIn(const std::shared_ptr<const ByteSource>& memory) {
  ReaderHost host(errands_, pid_, std::make_shared<OnlyMemory>(memory));
  std::unique_ptr<VmReader> reader;
  for (const auto& code : code_->mapped()) {
    if (reader || !code->module() || !code->module()->facts()) continue;
    reader = code->module()->runtime()->MakeReader(host);
    reader->OnFacts(code->module()->facts(), code->mapping);
  }
  if (!reader) return {};
  reader_ = reader.get();
  Capture capture{header_};
  std::string stack;
  for (uint64_t at = header_.stack_address;
       at != thread_pointer_ && at - header_.stack_address < 1 << 16; at += 8)
    stack += ReadPart(*memory, at, 8);
  capture.stack = stack;
  capture.header.stack_size = stack.size();
  (void)memory->ReadAt(header_.pc, {reinterpret_cast<char*>(capture.header.code), 8});
  RecipeRun run;
  TargetMemory at_tick(memory);
  at_tick.Allow(UINT64_MAX);
  std::vector<UnwoundFrame> room(256);
  Unwound unwound{};
  // A reader may give another recipe once it has seen what its first one finds.
  for (int tick = 0; tick < 2; ++tick) {
    capture.header.time_ns = MonotonicNow();
    capture.findings = run.Follow(host.recipe, at_tick, thread_pointer_, capture.header);
    while (reader->Awaits(capture, code_->map())) errands_.WaitUntilIdle(kSecond);
    unwound = code_->Unwind(capture, room);
  }
  const UnwoundCapture whole{capture, unwound.frames, code_->map()};
  Sample sample{.time_ns = static_cast<int64_t>(capture.header.time_ns)};
  std::vector<ScriptFrame> scripts;
  reader->Describe(whole, sample, scripts);
  std::vector<LocationId> locations;
  for (size_t i = scripts.size(); i-- > 0;) locations.push_back(scripts[i].location);
  for (size_t i = 0; i < unwound.frames.size(); ++i) {
    if (!reader->Replace(whole, i, locations) && !unwound.frames[i].place) locations.push_back(0);
  }
  while (!reader->End(0, {})) errands_.WaitUntilIdle(kSecond);
  reader_ = nullptr;
  Reading reading{.is_whole = unwound.end == UnwindEnd::kRoot,
                  .thread = host.thread,
                  .isolate = host.isolates[sample.isolate],
                  .vm_tag = host.strings[sample.vm_tag],
                  .user_tag = host.strings[sample.user_tag]};
  host.locations[0] = {"[unknown]"};
  for (const LocationId location : locations)
    std::ranges::copy(host.locations[location], std::back_inserter(reading.frames));
  return reading;
}

}  // namespace isoprof::test
