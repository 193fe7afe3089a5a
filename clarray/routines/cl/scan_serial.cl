// An item steps down STRIP neighbouring columns of one part, in order, BATCH rows at a time.
// It does that for `share` such tasks.
kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void scan(
    global const Input *restrict input, global Output *output, global Value *totals,
    const Parameters p
) {
    const long strips = (p.inner + STRIP - 1) / STRIP, first = get_global_id(0) * p.share;
    const long last = min(first + p.share, p.outer * p.parts * strips);
    long strip = first % strips, part = first / strips % p.parts, slab = first / strips / p.parts;
    for (long task = first; task < last; task++) {
        const long column = strip * STRIP, start = part * p.part_length;
        const long rows = min(p.part_length, p.length - start);
        const long origin = (slab * p.length + start) * p.inner + column;
        const int width = STRIP == 1 ? 1 : min((long)STRIP, p.inner - column);
        const bool stores = !p.totals_only, carries = stores && part > 0;
        global const Input *from = input + p.offset + origin;
        global Output *to = output + (stores ? origin : 0);
        const long first_total = slab * p.parts * p.inner + column;

        Value before[STRIP], running[STRIP];
        for (int c = 0; c < width; c++) {
            running[c] = take(from[c]);
            before[c] = carries ? join_totals(totals + first_total + c, part, p.inner) : running[c];
        }
#define EMIT(at, c) if (stores) to[at] = give(carries ? join(before[c], running[c]) : running[c])
        for (int c = 0; c < width; c++) EMIT(c, c);
        long row = 1;
        for (; BATCH > 1 && row + BATCH <= rows; row += BATCH) {
            Input terms[BATCH];
            #pragma unroll
            for (int r = 0; r < BATCH; r++) terms[r] = from[(row + r) * p.inner];
            #pragma unroll
            for (int r = 0; r < BATCH; r++) {
                running[0] = join(running[0], take(terms[r]));
                EMIT((row + r) * p.inner, 0);
            }
        }
        for (; row < rows; row++)
            for (int c = 0; c < width; c++) {
                running[c] = join(running[c], take(from[row * p.inner + c]));
                EMIT(row * p.inner + c, c);
            }
        for (int c = 0; c < width && !stores; c++)
            totals[first_total + part * p.inner + c] = running[c];

        if (++strip == strips) {
            strip = 0;
            if (++part == p.parts) part = 0, slab++;
        }
    }
}
