// Joins the sorted runs of one row. An element's place is the number of elements before it in all
// the runs. That is much work, but for a short row it costs less than more launches would.
#define AT_ONCE 8

typedef struct { long length, writes_order; } Parameters;

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void merge_runs(global const WORD *restrict runs, global const long *restrict origins,
                global WORD *values, global long *order, const Parameters p) {
    int at = get_global_id(0), length = p.length, place = 0;
    if (at >= length) return;
    WORD key = key_of(runs[at]);
    for (int first = 0; first < length; first += AT_ONCE * RUN) {
        int passed[AT_ONCE] = {0};
        for (int range = RUN; range; range /= 2) {
            int step = max(range / 2, 1);
            #pragma unroll
            for (int i = 0; i < AT_ONCE; i++) {
                int probe = first + i * RUN + passed[i] + step - 1;
                WORD other = key_of(runs[min(probe, length - 1)]);
                bool precedes = other < key || (other == key && probe < at);
                passed[i] += precedes && probe < length ? step : 0;
            }
        }
        #pragma unroll
        for (int i = 0; i < AT_ONCE; i++) place += passed[i];
    }
    values[place] = runs[at];
    if (p.writes_order) order[place] = at / RUN * RUN + origins[at];
}
