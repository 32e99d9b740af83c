// The label of an expectation that a sound program can miss by chance, because it holds a sampled
// figure against a range. Stream it first:
//
//   EXPECT_NEAR(share, 0.75, 0.05) << kStatistical << "the share of HotThree";
//
// scripts/run_tests.py runs a test again only if every one of its failures carries this label. Do
// not label what must hold in every run, such as a name, an exact count or an exit code.
#pragma once

inline constexpr char kStatistical[] = "[statistical] ";
