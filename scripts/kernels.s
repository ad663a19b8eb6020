# Replacements for the field kernels that conda-forge's OpenFOAM v2412 gets wrong in place.
# scripts/repairs.py assembles them, and foam/repair.py writes them over the originals.
#
# Each reads all of an element before it writes any of it, and keeps the original's order of
# operations, so a call that was right before gives the same bits.
#
# On entry, rdi is the result field, with its size at offset 8 and its data at 16. rsi and rdx point
# to the operands' data. GCC lets a caller rely on every register that a local function leaves alone,
# so these change only what all five originals change: rax, rcx, rdx, rdi and xmm0 to xmm7.

.macro kernel name
    .section .\name, "ax"
    mov 16(%rdi), %rax
    mov 8(%rdi), %edi
    mov %rsi, %rcx
    test %edi, %edi
    jle 2f
1:
.endm

# Moves on by the bytes in an element of the result and of each operand.
.macro next result, first, second
    add $\result, %rax
    add $\first, %rcx
    add $\second, %rdx
    dec %edi
    jnz 1b
2:  ret
.endm

.macro product into, first, second
    movsd 8*\first(%rcx), \into
    mulsd 8*\second(%rdx), \into
.endm

.macro store_vector
    movsd %xmm0, (%rax)
    movsd %xmm1, 8(%rax)
    movsd %xmm2, 16(%rax)
.endm

# into = first[a] second[b] + first[c] second[d] + first[e] second[f]
.macro sum_of_products into, a, b, c, d, e, f
    product \into, \a, \b
    product %xmm3, \c, \d
    addsd %xmm3, \into
    product %xmm3, \e, \f
    addsd %xmm3, \into
.endm

# into = first[a] second[b] - first[b] second[a]
.macro determinant into, a, b
    product \into, \a, \b
    product %xmm3, \b, \a
    subsd %xmm3, \into
.endm

.macro cross_product
    determinant %xmm0, 1, 2
    determinant %xmm1, 2, 0
    determinant %xmm2, 0, 1
    store_vector
.endm

.macro exchange a, b
    movsd 8*\a(%rcx), %xmm0
    movsd 8*\b(%rcx), %xmm1
    movsd %xmm1, 8*\a(%rax)
    movsd %xmm0, 8*\b(%rax)
.endm

.macro copy a
    movsd 8*\a(%rcx), %xmm0
    movsd %xmm0, 8*\a(%rax)
.endm

# A tensor is stored as xx xy xz yx yy yz zx zy zz.
kernel transpose
    copy 0
    copy 4
    copy 8
    exchange 1, 3
    exchange 2, 6
    exchange 5, 7
next 72, 72, 0

# A symmetric tensor is stored as xx xy xz yy yz zz.
kernel vector_dot_symmetric
    sum_of_products %xmm0, 0, 0, 1, 1, 2, 2
    sum_of_products %xmm1, 0, 1, 1, 3, 2, 4
    sum_of_products %xmm2, 0, 2, 1, 4, 2, 5
    store_vector
next 24, 24, 48

kernel symmetric_dot_vector
    sum_of_products %xmm0, 0, 0, 1, 1, 2, 2
    sum_of_products %xmm1, 1, 0, 3, 1, 4, 2
    sum_of_products %xmm2, 2, 0, 4, 1, 5, 2
    store_vector
next 24, 48, 24

kernel cross
    cross_product
next 24, 24, 24

kernel constant_cross
    cross_product
next 24, 0, 24
