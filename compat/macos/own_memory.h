// Reads this process's memory through the kernel, which fails where a load would fault.
#pragma once

#include <mach/mach.h>

#include <cstddef>
#include <cstdint>

namespace isoprof {

// Copies up to the first page that cannot be read. It uses the thread's one reply port, on
// which code that a signal has interrupted may be waiting, so a handler calls it as a last resort.
inline size_t ReadOwnMemory(void* to, uint64_t from, size_t size) {
  const auto read = [&](size_t offset, size_t count) {
    vm_size_t copied = 0;
    return vm_read_overwrite(mach_task_self(), from + offset, count,
                             reinterpret_cast<vm_address_t>(to) + offset, &copied) == KERN_SUCCESS;
  };
  if (read(0, size)) return size;
  // The call copies all or nothing.
  size_t done = 0;
  while (done < size) {
    const size_t in_page = vm_page_size - (from + done) % vm_page_size;
    const size_t count = in_page < size - done ? in_page : size - done;
    if (!read(done, count)) break;
    done += count;
  }
  return done;
}

}  // namespace isoprof
