// Lost records never give a wrong name, a stale process name or a dropped VM.
#include "tests/replay/shell.h"

namespace isoprof {
namespace {

TEST(LostChanges, LeaveTheNamesThatBothSidesAgreeOn) {
  EXPECT_EQ(Replayed(R"(
    map 1 2000 /a
    sample 1 1 2010 1010
    lost
    -map 1 2000 /b
    sample 1 1 2010 1010
    sample 1 1 9010 2010 1010
    sample 1 1 9010 1010
    found
    sample 1 1 2010 1010
  )"),
            R"(
1 sh/sh: sh a
1 sh/sh: [truncated] [unknown]
1 sh/sh: [truncated] libc
1 sh/sh: sh libc
1 sh/sh: sh b
mappings.lost_and_read_again: 1
truncated.changes_lost: 2
)");
}

TEST(LostChanges, CanFollowAMappingThatWasToldWithinTheGap) {
  EXPECT_EQ(Replayed(R"(
    lost
    map 1 2000 /a
    map 1 3000 /stays
    -map 1 2000 /b
    sample 1 1 2010
    sample 1 1 3010
    found
  )"),
            R"(
1 sh/sh: [truncated] [unknown]
1 sh/sh: stays
mappings.lost_and_read_again: 1
truncated.changes_lost: 1
)");
}

TEST(LostChanges, DoNotLetALaterMappingNameAnEarlierSample) {
  EXPECT_EQ(Replayed(R"(
    map 1 2000 /a
    lost
    -map 1 2000 /b
    found
    sample 1 1 2010
    map 1 2000 /a
    sample 1 1 2010
  )"),
            R"(
1 sh/sh: [truncated] [unknown]
1 sh/sh: a
mappings.lost_and_read_again: 1
truncated.changes_lost: 1
)");
}

TEST(LostChanges, TwiceInARowLeaveTheTimeBetweenUnknown) {
  EXPECT_EQ(Replayed(R"(
    lost
    -map 1 2000 /a
    found
    sample 1 1 2010
    lost
    -map 1 2000 /b
    found
    sample 1 1 2010
  )"),
            R"(
1 sh/sh: [truncated] [unknown]
1 sh/sh: b
mappings.lost_and_read_again: 2
truncated.changes_lost: 1
)");
}

TEST(LostChanges, OfAnExecLeaveNoStaleName) {
  EXPECT_EQ(Replayed(R"(
    fork 1 2
    sample 2 2 1010
    lost
    -exec 2 ls
    -map 2 1000 /ls
    -map 2 9000 /libc
    sample 2 2 1010
    found
    sample 2 2 9010 1010
  )"),
            R"(
2 sh/sh: sh
2 [unknown]/[unknown]: [truncated] [unknown]
2 ls/ls: ls libc
mappings.lost_and_read_again: 1
truncated.changes_lost: 1
)");
}

TEST(LostChanges, BeforeAnExecThatIsToldDoNotNameTheOldImageByTheNew) {
  EXPECT_EQ(Replayed(R"(
    lost
    sample 1 1 1010
    found
    sample 1 1 1010
    exec 1 ls
    map 1 1000 /ls
    round
    sample 1 1 1010
  )"),
            R"(
1 [unknown]/[unknown]: [truncated] [unknown]
1 [unknown]/[unknown]: [truncated] [unknown]
1 ls/ls: ls
mappings.lost_and_read_again: 1
truncated.changes_lost: 2
)");
}

TEST(LostChanges, OfARenameAreMadeUpFor) {
  EXPECT_EQ(Replayed(R"(
    sample 1 1 1010
    lost
    -thread 1 5
    -name 1 5 worker
    -name 1 1 daemon
    found
    sample 1 1 1010
    sample 1 5 1010
  )"),
            R"(
1 sh/sh: sh
1 daemon/daemon: sh
1 daemon/worker: sh
mappings.lost_and_read_again: 1
)");
}

TEST(LostChanges, OfAForkLeaveTheChildKnownAfterTheGap) {
  EXPECT_EQ(Replayed(R"(
    lost
    -fork 1 2
    -exec 2 ls
    -map 2 1000 /ls
    sample 2 2 1010
    found
    round
    sample 2 2 1010
  )"),
            R"(
2 [unknown]/[unknown]: [truncated] [unknown]
2 ls/ls: ls
mappings.lost_and_read_again: 1
truncated.changes_lost: 1
)");
}

TEST(LostChanges, OfAParentAreNotInheritedByItsChild) {
  EXPECT_EQ(Replayed(R"(
    map 1 2000 /a
    lost
    -map 1 2000 /b
    found
    fork 1 2
    sample 2 2 2010
    round
    sample 2 2 2010
  )"),
            R"(
2 sh/sh: [truncated] [unknown]
2 sh/sh: b
mappings.lost_and_read_again: 1
truncated.changes_lost: 1
)");
}

TEST(LostChanges, OfAPidsReuseLeaveNothingOfItsLastOwner) {
  EXPECT_EQ(Replayed(R"(
    fork 1 2
    exec 2 ls
    map 2 1000 /ls
    vm 2 old
    round
    sample 2 2 1010
    lost
    -exit 2
    -fork 1 2
    found
    sample 2 2 1010
  )"),
            R"(
2 ls/ls [old]: ls
2 sh/sh: sh
mappings.lost_and_read_again: 1
)");
}

TEST(LostChanges, NeverMakeTheRecorderReadAStranger) {
  Replay replay;
  replay.Run(kShell).Run(R"(
    fork 1 2
    round
    lost
    sample 2 2 1010
    -exit 2
    -stranger 2 other
    -map 2 1000 /secret
    found
  )");
  EXPECT_EQ(replay.Result(), R"(
2 [unknown]/[unknown]: [truncated] [unknown]
mappings.lost_and_read_again: 1
truncated.changes_lost: 1
)");
  EXPECT_EQ(replay.machine().openings, 2);
}

TEST(LostChanges, OfAForkDoNotDropAVmThatHandsOver) {
  EXPECT_EQ(Replayed(R"(
    lost
    -fork 1 2
    -exec 2 vm
    -map 2 1000 /vm
    -vm 2 page
    handover 2
    event 2
    found
    round
    event 2
    sample 2 2 1010
  )"),
            R"(
2 vm/vm [page]: vm
events: 2
mappings.lost_and_read_again: 1
)");
}

TEST(LostChanges, OfAnExecDoNotDropAVmThatHandsOver) {
  EXPECT_EQ(Replayed(R"(
    fork 1 2
    lost
    -exec 2 vm
    -map 2 1000 /vm
    -vm 2 page
    handover 2
    event 2
    found
    sample 2 2 1010
    round
    event 2
  )"),
            R"(
2 vm/vm [page]: vm
events: 2
mappings.lost_and_read_again: 1
)");
}

TEST(LostChanges, DoNotDropAVmThatStartsLate) {
  EXPECT_EQ(Replayed(R"(
    lost
    -vm 1 parent
    sample 1 1 1010
    -fork 1 2
    -vm 2 child
    found
    round
    event 1
    event 2
  )"),
            R"(
1 sh/sh [parent]: sh
events: 2
mappings.lost_and_read_again: 1
)");
}

TEST(MissedForks, AreMadeUpForUnlessAStrangerMayHaveThePid) {
  Replay replay;
  replay.Run(kShell).Run(R"(
    fork 1 2
    fork 1 3
    exec 3 other
    fork 1 4
    exit 4
    stranger 4 stranger
    round
    fork 1 5
    lost
    found
    round
  )");
  EXPECT_EQ(replay.children_made_up(), (std::map<uint32_t, uint32_t>{{2, 1}, {3, 0}}));
}

}  // namespace
}  // namespace isoprof
