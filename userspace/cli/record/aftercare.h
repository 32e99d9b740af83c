// What becomes of a run's finished files: --on-file and --keep-files. The thread that has written a
// file hands it over, the commands run in turn on a thread of their own, and the main thread says
// what has gone wrong.
#pragma once

#include <atomic>
#include <condition_variable>
#include <deque>
#include <memory>
#include <mutex>
#include <optional>
#include <string>
#include <thread>
#include <vector>

#include "cli/record/file_command.h"
#include "cli/record/kept_files.h"
#include "cli/record/record_command.h"
#include "outputs/files/outputs.h"

namespace isoprof {

class Aftercare {
 public:
  static Result<std::unique_ptr<Aftercare>> Create(const RecordArguments& arguments,
                                                   const std::optional<User>& caller,
                                                   std::shared_ptr<const Inheritance> inheritance);
  // It leaves a command that still runs, and starts no other.
  ~Aftercare();

  // For one set of files, on one thread at a time.
  void OnCommitted(const std::vector<Output>& outputs);

  void SayTrouble();
  // Waits for the commands, unless the user asks it to stop.
  void Finish(bool quiet);

 private:
  void RunCommands();
  void Trim();

  std::optional<User> owner_;
  size_t most_kept_ = 0;
  std::optional<FileCommand> command_;
  std::thread thread_;
  std::atomic<bool> is_abandoned_ = false;

  std::mutex files_mutex_;
  std::optional<KeptFiles> kept_;

  std::mutex mutex_;  // never held while a file is touched
  std::condition_variable changed_;
  std::deque<std::vector<std::string>> waiting_;  // the command has the first set now
  std::vector<std::string> trouble_;
};

}  // namespace isoprof
