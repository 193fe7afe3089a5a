// The exponential never exceeds 1, so nothing overflows and the lower tail keeps its digits.
$T sigmoid_$t($T x) {
    $T small = exp(-fabs(x));
    return (x < ($T)(0) ? small : ($T)(1)) / (($T)(1) + small);
}

// Horner's rule, from the highest power down.
$T polynomial_$t($T x, const $t *terms, int count) {
    $T sum = ($T)(terms[0]);
    #pragma unroll
    for (int term = 1; term < count; term++) sum = mad(sum, x, ($T)(terms[term]));
    return sum;
}

// log1p from 0 to 1. For floats a minimax polynomial, within 1e-7, takes a fraction of the time.
double$N small_log1p_double(double$N x) { return log1p(x); }

float$N small_log1p_float(float$N x) {
    const float terms[] = {
        5.36480360e-3f, -3.00657135e-2f, 7.92044178e-2f, -1.37537926e-1f,
        1.91536501e-1f, -2.48571634e-1f, 3.33213240e-1f, -4.99996483e-1f};
    return mad(polynomial_float(x, terms, 8) * x, x, x);
}

$T softplus_$t($T x) { return (x > ($T)(0) ? x : ($T)(0)) + small_log1p_$t(exp(-fabs(x))); }

// A closed gate gives a zero even for an infinity.
$T gated_$t($T x, $T gate) { return (gate == ($T)(0) ? copysign(gate, x) : x) * gate; }

$T hard_swish_$t($T x) {
    x = x < ($T)(-3) ? ($T)(-3) : x;
    return x < ($T)(3) ? x * (x + ($T)(3)) * (($T)(1) / ($T)(6)) : x;
}

// The normal distribution's tail beyond x, over exp(-x^2 / 2), as minimax rational functions. The
// relative error is about (1 + x^2 / 4) ulps, which is what rounding x^2 costs anyway.
float$N scaled_tail_float(float$N x) {
    const float above[] = {0.0147969561f, 0.110008191f, 0.345374784f, 0.5f};
    const float below[] = {0.0371004678f, 0.275401513f, 0.90781408f, 1.48863045f, 1};
    return polynomial_float(x, above, 4) / polynomial_float(x, below, 5);
}

double$N scaled_tail_double(double$N x) {
    const double above[] = {
        6.449307877228459e-06, 0.000154221458129696, 0.0017831549426311456, 0.012846185329959571,
        0.06268060055678396, 0.21186432825939983, 0.4863813279128127, 0.701202212839079, 0.5};
    const double below[] = {
        1.6166017473466254e-05, 0.0003865758680390332, 0.0044858725772219795, 0.03258718879246847,
        0.16155429683808126, 0.5624934463506387, 1.3675031812856475, 2.2283392674421436,
        2.200288986481058, 1};
    return polynomial_double(x, above, 9) / polynomial_double(x, below, 10);
}

// Past 39 the tail is 0 even as a double.
$T normal_cdf_$t($T x) {
    $T a = fabs(x) < ($T)(39) ? fabs(x) : ($T)(39);
    $T tail = exp2(a * a * literal_$t(-0.72134752044448170368)) * scaled_tail_$t(a);
    return x < ($T)(0) ? tail : ($T)(1) - tail;
}
