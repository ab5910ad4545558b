# x86-64 frames of each shape that compilers, linkers and glibc describe. They are unwound, and never run.

    .text
leaf:
    .cfi_startproc
    ret
    .cfi_endproc

# Here rbp is an ordinary register, which the function saves.
withoutFramePointer:
    .cfi_startproc
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    sub $16, %rsp
    .cfi_def_cfa_offset 32
bodyWithoutFramePointer:
    nop
    .cfi_endproc

withFramePointer:
    .cfi_startproc
    push %rbp
    .cfi_def_cfa_offset 16
    .cfi_offset %rbp, -16
    mov %rsp, %rbp
    .cfi_def_cfa_register %rbp
bodyWithFramePointer:
    pop %rbp
    .cfi_def_cfa %rsp, 8
epilogue:
    ret
    .cfi_endproc

# GCC's frame for over-aligned locals. The frame's address is saved at rbp - 8, and the caller's rbp at rbp.
realigned:
    .cfi_startproc
    .cfi_escape 0x0f, 3, 0x76, 0x78, 0x06
    .cfi_escape 0x10, 6, 2, 0x76, 0
    nop
    .cfi_endproc

# The linker's rule for every entry of its table: rsp + 8, and 8 more from the entry's eleventh byte on.
    .balign 16
linkerTable:
    .cfi_startproc
    .cfi_escape 0x0f, 11, 0x77, 8, 0x80, 0, 0x3f, 0x1a, 0x3b, 0x2a, 0x33, 0x24, 0x22
    .skip 11, 0x90
linkerTableAfterPush:
    .skip 5, 0x90
    .cfi_endproc

# As in glibc's return from a handler, the interrupted rsp, rip and rbp are on the stack: here at rsp + 8, 16 and 24.
signalReturn:
    .cfi_startproc
    .cfi_signal_frame
    .cfi_escape 0x0f, 3, 0x77, 8, 0x06
    .cfi_escape 0x10, 16, 2, 0x77, 16
    .cfi_escape 0x10, 6, 2, 0x77, 24
    nop
    .cfi_endproc

threadStart:
    .cfi_startproc
    .cfi_undefined %rip
    nop
    .cfi_endproc

framePointerInOtherRegister:
    .cfi_startproc
    .cfi_register %rbp, %rbx
    nop
    .cfi_endproc

# A sample has none of the registers that the next two need.
frameInOtherRegister:
    .cfi_startproc
    .cfi_def_cfa %r10, 0
    nop
    .cfi_endproc

returnAddressInRegister:
    .cfi_startproc
    .cfi_register %rip, %rdi
    nop
    .cfi_endproc

# rsp * 1
unusualOperation:
    .cfi_startproc
    .cfi_escape 0x0f, 4, 0x77, 0, 0x31, 0x1e
    nop
    .cfi_endproc

# Nine values on the expression's stack.
deepExpression:
    .cfi_startproc
    .cfi_escape 0x0f, 10, 0x30, 0x30, 0x30, 0x30, 0x30, 0x30, 0x30, 0x30, 0x77, 8
    nop
    .cfi_endproc

withoutRule:
    nop
