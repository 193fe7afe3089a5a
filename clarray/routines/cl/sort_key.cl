// Sort kernels move elements as unsigned words of type WORD, and order them by KEY, an expression
// of `bits`. So no element changes, not even a NaN's payload or the sign of a zero.
// No word has a higher key than LAST_WORD.
WORD key_of(WORD bits) { return KEY; }
