// The exponential never exceeds 1, so nothing overflows and the lower tail keeps its digits.
$T sigmoid_$t($T x) {
    $T small = exp(-fabs(x));
    return (x < ($T)(0) ? small : ($T)(1)) / (($T)(1) + small);
}

// log1p from 0 to 1. For floats a minimax polynomial, within 1e-7, takes a fraction of the time.
double$N small_log1p_double(double$N x) { return log1p(x); }

float$N small_log1p_float(float$N x) {
    float$N sum = mad(x, (float$N)(5.36480360e-3f), (float$N)(-3.00657135e-2f));
    sum = mad(sum, x, (float$N)(7.92044178e-2f));
    sum = mad(sum, x, (float$N)(-1.37537926e-1f));
    sum = mad(sum, x, (float$N)(1.91536501e-1f));
    sum = mad(sum, x, (float$N)(-2.48571634e-1f));
    sum = mad(sum, x, (float$N)(3.33213240e-1f));
    sum = mad(sum, x, (float$N)(-4.99996483e-1f));
    return mad(sum * x, x, x);
}

$T softplus_$t($T x) { return (x > ($T)(0) ? x : ($T)(0)) + small_log1p_$t(exp(-fabs(x))); }

// A closed gate gives a zero even for an infinity.
$T gated_$t($T x, $T gate) { return (gate == ($T)(0) ? copysign(gate, x) : x) * gate; }

$T hard_swish_$t($T x) {
    x = x < ($T)(-3) ? ($T)(-3) : x;
    return x < ($T)(3) ? x * (x + ($T)(3)) * (($T)(1) / ($T)(6)) : x;
}

double$N normal_cdf_double(double$N x) { return 0.5 * erfc(x * -0.70710678118654752440); }

// The tail is the density times a minimax rational function. Its relative error, 1e-7 (1 + x^2 / 4),
// is about what rounding x^2 costs anyway. Past 15 the tail is 0 as a float.
float$N normal_cdf_float(float$N x) {
    float$N a = fabs(x) < 15.0f ? fabs(x) : (float$N)(15);
    float$N above = mad(a, (float$N)(0.0147969561f), (float$N)(0.110008191f));
    above = mad(mad(above, a, (float$N)(0.345374784f)), a, (float$N)(0.5f));
    float$N below = mad(a, (float$N)(0.0371004678f), (float$N)(0.275401513f));
    below = mad(mad(below, a, (float$N)(0.90781408f)), a, (float$N)(1.48863045f));
    float$N tail = exp2(a * a * -0.72134752f) * (above / mad(below, a, (float$N)(1)));
    return x < 0.0f ? tail : 1.0f - tail;
}
