// One level of a sum over each run of equal keys, in place. The partial sums lie at the start of
// each run and at the multiples of `stride`; afterwards, at the multiples of FAN_IN * stride.
// An item reads only places that no item writes.
typedef struct { long size, stride; } Parameters;

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void add_runs(global const INDEX *keys, global double *sums, Parameters p) {
    const long at = get_global_id(0), block = FAN_IN * p.stride;
    if (at >= p.size) return;
    const INDEX key = keys[at];
    if ((at & (block - 1)) && keys[at - 1] == key) return;
    const long end = min((at | (block - 1)) + 1, p.size);
    double total = sums[at];
    for (long next = (at | (p.stride - 1)) + 1; next < end && keys[next] == key; next += p.stride)
        total += sums[next];
    sums[at] = total;
}
