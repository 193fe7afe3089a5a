$C complex_$t($T re, $T im) {
    $C z = {re, im};
    return z;
}

$c complex_lane_$t($t re, $t im) {
    $c z = {re, im};
    return z;
}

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
    $S first = (a.re != a.re) | (a.im != a.im) | (ordered & (b.im == b.im));
    return complex_$t(first ? a.re : b.re, first ? a.im : b.im);
}

$C complex_min_$t($C a, $C b) { return complex_first_if_$t(a, b, a, b); }

$C complex_max_$t($C a, $C b) { return complex_first_if_$t(a, b, b, a); }

$S complex_isnan_$t($C z) { return (z.re != z.re) | (z.im != z.im); }

$C complex_where_$t($S mask, $C a, $C b) { return complex_$t(mask ? a.re : b.re, mask ? a.im : b.im); }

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

$c complex_lane_multiply_$t($c a, $c b) {
    return complex_lane_$t(a.re * b.re - a.im * b.im, a.re * b.im + a.im * b.re);
}

// Small integer exponents multiply, as in NumPy, so that Gaussian integers stay exact.
$c complex_power_$t($c a, $c b) {
    if (b.re == 0 && b.im == 0) return complex_lane_$t(1, 0);
    if (a.re == 0 && a.im == 0) return b.re > 0 ? complex_lane_$t(0, 0) : complex_lane_$t(NAN, NAN);
    if (b.im == 0 && fabs(b.re) < 100 && b.re == trunc(b.re)) {
        int left = (int)fabs(b.re);
        for (; !(left & 1); left >>= 1) a = complex_lane_multiply_$t(a, a);
        $c result = a;
        while (left >>= 1) {
            a = complex_lane_multiply_$t(a, a);
            if (left & 1) result = complex_lane_multiply_$t(result, a);
        }
        if (b.re > 0) return result;
        $C inverse = complex_divide_$t(complex_$t(($T)(1), ($T)(0)), complex_$t(($T)(result.re), ($T)(result.im)));
        return complex_lane_$t(inverse.re.s0, inverse.im.s0);
    }
    $t log_radius = log(hypot(a.re, a.im)), angle = atan2(a.im, a.re);
    $t radius = exp(b.re * log_radius - b.im * angle), turn = b.im * log_radius + b.re * angle;
    return complex_lane_$t(radius * cos(turn), turn == 0 ? turn : radius * sin(turn));
}
