// Functions as people write them by hand, with no unwind record.
        .intel_syntax noprefix
        .text

#define FUNCTION(name) .globl name; .type name, @function; name:
#define END(name) .size name, . - name

FUNCTION(BareLeaf)
        lea eax, [rdi + 1]
1:      dec edi
        jg 1b
        ret
END(BareLeaf)

// It uses the frame pointer for its own ends, and leaves a stale return address on its stack.
FUNCTION(BusyLeaf)
        push rbp
        push rbx
        lea rbp, [rip + .Lreturned]
        push rbp
        sub rsp, 24
        mov ebx, edi
        test edi, 1
        jz 1f
        add rsp, 32
        pop rbx
        pop rbp
        jmp BareLeaf
1:      lea rsp, [rsp + 32]
        mov eax, ebx
        pop rbx
        pop rbp
        ret
END(BusyLeaf)

FUNCTION(CallsBack)
        push rbp
        mov rbp, rsp
        and rsp, -64
        mov rax, rdi
        mov edi, 3
        call rax
.Lreturned:
        leave
        ret
END(CallsBack)

// Nothing says where its frame ends while it has a size that is computed.
FUNCTION(Unprovable)
        push rbx
        mov rbx, rsp
        sub rsp, rdi
        nop
        mov rsp, rbx
        pop rbx
        ret
END(Unprovable)

        .section .note.GNU-stack, "", @progbits
