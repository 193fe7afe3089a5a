// An item joins one column of one segment; `parts` counts the segments. With IN_BLOCKS the terms
// are first joined in blocks, which keeps the rounding errors of a long sum small.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void join_segments(
    global const Input *restrict input, global const long *restrict starts,
    global Output *restrict output, const Parameters p
) {
    const long task = get_global_id(0), column = task % p.inner;
    const long segment = task / p.inner % p.parts, slab = task / p.inner / p.parts;
    if (slab >= p.outer) return;
    const long start = starts[segment];
    const long end = max(start + 1, segment + 1 < p.parts ? starts[segment + 1] : p.length);
    const long block = IN_BLOCKS ? max(16L, 1L << (64 - clz(end - start)) / 2) : 1;
    global const Input *terms = input + p.offset + slab * p.length * p.inner + column;
    Value total = take(terms[start * p.inner]);
    for (long first = start + 1; first < end; first += block) {
        Value partial = take(terms[first * p.inner]);
        for (long row = first + 1; row < min(first + block, end); row++)
            partial = join(partial, take(terms[row * p.inner]));
        total = join(total, partial);
    }
    output[task] = give(total);
}
