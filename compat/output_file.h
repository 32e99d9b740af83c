// A file that appears under its name only once it is complete. Until then it is NAME.partial, and
// an older file of that name stays as it was.
#pragma once

#include <memory>
#include <string>

#include "base/result.h"
#include "compat/file.h"

namespace isoprof {

class OutputFile {
 public:
  static Result<std::unique_ptr<OutputFile>> Create(const std::string& path);

  OutputFile(File file, std::string path) : file_(std::move(file)), path_(std::move(path)) {}
  // Removes the partial file, unless it was committed or kept.
  ~OutputFile();

  File& file() { return file_; }
  const std::string& path() const { return path_; }

  Status Commit();
  // Leaves the partial file for the user, after a failure.
  void KeepPartial() { remove_ = false; }

 private:
  File file_;
  std::string path_;
  bool remove_ = true;
};

}  // namespace isoprof
