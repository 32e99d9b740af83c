# A 32-bit program that spins.
.globl _start
_start: jmp _start
