// GPU: counts how often each index below `bins` occurs. With SLOTS, a group counts in local memory
// first, in `copies` interleaved tables, so that neighbouring items use different memory banks.
#define LOADS 4
#define LANES (16 / sizeof(INDEX))

typedef struct { long size, bins, copies, tables; } Parameters;

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void count_shared(global const uint4 *restrict indices, global uint *tables, const Parameters p) {
    uint item = get_local_id(0), copies = p.copies;
    global uint *table = tables + get_group_id(0) % (uint)p.tables * p.bins;
#if SLOTS
    local uint counts[SLOTS];
    uint bins = p.bins;
    for (uint slot = item; slot < (bins + 1) * copies; slot += GROUP) counts[slot] = 0;
    barrier(CLK_LOCAL_MEM_FENCE);
    local uint *mine = counts + (item & (copies - 1));
    // Any other index goes to a spare bin, which saves a branch.
#define COUNT(index) atomic_inc(mine + (index < bins ? (uint)index : bins) * copies)
#else
#define COUNT(index) if (index < p.bins) atomic_inc(table + index)
#endif

    size_t tiles = p.size / (GROUP * LOADS * LANES);
    for (size_t tile = get_group_id(0); tile < tiles; tile += get_num_groups(0)) {
        union { uint4 vectors[LOADS]; INDEX lanes[LOADS * LANES]; } loaded;
        #pragma unroll
        for (uint i = 0; i < LOADS; i++) loaded.vectors[i] = indices[(tile * LOADS + i) * GROUP + item];
        #pragma unroll
        for (uint i = 0; i < LOADS * LANES; i++) COUNT(loaded.lanes[i]);
    }
    size_t rest = tiles * GROUP * LOADS * LANES;
    for (size_t at = rest + get_global_id(0); at < p.size; at += get_global_size(0))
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
