// Replaces each span's count of a digit by the count in the row's earlier spans, and writes the
// row's total. A group takes COLUMNS digits, and cuts the spans into SLICES.
#define SLICES (GROUP / COLUMNS)

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void radix_offsets(global uint *restrict table, global uint *restrict totals, const Parameters p) {
    local uint sums[SLICES][COLUMNS];
    uint column = get_local_id(0) % COLUMNS, slice = get_local_id(0) / COLUMNS, spans = p.spans;
    size_t target = get_group_id(0) * COLUMNS + column;
    uint share = (spans + SLICES - 1) / SLICES, start = slice * share, end = min(start + share, spans);
    table += target / DIGITS * spans * DIGITS + target % DIGITS;

    uint sum = 0;
    #pragma unroll 8
    for (uint span = start; span < end; span++) sum += table[span * DIGITS];
    sums[slice][column] = sum;
    barrier(CLK_LOCAL_MEM_FENCE);
    sum = 0;
    for (uint earlier = 0; earlier < slice; earlier++) sum += sums[earlier][column];
    #pragma unroll 8
    for (uint span = start; span < end; span++) {
        uint count = table[span * DIGITS];
        table[span * DIGITS] = sum;
        sum += count;
    }
    if (slice == SLICES - 1) totals[target] = sum;
}
