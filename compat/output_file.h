// A file that appears under its name only once it is complete. Until then it is NAME.partial, and
// an older file of that name stays as it was.
#pragma once

#include <filesystem>
#include <memory>
#include <string>

#include "base/result.h"
#include "compat/file.h"

namespace isoprof {

std::filesystem::path PathOfUtf8(const std::string& path);
// Whether a file, a folder or a link is called `path`, or is being written under that name.
bool IsNameTaken(const std::string& path);

class OutputFile {
 public:
  static Result<std::unique_ptr<OutputFile>> Create(const std::string& path);
  // Fails if the name is taken. Of several processes that ask for one name, only one gets it.
  static Result<std::unique_ptr<OutputFile>> CreateUnderNewName(const std::string& path);

  explicit OutputFile(std::string path) : path_(std::move(path)) {}
  // Removes the partial file, unless it was committed or kept.
  ~OutputFile();

  File& file() { return file_; }
  const std::string& path() const { return path_; }

  Status Commit();
  // Leaves the partial file for the user, after a failure.
  void KeepPartial() { remove_ = false; }
  // The file can still be read through file().
  void RemovePartial() noexcept;

 private:
  static Result<std::unique_ptr<OutputFile>> CreateAs(const std::string& partial,
                                                      const std::string& path);

  File file_{-1, {}};
  std::string path_;
  bool remove_ = false;
};

}  // namespace isoprof
