// GPU: counts how often each index below `bins` occurs. With SLOTS, a group counts in local memory
// first, in `copies` interleaved tables, so that neighbouring items use different memory banks.
#define LANES (16 / sizeof(INDEX))

typedef struct { long size, bins, copies, tables; } Parameters;

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void count_shared(global const uint4 *restrict indices, global uint *tables, const Parameters p) {
    uint item = get_local_id(0), copies = p.copies;
    global uint *table = tables + get_group_id(0) % (uint)p.tables * p.bins;
#if SLOTS
    local uint counts[SLOTS];
    uint bins = p.bins;
    for (uint slot = item; slot < bins * copies; slot += GROUP) counts[slot] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    local uint *mine = counts + (item & (copies - 1));
#define COUNT(index) if (index < bins) atomic_inc(mine + (uint)index * copies)
#else
#define COUNT(index) if (index < p.bins) atomic_inc(table + index)
#endif

    size_t vectors = p.size / LANES;
    #pragma unroll 2
    for (size_t at = get_global_id(0); at < vectors; at += get_global_size(0)) {
        union { uint4 bits; INDEX lanes[LANES]; } vector = {indices[at]};
        #pragma unroll
        for (uint lane = 0; lane < LANES; lane++) COUNT(vector.lanes[lane]);
    }
    for (size_t at = vectors * LANES + get_global_id(0); at < p.size; at += get_global_size(0))
        COUNT(((global const INDEX *)indices)[at]);

#if SLOTS
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint bin = item; bin < bins; bin += GROUP) {
        uint sum = 0;
        for (uint copy = 0; copy < copies; copy++)
            sum += counts[bin * copies + ((copy + bin) & (copies - 1))];
        if (sum) atomic_add(table + bin, sum);
    }
#endif
}
