// The positions of a mask's true elements. Each work-group takes one span of the mask, a multiple of
// TILE long. With COUNT it counts them; without, it writes them after those of the earlier spans.
// GROUP is the work-group's size, and POSITION the type of the results.
typedef struct { long size, span; } Parameters;

#define TILE (16 * GROUP)

// Bit k is set if the element at `at + k` is true and lies before `end`.
uint true_bits(global const uchar *mask, long at, long end) {
    if (at >= end) return 0;
    uint4 words = *(global const uint4 *)(mask + at);
    uint4 tops = (((words & 0x7f7f7f7fu) + 0x7f7f7f7fu) | words) & 0x80808080u;
    uint4 nibbles = (tops * 0x00204081u) >> 28;
    uint bits = nibbles.x | nibbles.y << 4 | nibbles.z << 8 | nibbles.w << 12;
    return end - at >= 16 ? bits : bits & ((1u << (int)(end - at)) - 1);
}

// Leaves in `sums` each item's total of the values up to its own.
void running_totals(local POSITION *sums, POSITION value) {
    int item = get_local_id(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    sums[item] = value;
    for (int distance = 1; distance < GROUP; distance *= 2) {
        barrier(CLK_LOCAL_MEM_FENCE);
        if (item >= distance) value += sums[item - distance];
        barrier(CLK_LOCAL_MEM_FENCE);
        sums[item] = value;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

#if COUNT

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void count_true(global const uchar *mask, global POSITION *counts, const Parameters p) {
    local POSITION sums[GROUP];
    long start = get_group_id(0) * p.span, end = min(start + p.span, p.size);
    POSITION count = 0;
    for (long at = start + 16 * get_local_id(0); at < end; at += TILE)
        count += popcount(true_bits(mask, at, end));
    running_totals(sums, count);
    if (get_local_id(0) == 0) counts[get_group_id(0)] = sums[GROUP - 1];
}

#else

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void list_true(global const uchar *mask, global const POSITION *counts, global POSITION *positions,
               const Parameters p) {
    local POSITION sums[GROUP];
    int item = get_local_id(0), group = get_group_id(0);
    POSITION earlier = 0;
    for (int other = item; other < group; other += GROUP) earlier += counts[other];
    running_totals(sums, earlier);
    global POSITION *next = positions + sums[GROUP - 1];
    long start = group * p.span, end = min(start + p.span, p.size);
#if GROUP == 1
    global POSITION *stop = next + counts[group];
    for (long at = start; next < stop; at += 16) {
        uint bits = true_bits(mask, at, end);
        if (!bits) continue;
        if (stop - next >= 16) {
            // Storing every position and keeping only the true ones leaves no branch to mispredict.
            #pragma unroll
            for (int lane = 0; lane < 16; lane++) {
                *next = at + lane;
                next += bits >> lane & 1;
            }
        } else {
            for (; bits; bits &= bits - 1) *next++ = at + 31 - clz(bits & -bits);
        }
    }
#else
    local ushort staged[TILE];  // so that neighbouring items store neighbouring results
    for (long tile = start; tile < end; tile += TILE) {
        uint bits = true_bits(mask, tile + 16 * item, end);
        running_totals(sums, popcount(bits));
        int slot = sums[item] - popcount(bits), found = sums[GROUP - 1];
        for (; bits; bits &= bits - 1) staged[slot++] = 16 * item + 31 - clz(bits & -bits);
        barrier(CLK_LOCAL_MEM_FENCE);
        for (int k = item; k < found; k += GROUP) next[k] = tile + staged[k];
        next += found;
    }
#endif
}

#endif
