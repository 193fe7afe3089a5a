// What the scan kernels share. Ahead of it come the types Input, Value and Output, and `take`,
// `join` and `give`, which turn Input into Value, combine two values, and turn Value into Output.
//
// The array is (outer, length, inner), and is scanned along `length`, which is cut into parts.
// A first launch finds each part's total. The second repeats the very same steps and adds what
// came before the part. Each level of a sum thus starts exactly where the last one ended: terms
// of zero change nothing, and positive terms never make it fall.
typedef struct {
    long offset, outer, length, inner, parts, part_length, share, totals_only;
} Parameters;

Value join_totals(global const Value *totals, long count, long step) {
    Value total = totals[0];
    #pragma unroll 8
    for (long part = 1; part < count; part++) total = join(total, totals[part * step]);
    return total;
}
