// Steps a program under ptrace. Its true stack is kept from the calls, returns and signals that it
// makes, with no unwind table, and at each instruction the unwinder must agree with it.
#include <gtest/gtest.h>
#include <sys/ptrace.h>
#include <sys/uio.h>
#include <sys/user.h>
#include <sys/wait.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <iostream>
#include <map>

#include "tests/support/live_code.h"

namespace isoprof {
namespace {

class Tracee {
 public:
  // Runs it to its first breakpoint.
  explicit Tracee(const std::string& path) : pid_(fork()) {
    if (pid_ == 0) {
      ptrace(PTRACE_TRACEME, 0, 0, 0);
      execl(path.c_str(), "stepped", nullptr);
      _exit(127);
    }
    waitpid(pid_, nullptr, 0);
    Resume(PTRACE_CONT, 0);
    top_ = regs.rsp + 1024;
  }
  Tracee(const Tracee&) = delete;
  ~Tracee() {
    kill(pid_, SIGKILL);
    waitpid(pid_, nullptr, 0);
  }

  pid_t pid() const { return pid_; }

  // Returns the signal that it stopped for.
  int Resume(__ptrace_request how, intptr_t signal) {
    int status = 0;
    if (ptrace(how, pid_, 0, signal) != 0 || waitpid(pid_, &status, 0) < 0 || !WIFSTOPPED(status))
      throw std::runtime_error("the program cannot be traced, or has ended");
    ptrace(PTRACE_GETREGS, pid_, 0, &regs);
    return WSTOPSIG(status);
  }

  uint64_t Word(uint64_t address) const { return ptrace(PTRACE_PEEKDATA, pid_, address, 0); }

  Capture Take() {
    Capture capture{{.arch = static_cast<uint8_t>(Arch::kX86_64),
                     .registers = {regs.rax, regs.rdx, regs.rcx, regs.rbx, regs.rsi, regs.rdi,
                                   regs.rbp, regs.rsp, regs.r8, regs.r9, regs.r10, regs.r11,
                                   regs.r12, regs.r13, regs.r14, regs.r15},
                     .pc = regs.rip,
                     .stack_address = regs.rsp - 128}};
    stack_.resize(top_ - capture.header.stack_address);
    const iovec to[] = {{capture.header.code, 8}, {stack_.data(), stack_.size()}};
    const iovec from[] = {{reinterpret_cast<void*>(regs.rip), 8},
                          {reinterpret_cast<void*>(capture.header.stack_address), stack_.size()}};
    process_vm_readv(pid_, to, 2, from, 2, 0);
    capture.stack = stack_;
    return capture;
  }

  user_regs_struct regs{};

 private:
  const pid_t pid_;
  uint64_t top_ = 0;
  std::vector<char> stack_;
};

bool IsCall(const uint8_t* code) {
  while (*code == 0x66 || *code == 0x67 || *code == 0x3e || *code == 0xf2 || *code >> 4 == 4)
    ++code;
  return code[0] == 0xe8 || (code[0] == 0xff && (code[1] >> 3 & 7) == 2);
}

struct TrueFrame {
  uint64_t resumes_at;
  uint64_t slot;  // the frame is over once the stack pointer is above this
};

class Oracle : public testing::TestWithParam<std::string> {
 protected:
  std::string NameOf(uint64_t address) { return code_.NameOf(address); }

  void Step(const Capture& before) {
    const user_regs_struct& regs = tracee_.regs;
    if (const int signal = tracee_.Resume(PTRACE_SINGLESTEP, 0); signal != SIGTRAP) {
      ++signals_;
      truth_.push_back({regs.rip, regs.rsp - 1});
      tracee_.Resume(PTRACE_SINGLESTEP, signal);
      truth_.push_back({tracee_.Word(regs.rsp), regs.rsp});
    } else if (IsCall(before.header.code)) {
      truth_.push_back({tracee_.Word(regs.rsp), regs.rsp});
    }
    while (regs.rsp > truth_.back().slot) truth_.pop_back();
  }

  // The callers that the unwinder gives must be the innermost of the true ones.
  bool Agrees(const Unwound& ours) const {
    const size_t callers = ours.frames.empty() ? 0 : ours.frames.size() - 1;
    if (callers > truth_.size() || (ours.end == UnwindEnd::kRoot && callers < truth_.size()))
      return false;
    for (size_t i = 1; i <= callers; ++i) {
      if (truth_[truth_.size() - i].resumes_at - ours.frames[i].address > 1) return false;
    }
    return true;
  }

  Tracee tracee_{ISOPROF_STEPPED_DIR "/" + GetParam()};
  LiveCode code_{static_cast<uint32_t>(tracee_.pid())};
  std::vector<TrueFrame> truth_;  // the root first
  int signals_ = 0;
};

INSTANTIATE_TEST_SUITE_P(, Oracle,
                         testing::Values("gcc_O0", "gcc_O2", "clang_O0", "clang_O2", "musl_shared",
                                         "musl_static", "musl_without_tables"),
                         [](const auto& test) { return test.param; });

TEST_P(Oracle, NoInstructionHasAWrongFrame) {
  std::array<UnwoundFrame, 64> room;
  const Unwound start = code_.Unwind(tracee_.Take(), room);
  ASSERT_EQ(NameOf(start.frames.front().address), "main");
  ASSERT_EQ(NameOf(start.frames.back().address), "_start");
  for (size_t i = start.frames.size() - 1; i > 0; --i)
    truth_.push_back({start.frames[i].address + 1, UINT64_MAX});

  int steps = 0;
  int whole = 0;
  std::map<std::string, int> wrong;
  std::map<std::string, int> cut;
  for (Capture capture = tracee_.Take(); capture.header.code[0] != 0xcc; capture = tracee_.Take()) {
    const Unwound ours = code_.Unwind(capture, room);
    ++steps;
    if (!Agrees(ours)) {
      ++wrong[NameOf(capture.header.pc)];
    } else if (ours.end != UnwindEnd::kRoot) {
      ++cut[NameOf(capture.header.pc)];
    } else {
      ++whole;
    }
    Step(capture);
  }
  std::cout << whole << " of " << steps
            << " instructions have their whole stack; cut short: " << testing::PrintToString(cut)
            << "\n";
  EXPECT_EQ(signals_, 1);
  // A stack may be cut only while longjmp or a throw is replacing it, or where code without
  // a table does not show the size of its frame.
  for (const auto& [name, count] : cut) {
    EXPECT_TRUE(name.find("longjmp") != std::string::npos || name.starts_with("_Unwind_R") ||
                name.starts_with("libgcc_s") || name.starts_with("uw_install") ||
                name == "Unprovable" || name.starts_with("libc.so+"))
        << name;
  }
  EXPECT_GT(whole, (GetParam().starts_with("musl") ? 0.99 : 0.95) * steps);
  EXPECT_TRUE(wrong.empty()) << testing::PrintToString(wrong);
}

}  // namespace
}  // namespace isoprof
