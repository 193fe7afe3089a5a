#define to_bool(mask) (convert_uchar$N(mask) & (uchar$N)(1))

// No variable may be a half, so it lies in a union's bytes, which a compiler must let alias.
float$N from_half_bits(ushort$N bits) {
    union { ushort$N bits; uchar bytes[2 * $N]; } place;
    place.bits = bits;
    return vload_half$N(0, (const half *)place.bytes);
}

ushort$N to_half_bits(float$N x) {
    union { ushort$N bits; uchar bytes[2 * $N]; } place;
    vstore_half$N_rte(x, 0, (half *)place.bytes);
    return place.bits;
}

float$N round_half(float$N x) { return from_half_bits(to_half_bits(x)); }

// Rounding to float and then to half could round twice. An inexact float is moved to whichever
// neighbour of x is odd, which cannot be a tie in half.
float$N double_to_half(double$N x) {
    float$N nearest = convert_float$N(x);
    double$N back = convert_double$N(nearest);
    int$N too_big = convert_int$N(fabs(back) > fabs(x)), too_small = convert_int$N(fabs(back) < fabs(x));
    return round_half(as_float$N((as_int$N(nearest) + too_big) | ((too_big | too_small) & 1)));
}

// NaN and values out of range give the lowest integer. Conversions see only values in range.
int$N truncate_int_$t($T x) {
    return convert_int$N(fabs(x) < ($T)(0x1p31f) ? x : ($T)(-0x1p31f));
}

long$N truncate_long_$t($T x) {
    return convert_long$N(fabs(x) < ($T)(0x1p63f) ? x : ($T)(-0x1p63f));
}

ulong$N truncate_ulong_$t($T x) {
    $S high = x >= ($T)(0x1p63f);
    ulong$N low = as_ulong$N(truncate_long_$t(high ? x - ($T)(0x1p63f) : x));
    return low ^ (as_ulong$N(convert_long$N(high)) << 63);
}
