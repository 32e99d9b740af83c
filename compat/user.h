// The user behind sudo. Root is needed only to sample: the command and the files are the user's.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "base/result.h"

namespace isoprof {

struct User {
  uint32_t id = 0;
  uint32_t group = 0;
  std::vector<uint32_t> groups;
  std::string name;
  std::string home;
};

// Who called sudo. Empty unless this process is root on behalf of another user.
Result<std::optional<User>> SudoCaller();

// The user without rights, for a process that is root. Empty for any other.
std::optional<User> NobodyIfRoot();

// Runs `work` with the user's rights to files, and no others, so that a name or link that the user
// chose cannot make root touch anything. Other threads keep their rights. Without a user, nothing
// changes.
Status WithFileRightsOf(const std::optional<User>& user, const std::function<Status()>& work);

// Keeps only the capabilities that following the targets takes, and passes none on to a program. It
// acts on the calling thread and those that it starts from now on. Fork a command first: an exec
// that wins them back counts as privileged, so that the command would dump no core and lose its
// personality.
void ShedCapabilities();

// Makes the whole process that user, for good. The calling thread keeps the two capabilities that
// it takes to use BPF maps that are open, and to open a deleted library of the user's processes.
Status BecomeUser(const User& user);

}  // namespace isoprof
