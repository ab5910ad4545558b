// arm64 code in the shape of a sleep in glibc 2.41. It is unwound, and never run.

.macro function name, frameBytes
    .type \name, %function
\name:
    .cfi_startproc
    stp x29, x30, [sp, #-\frameBytes]!
    .cfi_def_cfa_offset \frameBytes
    .cfi_offset x29, -\frameBytes
    .cfi_offset x30, -\frameBytes + 8
    mov x29, sp
.endm

    .text
leaf:
    .cfi_startproc
    svc #0
asleep:
    ret
    .cfi_endproc

function callsLeaf, 32
    bl leaf
afterLeaf:
    .cfi_endproc

function callsLeafTwice, 32
    bl leaf
    bl leaf
    .cfi_endproc

function callsOther, 32
    bl callsLeaf
    .cfi_endproc

// As Clang does, this keeps its return address at the top of its frame.
savesAtTop:
    .cfi_startproc
    sub sp, sp, #32
    stp x29, x30, [sp, #16]
    .cfi_def_cfa_offset 32
    .cfi_offset x29, -16
    .cfi_offset x30, -8
    bl leaf
    .cfi_endproc

function outer, 16
    bl callsLeaf
afterCallsLeaf:
    bl callsLeafTwice
afterCallsLeafTwice:
    bl callsOther
afterCallsOther:
    bl savesAtTop
afterSavesAtTop:
    ret
    .cfi_endproc
