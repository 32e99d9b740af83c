#include "compat/background_job.h"

#include "base/attempt.h"
#include "base/throwing.h"
#include "compat/priority.h"

namespace isoprof {

BackgroundJob::~BackgroundJob() {
  if (thread_.joinable()) thread_.join();
}

Status BackgroundJob::Start() noexcept {
  return Attempt([this] {
    thread_ = std::thread([this] {
      RelaxCurrentThread();
      if (CanThrow()) Run();
      is_done_ = true;
    });
  });
}

void BackgroundJob::Run() noexcept {
  status_ = Attempt([this] { return work_(); });
  has_run_ = true;
}

Status BackgroundJob::Finish() noexcept {
  if (thread_.joinable()) thread_.join();
  if (!has_run_) Run();
  return std::move(status_);
}

}  // namespace isoprof
