#include "compat/linux/process_memory.h"

#include <gtest/gtest.h>
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "compat/linux/proc.h"
#include "compat/process.h"

namespace isoprof {
namespace {

TEST(ProcessMemory, SharesFewDescriptorsAndNeverLeadsToAnotherImage) {
  static constexpr char kText[] = "in both";
  const auto reads = [](const ByteSource& memory) {
    char copy[sizeof kText] = {};
    return memory.ReadAt(reinterpret_cast<uintptr_t>(kText), copy).ok() &&
           copy == std::string(kText);
  };
  const pid_t child = fork();
  if (child == 0) {
    raise(SIGSTOP);
    execlp("sleep", "sleep", "100", nullptr);
    _exit(1);
  }
  waitpid(child, nullptr, WUNTRACED);
  const auto of_child = *OpenProcessMemory(child);
  const size_t before = NumberedEntries("/proc/self/fd")->size();
  std::vector<std::shared_ptr<const ByteSource>> own(kMaxOpenMemories + 100);
  for (auto& memory : own) memory = *OpenProcessMemory(getpid());
  EXPECT_TRUE(reads(*of_child));
  for (const auto& memory : own) EXPECT_TRUE(reads(*memory));
  EXPECT_LT(NumberedEntries("/proc/self/fd")->size(), before + kMaxOpenMemories);

  kill(child, SIGCONT);
  while (ThreadName(child, child) != "sleep") usleep(1000);
  char byte = 0;
  const Result<size_t> refused = of_child->ReadAt(reinterpret_cast<uintptr_t>(kText), {&byte, 1});
  EXPECT_EQ(refused.error().message, "the process has ended, or runs another program");
  kill(child, SIGKILL);
  waitpid(child, nullptr, 0);
}

}  // namespace
}  // namespace isoprof
