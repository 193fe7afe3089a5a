// Roots, exponentials and logarithms, with the special values and branch cuts of C99's Annex G.
// A power of 4 that keeps the modulus from overflowing, and from losing bits as a subnormal.
$T range_scale_$t($C z) {
    $T size = fmax(fabs(z.re), fabs(z.im));
    return size > ($T)(0x1p100f) ? ($T)(0.25f) : size < ($T)(0x1p-100f) ? ($T)(0x1p64f) : ($T)(1);
}

$C complex_scaled_$t($C z, $T factor) { return complex_$t(z.re * factor, z.im * factor); }

$C complex_sqrt_$t($C z) {
    $T scale = range_scale_$t(z), x = fabs(z.re) * scale;
    $T large = sqrt((x + hypot(x, z.im * scale)) * ($T)(0.5f)) / sqrt(scale);
    $T small = large == ($T)(0) ? large : fabs(z.im) / (large + large);
    $S left = z.re < ($T)(0);
    $C root = complex_$t(left ? small : large, copysign(left ? large : small, z.im));
    return complex_where_$t(isinf(z.im), complex_$t(($T)(INFINITY), z.im), root);
}

// Near the unit circle, rounding the modulus would lose most of its logarithm.
$T log_modulus_$t($C z) {
    $T scale = range_scale_$t(z), radius = hypot(z.re * scale, z.im * scale);
    $T large = fmax(fabs(z.re), fabs(z.im)), small = fmin(fabs(z.re), fabs(z.im));
    $T near = ($T)(0.5f) * log1p((large - ($T)(1)) * (large + ($T)(1)) + small * small);
    $T octaves = scale < ($T)(1) ? ($T)(2) : scale > ($T)(1) ? ($T)(-64) : ($T)(0);
    return fabs(radius - ($T)(1)) < ($T)(0.5f) ? near : log(radius) + octaves * ln2_$t();
}

$C complex_log_$t($C z) { return complex_$t(log_modulus_$t(z), atan2(z.im, z.re)); }

$C complex_log2_$t($C z) { return complex_scaled_$t(complex_log_$t(z), log2_e_$t()); }

$C complex_log10_$t($C z) { return complex_scaled_$t(complex_log_$t(z), log10_e_$t()); }

$C complex_log1p_$t($C z) { return complex_log_$t(complex_$t(z.re + ($T)(1), z.im)); }

// The angle is lost when it is not finite, but an infinite modulus stays one.
$C with_infinite_modulus_$t($S infinite, $C z) {
    return complex_$t(infinite & (z.re != z.re) ? ($T)(INFINITY) : z.re, z.im);
}

// A large exponential is applied in two halves, since a part can be finite where it is not.
$C complex_exp_$t($C z) {
    $S large = z.re > ($T)(80);
    $T growth = exp(large ? z.re * ($T)(0.5f) : z.re), extra = large ? growth : ($T)(1);
    $T angle = (z.re == ($T)(-INFINITY)) & !isfinite(z.im) ? copysign(($T)(0), z.im) : z.im;
    $C result = complex_$t(growth * cosine_$t(angle) * extra, angle == ($T)(0) ? angle : growth * sine_$t(angle) * extra);
    return with_infinite_modulus_$t(z.re == ($T)(INFINITY), result);
}

$C complex_exp2_$t($C z) { return complex_exp_$t(complex_scaled_$t(z, ln2_$t())); }

$C complex_expm1_$t($C z) {
    $T half_sine = sine_$t(z.im * ($T)(0.5f));
    return complex_$t(expm1(z.re) * cosine_$t(z.im) - ($T)(2) * half_sine * half_sine, exp(z.re) * sine_$t(z.im));
}

// As in NumPy, exponents of 1 to 3 skip the first multiplication, by 1, which turns infinities to NaN.
$C complex_whole_power_$t($C base, $T exponent) {
    $C one = complex_$t(($T)(1), ($T)(0)), result = one;
    $S skip = (exponent > ($T)(0)) & (exponent < ($T)(4));
    for ($S left = convert_$S(fabs(exponent)); any(left != ($S)(0)); left >>= 1) {
        $S odd = (left & ($S)(1)) != ($S)(0);
        result = complex_where_$t(odd, complex_where_$t(skip, base, complex_multiply_$t(result, base)), result);
        skip &= ~odd;
        base = complex_multiply_$t(base, base);
    }
    return complex_where_$t(exponent < ($T)(0), complex_divide_$t(one, result), result);
}

// Small whole exponents multiply, so that Gaussian integers stay exact.
$C complex_power_$t($C a, $C b) {
    $S whole = (b.im == ($T)(0)) & (fabs(b.re) < ($T)(100)) & (b.re == trunc(b.re));
    $C result = complex_whole_power_$t(a, whole ? b.re : ($T)(0));
    if (!all(whole))
        result = complex_where_$t(whole, result, complex_exp_$t(complex_multiply_$t(b, complex_log_$t(a))));
    $S of_zero = (a.re == ($T)(0)) & (a.im == ($T)(0)) & ((b.re != ($T)(0)) | (b.im != ($T)(0)));
    $T limit = b.re > ($T)(0) ? ($T)(0) : ($T)(NAN);
    return complex_where_$t(of_zero, complex_$t(limit, limit), result);
}
