// Swapping the parts on the way in and out turns each odd hyperbolic function into its circular twin.
$C complex_swapped_$t($C z) { return complex_$t(z.im, z.re); }

// sinh(x) and cosh(x), each but for a factor that is 1 until x is so large that they could overflow.
$T hyperbolic_pair_$t($T x, $T *sine, $T *cosine) {
    $S large = fabs(x) > ($T)(20);
    $T rise = expm1(large ? fabs(x) * ($T)(0.5f) : fabs(x)), growth = rise + ($T)(1);
    *sine = copysign(($T)(0.5f) * (large ? growth : rise + rise / growth), x);
    *cosine = ($T)(0.5f) * (large ? growth : growth + ($T)(1) / growth);
    return large ? growth : ($T)(1);
}

// growth * wave * extra, where an exact zero beats an infinity or a NaN.
$T modulated_$t($T growth, $T wave, $T extra) {
    $T zero = as_$T((as_$S(growth) ^ as_$S(wave)) & as_$S(($T)(-0.0f)));
    return (growth == ($T)(0)) | (wave == ($T)(0)) ? zero : growth * wave * extra;
}

$C complex_sinh_$t($C z) {
    $T sine, cosine, extra = hyperbolic_pair_$t(z.re, &sine, &cosine);
    $T im = z.im == ($T)(0) ? z.im : cosine * sine_$t(z.im) * extra;
    return with_infinite_modulus_$t(isinf(z.re), complex_$t(modulated_$t(sine, cosine_$t(z.im), extra), im));
}

$C complex_cosh_$t($C z) {
    $T sine, cosine, extra = hyperbolic_pair_$t(z.re, &sine, &cosine);
    $C result = complex_$t(cosine * cosine_$t(z.im) * extra, modulated_$t(sine, sine_$t(z.im), extra));
    return with_infinite_modulus_$t(isinf(z.re), result);
}

// The denominator is a sum of squares, so nothing cancels near the poles.
$C complex_tanh_$t($C z) {
    $T sine, cosine, extra = hyperbolic_pair_$t(z.re, &sine, &cosine);
    $T wave = cosine_$t(z.im), below = sine * sine + (extra > ($T)(1) ? ($T)(0) : wave * wave);
    $S flat = isinf(z.re) | ((extra > ($T)(1)) & isfinite(z.im));
    $T re = flat ? copysign(($T)(1), z.re) : z.re == ($T)(0) ? z.re : sine * cosine / below;
    $T im = sine_$t(z.im) * wave / below / extra / extra;
    $S on_axis = (z.im == ($T)(0)) | (isinf(z.re) & !isfinite(z.im));
    return complex_$t(isfinite(z.im) | flat | (z.re == ($T)(0)) ? re : ($T)(NAN), on_axis ? copysign(($T)(0), z.im) : im);
}

$C complex_sin_$t($C z) { return complex_swapped_$t(complex_sinh_$t(complex_swapped_$t(z))); }

$C complex_cos_$t($C z) { return complex_cosh_$t(complex_$t(-z.im, z.re)); }

$C complex_tan_$t($C z) { return complex_swapped_$t(complex_tanh_$t(complex_swapped_$t(z))); }

// Kahan's method. `re` is the cosine of Re asin z, on the scale at which z.re is its sine; `im` is Im asin z.
$C arcsine_terms_$t($C z) {
    $C below = complex_sqrt_$t(complex_$t(($T)(1) - z.re, -z.im));
    $C above = complex_sqrt_$t(complex_$t(($T)(1) + z.re, z.im));
    $S far = fmax(fabs(z.re), fabs(z.im)) > ($T)(0x1p30f);  // 1 is nothing beside z
    $T adjacent = far ? fabs(z.im) : below.re * above.re - below.im * above.im;
    $T height = far ? log_modulus_$t(z) + ln2_$t() : asinh(below.re * above.im - below.im * above.re);
    return complex_$t(z.re == ($T)(0) ? ($T)(1) : adjacent, copysign(height, z.im));
}

$C complex_asin_$t($C z) {
    $C terms = arcsine_terms_$t(z);
    return complex_$t(atan2(z.re, terms.re), terms.im);
}

$C complex_acos_$t($C z) {
    $C terms = arcsine_terms_$t(z);
    return complex_$t(atan2(terms.re, z.re), -terms.im);
}

$C complex_asinh_$t($C z) { return complex_swapped_$t(complex_asin_$t(complex_swapped_$t(z))); }

$C complex_acosh_$t($C z) {
    $C angle = complex_acos_$t(z);
    return complex_$t(fabs(angle.im), copysign(angle.re, z.im));
}

$C complex_atanh_$t($C z) {
    $T x = fabs(z.re), gap = ($T)(1) - x, to_pole = hypot(gap, z.im);
    $T re = ($T)(0.25f) * log1p(($T)(4) * (x / to_pole / to_pole));
    re = to_pole < ($T)(0x1p-60f) ? ($T)(0.5f) * (ln2_$t() - log(to_pole)) : re;
    re = isinf(to_pole) | (x == ($T)(0)) ? ($T)(0) : re;
    $T im = ($T)(0.5f) * atan2(z.im, ($T)(0.5f) * (gap * (($T)(1) + x) - z.im * z.im));
    return complex_$t(copysign(re, z.re), isinf(z.im) ? copysign(($T)(0.5f) * pi_$t(), z.im) : im);
}

$C complex_atan_$t($C z) { return complex_swapped_$t(complex_atanh_$t(complex_swapped_$t(z))); }
