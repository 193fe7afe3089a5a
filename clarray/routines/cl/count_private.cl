// Each item adds into zeroed tables of its own, so float sums are the same on every run.
// INTERLEAVED, for a GPU, gives neighbouring items neighbouring elements and table entries.
// A CPU item takes a span, and turns between COPIES tables so that equal indices need not queue.
typedef struct { long size, bins, span; } Parameters;

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1), vec_type_hint(float16)))
void count_private(global const INDEX *restrict indices, global const WEIGHT *restrict weights,
                   global TOTAL *restrict tables, const Parameters p) {
    size_t item = get_global_id(0), bins = p.bins, step = INTERLEAVED ? get_global_size(0) : 1;
    size_t at = INTERLEAVED ? item : item * p.span;
    size_t end = INTERLEAVED ? p.size : min((long)at + p.span, p.size);
    tables += INTERLEAVED ? item : item * COPIES * bins;
#define ADD(copy) if (indices[at] < bins) tables[(copy * bins + indices[at]) * step] += AMOUNT
    while (at + (COPIES - 1) * step < end) {
        #pragma unroll
        for (uint copy = 0; copy < COPIES; copy++, at += step) ADD(copy);
    }
    for (; at < end; at += step) ADD(0);
}
