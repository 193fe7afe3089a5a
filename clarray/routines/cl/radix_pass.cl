// One pass of a radix sort orders each row by one byte of the keys. A row is cut into `spans`
// of `span` elements, one for each work-group.
#define DIGITS 256

typedef struct { long length, span, spans, shift, is_first, is_last; } Parameters;
