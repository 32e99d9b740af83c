// The few of the kernel's types that the BPF programs use, as a file of BTF. libbpf searches all
// types once for each structure that it relocates, and the kernel has over 100,000 of them.
#pragma once

#include "compat/posix/owners.h"

struct btf;

namespace isoprof {

// `programs` has the programs' own types. The file is invalid if it cannot be made.
UniqueFd ExcerptKernelTypes(const btf* programs);

}  // namespace isoprof
