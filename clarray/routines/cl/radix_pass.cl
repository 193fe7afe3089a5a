// One pass of a radix sort orders each row by one byte of the keys. A row is cut into `tiles`,
// and up to `span` tiles make one of its `spans`.
#define DIGITS 256
#define TILE (GROUP * ITEMS)
// The group shares out `count` indices. A constant trip count lets the compiler drop the loop.
#define EACH(index, count) \
    for (uint turn = 0, index = item; turn < (count + GROUP - 1) / GROUP; turn++, index += GROUP) \
        if (count % GROUP == 0 || index < count)

typedef struct { long length, tiles, span, spans, shift, is_first, is_last; } Parameters;

uint digit_of(WORD word, uint shift) { return (uchar)(key_of(word) >> shift); }

// Past the row's end come words that sort last. Whole tiles skip the checks.
void load_words(WORD *words, global const WORD *tile, uint count, uint first, uint step) {
    if (count == TILE) {
        tile += first;
        #pragma unroll
        for (uint i = 0; i < ITEMS; i++) words[i] = tile[i * step];
    } else {
        #pragma unroll
        for (uint i = 0; i < ITEMS; i++)
            words[i] = first + i * step < count ? tile[first + i * step] : LAST_WORD;
    }
}
