// A constant at full precision. A plain literal is 64 bits wide, which some devices refuse.
#define literal_float(digits) ((float$N)(digits##f))

#define literal_double(digits) ((double$N)(digits))

$T pi_$t(void) { return literal_$t(3.14159265358979323846); }

$T ln2_$t(void) { return literal_$t(0.69314718055994530942); }

$T log2_e_$t(void) { return literal_$t(1.44269504088896340736); }

$T log10_e_$t(void) { return literal_$t(0.43429448190325182765); }

// The distance is 0 between equal infinities too.
$T distance_$t($T a, $T b) { return a == b ? ($T)(0) : fabs(a - b); }

$T log_add_exp_$t($T a, $T b) { return (a > b ? a : b) + log1p(exp(-distance_$t(a, b))); }

$T log_add_exp2_$t($T a, $T b) {
    return (a > b ? a : b) + (a == b ? ($T)(1) : log2_e_$t() * log1p(exp2(-fabs(a - b))));
}

// A NaN in any operand wins, and the upper bound wins over the lower.
$T real_clip_$t($T x, $T low, $T high) {
    x = (x < low) | (low != low) ? low : x;
    return (x > high) | (high != high) ? high : x;
}

// The line through two samples. An infinite sample can give a NaN from one end but not from the other.
$T interpolate_$t($T x, $T x0, $T x1, $T y0, $T y1) {
    $T slope = (y1 - y0) / (x1 - x0), y = slope * (x - x0) + y0;
    y = y == y ? y : slope * (x - x1) + y1;
    y = (x == x0) | (x0 == x1) | ((y != y) & (y0 == y1)) ? y0 : y;
    return x == x ? y : x;
}
