// Freestanding, so that it links for any CPU.
volatile int sink;

__attribute__((noinline)) void leaf(void) { sink = 1; }

__attribute__((noinline)) void caller(void) {
  leaf();
  __asm__ volatile("after_call: nop" ::: "memory");
  sink = 2;
}

#define CFI(text) ".cfi_startproc\n" text "\nnop\nnop\n.cfi_endproc\n"
// clang-format off
__asm__(".text\n.globl _start\n"
        "_start: nop\n"
        "_dl_start_user: nop\n"
        "no_entry: nop\n"
        "root:" CFI(".cfi_undefined " RETURN_COLUMN)
        "in_register:" CFI(".cfi_register " RETURN_COLUMN ", 5")
        // The CFA is: lit1, bra +2, const1u 7, breg7 8. Register 3 is the value lit5.
        "signal:" CFI(".cfi_signal_frame\n.cfi_offset 5, -32\n"
                      ".cfi_escape 0x0f, 8, 0x31, 0x28, 2, 0, 0x08, 7, 0x77, 8\n"
                      ".cfi_escape 0x16, 3, 1, 0x35"));
// clang-format on
