// Refers to the library in a way that neither --as-needed nor --gc-sections drops.
#include "hooks/assembly.inc"

    .section .init_array, "aw", %init_array
    .p2align 3
    .quad ANCHOR
