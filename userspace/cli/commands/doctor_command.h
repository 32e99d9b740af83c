// The command `doctor`. It returns its exit code.
#pragma once

#include <cstdint>
#include <vector>

namespace isoprof {

struct DoctorArguments {
  std::vector<uint32_t> pids;
  bool json = false;
};
int RunDoctor(const DoctorArguments& arguments);

}  // namespace isoprof
