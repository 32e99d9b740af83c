#include "recorder/drive.h"

#include <algorithm>

#include "base/attempt.h"

namespace isoprof {

Status Drive(Recorder& recorder, Destination& destination, Driver& driver) noexcept {
  return Attempt([&]() -> Status {
    while (driver.GoesOn(recorder)) {
      recorder.Poll(std::min(driver.deadline_ns(), destination.deadline_ns()));
      ISOPROF_TRY(destination.Tend(recorder));
    }
    ISOPROF_ASSIGN(const int64_t cpu_time_ns, driver.BeforeFinish(recorder));
    recorder.Finish(cpu_time_ns);
    driver.AfterFinish(recorder);
    return {};
  });
}

}  // namespace isoprof
