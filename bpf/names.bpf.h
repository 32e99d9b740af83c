// Has the kernel name one of its own addresses. That takes microseconds, where /proc/kallsyms takes
// a tenth of a second to read, and shows no address to anyone.
#pragma once

#include "bpf/kernel.bpf.h"

// "NAME", "NAME [MODULE]", or the address in hex if it has no name.
char kernel_name[512];

SEC("raw_tp")
int name_in_kernel(struct bpf_raw_tracepoint_args* context) {
  static const char format[] = "%ps";
  __u64 address = context->args[0];
  bpf_snprintf(kernel_name, sizeof kernel_name, format, &address, sizeof address);
  return 0;
}
