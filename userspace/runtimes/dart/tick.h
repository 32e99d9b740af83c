// What is read of Dart at the tick. An isolate moves between threads with each message, and may be
// gone when the recorder looks, so even its name is copied then.
#pragma once

#include <cstdint>
#include <span>
#include <string_view>
#include <vector>

#include "bpf/recipe.h"
#include "runtimes/dart/layout.h"

namespace isoprof::dart {

constexpr unsigned kThreadRegister = 14;

// Until the layout is known. Dart's code has its Thread in a register, so this copies the Thread if
// a variable of the thread holds the same.
isoprof_recipe WriteSearchRecipe();

struct SearchTick {
  explicit SearchTick(std::span<const uint64_t> findings);

  uint64_t thread_pointer = 0;
  uint64_t thread = 0;  // 0 if there is no copy
  int slot = 0;
  std::span<const uint64_t> words;
};

isoprof_recipe WriteRecipe(const Layout& layout);

// The findings of that recipe as they are now, for a capture from before the process had it.
std::vector<uint64_t> FollowLate(TargetMemory& memory, const Layout& layout,
                                 uint64_t thread_pointer);

struct Tick {
  Tick() = default;
  // `findings` start with the recipe's id, and must outlive this.
  explicit Tick(std::span<const uint64_t> findings);

  // Empty if it is not known.
  std::string_view VmTag(const Layout& layout) const;

  uint64_t thread_pointer = 0;
  uint64_t thread = 0;  // 0 unless the thread is in the VM
  uint64_t vm_tag = 0;
  bool is_hidden = false;  // it works for a whole group of isolates just now
  uint64_t port = 0;       // it stands for the isolate; 0 for none
  bool is_mutator = false;
  std::string_view name;  // cut at 64 bytes
  uint64_t user_tag = 0;  // its id
  uint64_t user_tag_object = 0;
};

}  // namespace isoprof::dart
