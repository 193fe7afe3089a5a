// Moves one operand's panel, $EXTENT rows or columns by DEPTH terms, through registers into local
// memory. This text is included once for each operand.

// Neighbouring items load neighbours in memory, $WIDTH elements each.
#define ${SIDE}_LOADS ($EXTENT * DEPTH / (ITEMS * $WIDTH))
#define ${SIDE}_RUN ($ALONG_DEPTH ? DEPTH : $EXTENT)
#define ${SIDE}_FAST(load) (item * $WIDTH % ${SIDE}_RUN + load * ITEMS * $WIDTH % ${SIDE}_RUN)
#define ${SIDE}_SLOW(load) (item * $WIDTH / ${SIDE}_RUN + load * ITEMS * $WIDTH / ${SIDE}_RUN)
#define ${SIDE}_TERM(load) ($ALONG_DEPTH ? ${SIDE}_FAST(load) : ${SIDE}_SLOW(load))
#define ${SIDE}_LINE(load) ($ALONG_DEPTH ? ${SIDE}_SLOW(load) : ${SIDE}_FAST(load))

// Lines past the edge repeat the last one. Their results are never stored.
INLINE void ${SIDE}_locate(INDEX *places, uint item, INDEX first, INDEX count, INDEX line_step,
                         INDEX term_step) {
    INDEX last = $ALONG_DEPTH ? count - 1 : (count - 1) / $WIDTH * $WIDTH;
    UNROLLED(load, ${SIDE}_LOADS) {
        INDEX line = min(first + (INDEX)${SIDE}_LINE(load), last);
        places[load] = line * line_step + (INDEX)${SIDE}_TERM(load) * term_step;
    }
}

INLINE void ${SIDE}_fetch($t *held, global const $t *data, const INDEX *places, uint item, uint terms) {
    UNROLLED(load, ${SIDE}_LOADS) {
        bool inside = terms == DEPTH || ${SIDE}_TERM(load) < terms;
#if $WIDTH == 1
        held[load] = inside ? data[places[load]] : 0;
#else
        unpack_quad(inside ? *(global const quad *)(data + places[load]) : (quad)(0), held + load * 4);
#endif
    }
}

INLINE void ${SIDE}_publish(local quad *panel, const $t *held, uint item) {
    UNROLLED(load, ${SIDE}_LOADS) {
#if $WIDTH == 4 && !$ALONG_DEPTH
        panel[${SIDE}_TERM(load) * PITCH($EXTENT) + ${SIDE}_LINE(load) / 4] = pack_quad(held + load * 4);
#else
        local $t *at = (local $t *)(panel + ${SIDE}_TERM(load) * PITCH($EXTENT)) + ${SIDE}_LINE(load);
        UNROLLED(lane, $WIDTH) at[lane * PITCH($EXTENT) * 4] = held[load * $WIDTH + lane];
#endif
    }
}
