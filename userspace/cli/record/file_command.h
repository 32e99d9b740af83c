// The command of --on-file. It gets no input, no controlling terminal and none of root's rights.
#pragma once

#include <atomic>
#include <memory>
#include <optional>
#include <string>

#include "base/result.h"
#include "compat/child_process.h"

namespace isoprof {

class FileCommand {
 public:
  // It runs as the `caller` of sudo, or as nobody if root has none.
  static Result<FileCommand> Create(std::string text, std::optional<User> caller,
                                    std::shared_ptr<const Inheritance> inheritance);

  // Waits for its end, or until `is_abandoned` is set, which leaves it running.
  Status Run(const std::string& path, const std::atomic<bool>& is_abandoned) const;

 private:
  std::string text_;
  std::string shell_;
  std::optional<User> caller_;
  std::shared_ptr<const Inheritance> inheritance_;
};

}  // namespace isoprof
