// Counts the digits of each span.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void radix_count(global const WORD *restrict input, global uint *restrict table, const Parameters p) {
    local uint counts[DIGITS];
    uint item = get_local_id(0), group = get_group_id(0), shift = p.shift;
    long start = group % (uint)p.spans * p.span;
    uint count = min(p.span, p.length - start);
    input += group / (uint)p.spans * p.length + start;

    for (uint digit = item; digit < DIGITS; digit += GROUP) counts[digit] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint tile = item; tile < count; tile += GROUP * ITEMS) {
        WORD words[ITEMS];  // loaded ahead of the atomics, so that the loads overlap
        #pragma unroll
        for (uint i = 0; i < ITEMS; i++) words[i] = input[min(tile + i * GROUP, count - 1)];
        #pragma unroll
        for (uint i = 0; i < ITEMS; i++)
            if (tile + i * GROUP < count) atomic_inc(&counts[(uchar)(key_of(words[i]) >> shift)]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint digit = item; digit < DIGITS; digit += GROUP)
        table[(size_t)group * DIGITS + digit] = counts[digit];
}
