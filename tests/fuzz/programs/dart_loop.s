# A seed that passes for an AOT snapshot of Dart: a loop with its check for an interrupt, and a stub.
  .text
  .globl _kDartIsolateSnapshotInstructions
  .set _kDartIsolateSnapshotInstructions, 1
  # The search for a loop starts this far before an address.
  .fill 512, 1, 0xcc

  .type spin, @function
spin:
  push %rbp
  mov %rsp, %rbp
1:
  cmp 0x38(%r14), %rsp
  {disp32} jbe 2f
  .fill 8, 1, 0x90
  jmp 1b
2:
  call interrupt@PLT
  jmp 1b
  .size spin, . - spin

  .type AllocationStub_Cart_12, @function
AllocationStub_Cart_12:
  push %rbx
  pop %rbx
  ret
  .size AllocationStub_Cart_12, . - AllocationStub_Cart_12
