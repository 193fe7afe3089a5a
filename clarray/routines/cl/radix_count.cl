// A group counts the digits of one span, and notes for each tile how many came before it.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void radix_count(global const WORD *restrict input, global uint *restrict by_tile,
                 global uint *restrict by_span, const Parameters p) {
    local uint counts[DIGITS];
    uint item = get_local_id(0), group = get_group_id(0), row = group / (uint)p.spans;
    uint first = group % (uint)p.spans * p.span, end = min(first + p.span, p.tiles);

    EACH(digit, DIGITS) counts[digit] = 0;
    for (uint tile = first; tile < end; tile++) {
        WORD words[ITEMS];
        uint count = min((long)TILE, p.length - tile * TILE);
        load_words(words, input + row * p.length + tile * TILE, count, item, GROUP);
        EACH(digit, DIGITS) by_tile[(row * p.tiles + tile) * DIGITS + digit] = counts[digit];
        barrier(CLK_LOCAL_MEM_FENCE);
        // The words past the end add to the highest digit's total, which places nothing.
        #pragma unroll
        for (uint i = 0; i < ITEMS; i++) atomic_inc(&counts[digit_of(words[i], p.shift)]);
        barrier(CLK_LOCAL_MEM_FENCE);
    }
    EACH(digit, DIGITS) by_span[(size_t)group * DIGITS + digit] = counts[digit];
}
