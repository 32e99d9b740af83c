#include "backends/ebpf/kernel_version.h"

#include <gtest/gtest.h>

namespace isoprof {
namespace {

TEST(KernelVersion, IsFoundBehindADistributionsNumbers) {
  EXPECT_EQ(UpstreamVersion("6.3.8-arch1-1", "#1 SMP PREEMPT_DYNAMIC", ""),
            (KernelVersion{6, 3, 8}));
  EXPECT_EQ(UpstreamVersion("6.1.0-9-amd64", "#1 SMP Debian 6.1.27-1 (2023-05-08)", ""),
            (KernelVersion{6, 1, 27}));
  EXPECT_EQ(
      UpstreamVersion("6.1.0-1036-oem", "#36-Ubuntu SMP", "Ubuntu 6.1.0-1036.36-oem 6.1.73\n"),
      (KernelVersion{6, 1, 73}));
}

TEST(KernelVersion, OnlyThoseWithoutTheFixCanFreeze) {
  for (const KernelVersion bad : {KernelVersion{5, 19, 0}, {6, 1, 35}, {6, 2, 16}, {6, 3, 9}})
    EXPECT_TRUE(CanFreezeOnCopy(bad)) << testing::PrintToString(bad);
  for (const KernelVersion good : {KernelVersion{5, 18, 19}, {6, 1, 36}, {6, 3, 10}, {6, 4, 0}})
    EXPECT_FALSE(CanFreezeOnCopy(good)) << testing::PrintToString(good);
}

}  // namespace
}  // namespace isoprof
