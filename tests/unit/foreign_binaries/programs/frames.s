# x64 functions with every kind of frame, and a label wherever the tests ask for the rule.
        .intel_syntax noprefix
        .text
        .globl RtlUserThreadStart

        .seh_proc pushes
pushes: push r12
        .seh_pushreg r12
pushed_one:
        push rbx
        .seh_pushreg rbx
pushed_two:
        sub rsp, 40
        .seh_stackalloc 40
        .seh_endprologue
body:   call pushes
after_call:
        and eax, 0x1234         # after the call's last byte, this reads as jmp [rip + ...]
inner_jump:
        jmp body
cold_jump:
        jmp framed
switch: jmp rax
freeing:
        add rsp, 40
pop_two:
        pop rbx
pop_one:
        pop r12
return: ret
        add rsp, 40
        pop rbx
pop_before_tail_call:
        pop r12
tail_call:
        jmp framed
        add rsp, 40
        pop rbx
        pop r12
indirect_tail_call:
        .byte 0x48
        jmp rax
        .seh_endproc

        .seh_proc framed
framed: push rbp
        .seh_pushreg rbp
        sub rsp, 0x1000
        .seh_stackalloc 0x1000
before_frame:
        lea rbp, [rsp + 32]
        .seh_setframe rbp, 32
        mov [rsp + 64], rsi
        .seh_savereg rsi, 64
        movaps [rsp + 80], xmm6
        .seh_savexmm xmm6, 80
        .seh_endprologue
framed_body:
        mov rsi, [rbp + 32]
        lea rsp, [rbp + 0xfe0]
framed_pop:
        pop rbp
        ret
        .seh_endproc

# As gcc does it: the frame pointer is set before the locals are allocated.
        .seh_proc early_frame
early_frame:
        push rbp
        .seh_pushreg rbp
        mov rbp, rsp
        .seh_setframe rbp, 0
        sub rsp, 48
        .seh_stackalloc 48
        .seh_endprologue
early_body:
        leave
early_tail_call:
        jmp framed
        .seh_endproc

        .seh_proc huge
huge:   sub rsp, 0x200008
        .seh_stackalloc 0x200008
        mov [rsp + 0x100000], rdi
        .seh_savereg rdi, 0x100000
        .seh_endprologue
huge_body:
        add rsp, 0x200008
huge_tail_call:
        jmp framed
        .seh_endproc

        .seh_proc trap
trap:   .seh_pushframe @code
        push rbp
        .seh_pushreg rbp
        .seh_endprologue
trap_body:
        nop
        .seh_endproc

        .seh_proc RtlUserThreadStart
RtlUserThreadStart:
        sub rsp, 40
        .seh_stackalloc 40
        .seh_endprologue
root_body:
        nop
        .seh_endproc

no_entry:
        nop
        ret

# Entries that an assembler does not make: chained, shared, of version 2, and in a loop.
        .globl parent
parent: push rbx
        sub rsp, 32
        nop
piece:  mov [rsp + 48], rsi
piece_body:
        nop
shared: nop
looped: nop
end:    nop

        .section .xdata, "dr"
        .balign 4
parent_info:
        .byte 2, 5, 4, 0, 2, 0x16, 0, 0x06, 5, 0x32, 1, 0x30
piece_info:
        .byte 0x21, 5, 2, 0, 5, 0x64, 6, 0
parent_entry:
        .rva parent, piece, parent_info
looped_info:
        .byte 0x21, 0, 0, 0
        .rva looped, end, looped_info

        .section .pdata, "dr"
        .rva parent, piece, parent_info
        .rva piece, shared, piece_info
        .rva shared, looped, parent_entry + 1
        .rva looped, end, looped_info
