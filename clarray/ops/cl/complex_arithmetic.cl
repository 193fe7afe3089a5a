$C complex_$t($T re, $T im) {
    $C z = {re, im};
    return z;
}

$c complex_lane_$t($t re, $t im) {
    $c z = {re, im};
    return z;
}

$S complex_isnan_$t($C z) { return (z.re != z.re) | (z.im != z.im); }

$C complex_where_$t($S mask, $C a, $C b) { return complex_$t(mask ? a.re : b.re, mask ? a.im : b.im); }

$C complex_multiply_$t($C a, $C b) {
    return complex_$t(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

// Smith's method: scaling by the divisor's larger part avoids overflow.
$C complex_divide_$t($C a, $C b) {
    $S wide = fabs(b.re) >= fabs(b.im), zero = (b.re == ($T)(0)) & (b.im == ($T)(0));
    $T large = wide ? b.re : b.im, small = wide ? b.im : b.re;
    $T ratio = zero ? ($T)(0) : small / large;
    $T scale = ($T)(1) / (zero ? ($T)(0) : large + small * ratio);
    $T re = wide ? a.re + a.im * ratio : a.re * ratio + a.im;
    $T im = wide ? a.im - a.re * ratio : a.im * ratio - a.re;
    return complex_$t((zero ? a.re : re) * scale, (zero ? a.im : im) * scale);
}

// The first operand when it is a NaN, or when it is not above the second and that is no NaN.
$C complex_first_if_$t($C a, $C b, $C low, $C high) {
    $S ordered = (low.re < high.re) | ((low.re == high.re) & (low.im <= high.im));
    return complex_where_$t(complex_isnan_$t(a) | (ordered & (b.im == b.im)), a, b);
}

$C complex_min_$t($C a, $C b) { return complex_first_if_$t(a, b, a, b); }

$C complex_max_$t($C a, $C b) { return complex_first_if_$t(a, b, b, a); }

$C complex_fmin_$t($C a, $C b) {
    return complex_where_$t(complex_isnan_$t(b), a, complex_where_$t(complex_isnan_$t(a), b, complex_min_$t(a, b)));
}

$C complex_fmax_$t($C a, $C b) {
    return complex_where_$t(complex_isnan_$t(b), a, complex_where_$t(complex_isnan_$t(a), b, complex_max_$t(a, b)));
}

$C complex_reciprocal_$t($C z) {
    $S wide = fabs(z.im) <= fabs(z.re);
    $T large = wide ? z.re : z.im, small = wide ? z.im : z.re;
    $T ratio = small / large, scale = large + small * ratio;
    return complex_$t((wide ? ($T)(1) : ratio) / scale, -(wide ? ratio : ($T)(1)) / scale);
}

// One infinite part decides the direction, even beside a NaN.
$C complex_sign_$t($C z) {
    $T radius = hypot(z.re, z.im), zero = ($T)(0), one = ($T)(1);
    $S along_re = isinf(z.re), along_im = isinf(z.im);
    $C axis = complex_$t(along_re ? copysign(one, z.re) : zero, along_im ? copysign(one, z.im) : zero);
    $C unit = complex_$t(z.re / radius, z.im / radius);
    return complex_where_$t((along_re ^ along_im) | (radius == zero), axis, unit);
}
