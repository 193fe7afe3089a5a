// Sorts as many whole rows as fit in local memory. In each round an element finds its place among
// two sorted runs by a binary search of the other run. Ties go to the left run, which is stable.
// The last row may be cut short.
typedef struct { long size, length, per_group, writes_values, writes_order; } Parameters;

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void merge_sort(global const WORD *restrict input, global WORD *values, global long *order,
                const Parameters p) {
    local WORD keys[GROUP * ITEMS];
    local ushort origins[GROUP * ITEMS];
    long first = get_group_id(0) * p.per_group;
    int item = get_local_id(0), length = p.length, count = min(p.per_group, p.size - first);
    int row[ITEMS], column[ITEMS];

    // Items past the end repeat the last element's reads, and write nothing.
    #pragma unroll
    for (int i = 0; i < ITEMS; i++) {
        int at = min(item + i * GROUP, count - 1);
        column[i] = (uint)at % (uint)length;
        row[i] = at - column[i];
        keys[item + i * GROUP] = key_of(input[first + at]);
        origins[item + i * GROUP] = column[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    for (int run = 1; run < length; run *= 2) {
        WORD key[ITEMS];
        int origin[ITEMS], place[ITEMS];
        #pragma unroll
        for (int i = 0; i < ITEMS; i++) {
            key[i] = keys[row[i] + column[i]];
            origin[i] = origins[row[i] + column[i]];
            place[i] = row[i] + ((column[i] ^ run) & -run);
        }
        // The steps halve down to 1, and 1 is taken twice: together they add up to `run`.
        for (int range = run; range; range /= 2) {
            int step = max(range / 2, 1);
            #pragma unroll
            for (int i = 0; i < ITEMS; i++) {
                int probe = place[i] + step - 1, last = min(row[i] + length, count) - 1;
                WORD other = keys[min(probe, last)];
                bool precedes = other < key[i] || (other == key[i] && (column[i] & run));
                place[i] += precedes && probe <= last ? step : 0;
            }
        }
        barrier(CLK_LOCAL_MEM_FENCE);
        #pragma unroll
        for (int i = 0; i < ITEMS; i++) {
            int at = place[i] + (column[i] & (run - 1)) - (~column[i] & run);
            if (item + i * GROUP < count) keys[at] = key[i], origins[at] = origin[i];
        }
        barrier(CLK_LOCAL_MEM_FENCE);
    }

    #pragma unroll
    for (int i = 0; i < ITEMS; i++) {
        int at = item + i * GROUP;
        if (at < count && p.writes_values) values[first + at] = input[first + row[i] + origins[at]];
        if (at < count && p.writes_order) order[first + at] = origins[at];
    }
}
