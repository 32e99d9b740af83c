// What the runs of a comparison lack, and how they differ in ways that are not the program's.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "profile/diff/diff.h"

namespace isoprof {

// Only BPF sees the kernel's frames.
bool BackendsDiffer(std::span<const MeasuredRun> before, std::span<const MeasuredRun> after);
// The first that is cut off, or empty.
std::string CutFile(std::span<const MeasuredRun> before, std::span<const MeasuredRun> after);
// See NoiseOptions::load.
double HighestLoad(std::span<const MeasuredRun> before, std::span<const MeasuredRun> after);
// See ProfileDiff::doubt.
double Doubt(std::span<const MeasuredRun> before, std::span<const MeasuredRun> after);
// Sentences, for a comparison that has all else.
std::vector<std::string> Warnings(std::span<const MeasuredRun> before,
                                  std::span<const MeasuredRun> after, const ProfileDiff& diff);

}  // namespace isoprof
