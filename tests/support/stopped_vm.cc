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

StoppedVm::StoppedVm(const std::string& command, bool generates_code, const std::string& function)
    : generates_code_(generates_code),
      output_(popen(("echo $$; exec " + command).c_str(), "r")) {  // NOLINT
  if (!output_ || fscanf(output_, "%d", &pid_) != 1)               // NOLINT
    throw std::runtime_error("cannot start " + command);
  // By the third time in a row, the function has its last tier.
  for (int attempt = 0, times = 0; attempt < 300; ++attempt, kill(pid_, SIGCONT)) {
    std::this_thread::sleep_for(std::chrono::milliseconds(200));
    times = StopIn(function) ? times + 1 : 0;
    if (times < 3) continue;
    // All that is read from now on is in the pages.
    kill(pid_, SIGKILL);
    return;
  }
  kill(pid_, SIGKILL);
  throw std::runtime_error("no snapshot of " + command);
}

StoppedVm::~StoppedVm() { pclose(output_); }

bool StoppedVm::StopIn(const std::string& function) {
  const auto live = FileView::Of(pid_, nullptr)->OpenMemory(pid_);
  if (!live.ok()) return false;
  kill(pid_, SIGSTOP);
  int status = 0;
  waitpid(pid_, &status, WUNTRACED);
  const GeneratedCode& generated = *this;
  code_ = std::make_unique<LiveCode>(pid_, generated);
  const auto is_it = [&](const std::string& frame) {
    return frame.find(function + ":") != frame.npos;
  };
  const auto threads = System().ListThreads(pid_);
  return threads.ok() && std::ranges::any_of(*threads, [&](uint32_t tid) {
           if (!ReadRegisters(tid)) return false;
           const CodeSite site = code_->map().At(header_.pc);
           if (generates_code_ && (site.step != CodeSite::Step::kNoRule || site.place))
             return false;
           pages_.clear();
           words_of_capture_.clear();
           const auto memory = std::make_shared<PatchedMemory>(pages_, *live, std::vector<Patch>());
           const Reading reading = ReadIn(memory, nullptr, {});
           words_ = memory->TouchedWords();
           if (std::ranges::none_of(reading.frames, is_it)) return false;
           // A reader may take another way, through other pages, for a leaf in native code.
           const std::vector<Patch> none;
           ReadIn(memory, &none, {.leaf = frames_.size() - 1});
           return true;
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

StoppedVm::Reading StoppedVm::Read(const std::vector<Patch>& patches, const Way& way) {
  return ReadIn(std::make_shared<PatchedMemory>(pages_, nullptr, patches), &patches, way);
}

std::vector<Patch> StoppedVm::WordsRead(const Way& way) {
  const std::vector<Patch> none;
  const auto memory = std::make_shared<PatchedMemory>(pages_, nullptr, none);
  ReadIn(memory, &none, way);
  return memory->TouchedWords();
}

void StoppedVm::PatchCapture(uint64_t part, std::span<uint64_t> words,
                             const std::vector<Patch>* patches) {
  const uint64_t start = uint64_t{1} << 63 | part << 32;
  if (!patches) {
    for (size_t i = 0; i < words.size(); ++i) words_of_capture_.push_back({start + i, words[i]});
    return;
  }
  for (const Patch& patch : *patches) {
    if (patch.address - start < words.size()) words[patch.address - start] = patch.word;
  }
}

StoppedVm::Reading StoppedVm::ReadIn(const std::shared_ptr<const ByteSource>& memory,
                                     const std::vector<Patch>* patches, const Way& way) {
  ReaderHost host(errands_, pid_, std::make_shared<OnlyMemory>(memory));
  std::unique_ptr<VmReader> reader;
  for (const auto& code : code_->mapped()) {
    if (reader || !code->module() || !code->module()->facts()) continue;
    reader = way.make ? way.make(host, *code) : code->module()->runtime()->MakeReader(host);
    if (!way.make) reader->OnFacts(code->module()->facts(), code->mapping);
  }
  if (!reader) return {};
  reader_ = reader.get();
  Capture capture{header_};
  if (const size_t leaf = patches ? way.leaf % std::min(way.depth, frames_.size()) : 0; leaf != 0) {
    constexpr ArchRegisters kNames = RegistersOf(Arch::kX86_64);
    capture.header.pc = frames_[leaf].address + 1;
    capture.header.stack_address = capture.header.registers[kNames.sp] = frames_[leaf].sp;
    capture.header.registers[kNames.fp] = frames_[leaf].fp;
  }
  PatchCapture(0, std::span(capture.header.registers, 16), patches);
  PatchCapture(1, {&capture.header.pc, 1}, patches);
  const uint64_t sp = capture.header.stack_address;
  const uint64_t top = way.depth < frames_.size() ? frames_[way.depth].sp : thread_pointer_;
  const uint64_t end = sp + std::min<uint64_t>(top - sp, 1 << 16);
  std::string stack;
  // The words of a larger read would not count as looked at.
  for (uint64_t at = sp; at < end && at == sp + stack.size(); at = (at | 1023) + 1)
    stack += ReadPart(*memory, at, std::min(end, (at | 1023) + 1) - at);
  capture.stack = stack;
  capture.header.stack_size = stack.size();
  (void)memory->ReadAt(capture.header.pc, {reinterpret_cast<char*>(capture.header.code), 8});
  RecipeRun run;
  TargetMemory at_tick(memory);
  at_tick.Allow(UINT64_MAX);
  std::vector<UnwoundFrame> room(256);
  Unwound unwound{};
  std::vector<uint64_t> findings;
  // A reader may give another recipe once it has seen what its first one finds.
  for (int tick = 0; tick < 2; ++tick) {
    capture.header.time_ns = MonotonicNow();
    const auto found = run.Follow(host.recipe, at_tick, thread_pointer_, capture.header);
    findings.assign(found.begin(), found.end());
    PatchCapture(2 + tick, findings, patches);
    capture.findings = findings;
    reader->Foresee(capture, code_->map());
    while (reader->Awaits(capture, code_->map())) errands_.WaitUntilIdle(kSecond);
    unwound = code_->Unwind(capture, room);
  }
  if (!patches) frames_.assign(unwound.frames.begin(), unwound.frames.end());
  const UnwoundCapture whole{capture, unwound.frames, code_->map()};
  Sample sample{.time_ns = static_cast<int64_t>(capture.header.time_ns)};
  std::vector<ScriptFrame> scripts;
  reader->Describe(whole, sample, scripts);
  std::vector<LocationId> locations;
  for (size_t i = scripts.size(); i-- > 0;) locations.push_back(scripts[i].location);
  for (size_t i = 0; i < unwound.frames.size(); ++i) {
    if (!reader->Replace(whole, i, locations) && !unwound.frames[i].place) locations.push_back(0);
  }
  reader->OnSample(sample);
  reader->EndRound({});
  errands_.WaitUntilIdle(kSecond);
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
