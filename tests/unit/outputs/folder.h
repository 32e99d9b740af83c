// A folder for one test's files.
#pragma once

#include <gtest/gtest.h>

#include <filesystem>
#include <fstream>
#include <random>
#include <set>
#include <string>

#include "compat/file.h"
#include "outputs/files/run_totals.h"
#include "store/file/reader.h"

namespace isoprof {

class InFolder : public testing::Test {
 protected:
  InFolder() { std::filesystem::create_directory(folder_); }
  ~InFolder() override { std::filesystem::remove_all(folder_); }

  std::string Path(const std::string& name) const { return (folder_ / name).string(); }
  void Touch(const std::string& name) const { std::ofstream(folder_ / name) << "older"; }

  std::set<std::string> List() const {
    std::set<std::string> names;
    for (const auto& entry : std::filesystem::directory_iterator(folder_))
      names.insert(entry.path().filename().string());
    return names;
  }

  RunTotals Totals(const std::string& name) const {
    const Result<File> file = File::Open(Path(name));
    if (!file.ok()) throw std::runtime_error(file.error().message);
    const auto source = OpenRecording(*file, name);
    if (!source.ok()) throw std::runtime_error(source.error().message);
    return *CountTotals(**source);
  }

 private:
  const std::filesystem::path folder_ = std::filesystem::temp_directory_path() /
                                        ("isoprof-test-" + std::to_string(std::random_device()()));
};

}  // namespace isoprof
