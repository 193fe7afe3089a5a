// Combines values into a target one after another, so that repeated indices act as they do in NumPy.
// Value (row, column) goes to `rows[row] + columns[column]`. The source before this defines
// the types Element and Operand, and `Element combined(Element, Operand)`.
typedef struct { long rows, columns, row_step, column_step, span, unbroken; } Parameters;

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void update(global const POSITION *restrict rows, global const POSITION *restrict columns,
            global const Operand *restrict values, global Element *restrict target,
            const Parameters p) {
#if SORTED
    // Equal rows are neighbours. The item at the start of a run does all of it, for one column.
    long row = get_global_id(0) / p.columns, column = get_global_id(0) % p.columns;
    if (row >= p.rows || (row > 0 && rows[row - 1] == rows[row])) return;
    // Knowing the run's end beforehand lets the loads of its values overlap.
    POSITION own = rows[row];
    long end = row + 1, reach = 1;
    for (; end + reach <= p.rows && rows[end + reach - 1] == own; reach *= 2) end += reach;
    for (reach /= 2; reach; reach /= 2)
        if (end + reach <= p.rows && rows[end + reach - 1] == own) end += reach;
    global Element *place = target + own + columns[column];
    values += column * p.column_step;
    Element total = *place;
    for (; row + 16 <= end; row += 16) {
        global const Operand *next = values + row * p.row_step;
        Operand batch[16];
        #pragma unroll
        for (int k = 0; k < 16; k++) batch[k] = next[k * p.row_step];
        #pragma unroll
        for (int k = 0; k < 16; k++) total = combined(total, batch[k]);
    }
    for (; row < end; row++) total = combined(total, values[row * p.row_step]);
    *place = total;
#else
    // Each item goes through all the rows, for its own span of columns.
    if (p.columns == 1) {
        for (long row = 0; row < p.rows; row++) {
            global Element *place = target + rows[row];
            *place = combined(*place, values[row * p.row_step]);
        }
        return;
    }
    long first = get_global_id(0) * p.span, end = min(first + p.span, p.columns);
    for (long row = 0; row < p.rows; row++) {
        if (p.unbroken) {  // a loop that the compiler can vectorise
            global Element *line = target + rows[row];
            global const Operand *operands = values + row * p.row_step;
            for (long k = first; k < end; k++) line[k] = combined(line[k], operands[k]);
            continue;
        }
        for (long column = first; column < end; column++) {
            global Element *place = target + rows[row] + columns[column];
            *place = combined(*place, values[row * p.row_step + column * p.column_step]);
        }
    }
#endif
}
