// Each item searches for LANES values side by side, so that their loads overlap. The elements are
// words as for sorting, or with COMPLEX, pairs of them. The last item reads on into the padding.
typedef struct { long length, size, right; } Parameters;

#if COMPLEX
typedef struct { WORD re, im; } Element;

// A number with a NaN in it follows all others, and a NaN real part counts more.
int nan_class(Element z) { return 2 * (key_of(z.re) == (WORD)-1) + (key_of(z.im) == (WORD)-1); }

bool sorts_before(Element a, Element b) {
    if (nan_class(a) != nan_class(b)) return nan_class(a) < nan_class(b);
    return key_of(a.re) != key_of(b.re) ? key_of(a.re) < key_of(b.re) : key_of(a.im) < key_of(b.im);
}
#else
typedef WORD Element;

bool sorts_before(Element a, Element b) { return key_of(a) < key_of(b); }
#endif

bool is_passed(Element element, Element value, bool right) {
    return right ? !sorts_before(value, element) : sorts_before(element, value);
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void search_sorted(global const Element *restrict sorted, global const Element *restrict values,
                   global long *restrict places, const Parameters p) {
    long first = get_global_id(0) * LANES;
    if (first >= p.size) return;
    Element value[LANES];
    INDEX place[LANES];
    #pragma unroll
    for (int i = 0; i < LANES; i++) value[i] = values[first + i], place[i] = 0;
    for (INDEX range = p.length; range > 1; range -= range / 2) {
        #pragma unroll
        for (int i = 0; i < LANES; i++)
            place[i] += is_passed(sorted[place[i] + range / 2 - 1], value[i], p.right) * (range / 2);
    }
    #pragma unroll
    for (int i = 0; i < LANES; i++)
        place[i] += is_passed(sorted[place[i]], value[i], p.right);
    #pragma unroll
    for (int i = 0; i < LANES; i++)
        if (first + i < p.size) places[first + i] = place[i];
}
