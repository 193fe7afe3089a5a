// A group computes ROWS by COLUMNS results, and each item keeps ITEM_ROWS by ITEM_COLUMNS of them
// in registers, as blocks of 4 by 4 spread evenly over the tile. While the group multiplies one pair
// of panels in local memory, the next pair is on its way from global memory.

#define DOWN (ROWS / ITEM_ROWS)
#define ACROSS (COLUMNS / ITEM_COLUMNS)
#define ITEMS (DOWN * ACROSS)
// Items that run in step cover a compact patch, and so share their reads of local memory.
#define PATCH (ACROSS < 8 ? ACROSS : 8)
// In quads. The spare one spreads a transposing store over the banks.
#define PITCH(extent) (extent / 4 + 1)
#define INLINE static inline __attribute__((always_inline))
#define UNROLLED(i, count) _Pragma("unroll") for (uint i = 0; i < (count); i++)
#if FLOATING
#define MULTIPLY_ADD fma
#else
#define MULTIPLY_ADD(a, b, c) (a * b + c)
#endif

typedef $t4 quad;
typedef struct { long offset, line_step, term_step, batch_steps[2]; } Operand;
typedef struct {
    long rows, columns, terms, part_length, row_tiles, column_tiles, batches, inner_batches;
    Operand left, right;
} Sizes;

INLINE quad pack_quad(const $t *x) { return (quad)(x[0], x[1], x[2], x[3]); }

INLINE void unpack_quad(quad q, $t *x) { x[0] = q.s0, x[1] = q.s1, x[2] = q.s2, x[3] = q.s3; }

$PANELS

INLINE void read_term($t *a, $t *b, local const quad *left, local const quad *right, uint term) {
    UNROLLED(i, ITEM_ROWS / 4) unpack_quad(left[term * PITCH(ROWS) + i * DOWN], a + i * 4);
    UNROLLED(j, ITEM_COLUMNS / 4) unpack_quad(right[term * PITCH(COLUMNS) + j * ACROSS], b + j * 4);
}

// Going back and forth along the rows keeps one operand of each step from the step before.
INLINE void add_term($t *sums, const $t *a, const $t *b) {
    UNROLLED(i, ITEM_ROWS) UNROLLED(k, ITEM_COLUMNS) {
        uint j = i % 2 ? ITEM_COLUMNS - 1 - k : k;
        sums[i * ITEM_COLUMNS + j] = MULTIPLY_ADD(a[i], b[j], sums[i * ITEM_COLUMNS + j]);
    }
}

kernel __attribute__((reqd_work_group_size(ITEMS, 1, 1)))
void tiled_product(global const $t *left, global const $t *right, global $t *restrict out, Sizes sizes) {
    local quad left_panels[2][DEPTH * PITCH(ROWS)], right_panels[2][DEPTH * PITCH(COLUMNS)];
    uint item = get_local_id(0), group = get_group_id(0);
    uint across = item % PATCH + item / (PATCH * DOWN) * PATCH, down = item / PATCH % DOWN;

    INDEX first_column = (INDEX)(group % (uint)sizes.column_tiles) * COLUMNS;
    group /= (uint)sizes.column_tiles;
    INDEX first_row = (INDEX)(group % (uint)sizes.row_tiles) * ROWS;
    uint matrix = group / (uint)sizes.row_tiles, batch = matrix % (uint)sizes.batches;
    uint outer = batch / (uint)sizes.inner_batches, inner = batch % (uint)sizes.inner_batches;
    long first_term = matrix / (uint)sizes.batches * sizes.part_length;
    INDEX terms = min(sizes.part_length, sizes.terms - first_term);

#define START(x) (x.offset + first_term * x.term_step + outer * x.batch_steps[0] + inner * x.batch_steps[1])
    // Offsets, since after the last panel a pointer would lie outside its buffer.
    long left_at = START(sizes.left), right_at = START(sizes.right);
    INDEX left_places[left_LOADS], right_places[right_LOADS];
    left_locate(left_places, item, first_row, sizes.rows, sizes.left.line_step, sizes.left.term_step);
    right_locate(right_places, item, first_column, sizes.columns, sizes.right.line_step, sizes.right.term_step);

    $t left_held[ROWS * DEPTH / ITEMS], right_held[COLUMNS * DEPTH / ITEMS];
#define FETCH(count) \
    left_fetch(left_held, left + left_at, left_places, item, count), left_at += count * sizes.left.term_step, \
    right_fetch(right_held, right + right_at, right_places, item, count), right_at += count * sizes.right.term_step
#define PUBLISH(side) \
    left_publish(left_panels[side], left_held, item), right_publish(right_panels[side], right_held, item)
#define READ(slot, side, term) \
    read_term(a[slot], b[slot], left_panels[side] + down, right_panels[side] + across, term)

    $t sums[ITEM_ROWS * ITEM_COLUMNS], a[2][ITEM_ROWS], b[2][ITEM_COLUMNS];
    UNROLLED(i, ITEM_ROWS * ITEM_COLUMNS) sums[i] = 0;

    // The short panel comes first, so that the loop checks no bounds.
    uint leading = (terms - 1) % DEPTH + 1, side = 0;
    FETCH(leading);
    PUBLISH(0);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (READ_AHEAD) READ(0, 0, 0);
    for (INDEX remaining = terms - leading; remaining >= 0; remaining -= DEPTH) {
        if (remaining) FETCH(DEPTH);
        UNROLLED(term, DEPTH - READ_AHEAD) {
            READ((term + READ_AHEAD) % 2, side, term + READ_AHEAD);
            add_term(sums, a[term % 2], b[term % 2]);
        }
        side ^= 1;
        PUBLISH(side);
        barrier(CLK_LOCAL_MEM_FENCE);
        if (READ_AHEAD) {
            READ(0, side, 0);
            add_term(sums, a[1], b[1]);
        }
    }

    INDEX rows = sizes.rows, columns = sizes.columns;
    out += matrix * sizes.rows * sizes.columns;
    UNROLLED(i, ITEM_ROWS) UNROLLED(j, ITEM_COLUMNS / 4) {
        INDEX row = first_row + (i / 4 * DOWN + down) * 4 + i % 4;
        INDEX column = first_column + (j * ACROSS + across) * 4;
        const $t *results = sums + i * ITEM_COLUMNS + j * 4;
        if (row < rows && column < columns) {
            global $t *at = out + row * columns + column;
            if (columns % 4 == 0) *(global quad *)at = pack_quad(results);
            else UNROLLED(lane, 4) if (column + lane < columns) at[lane] = results[lane];
        }
    }
}
