// Negative exponents are refused before the kernel is queued.
$T integer_power_$t($T base, $T exponent) {
    $U result = ($U)(1), square = as_$U(base);
    for ($U left = as_$U(exponent); any(left != ($U)(0)); left >>= 1) {
        result = (left & ($U)(1)) != ($U)(0) ? result * square : result;
        square *= square;
    }
    return as_$T(result);
}

// pow(x, 0.5), which differs from sqrt at -0 and -inf.
$T root_$t($T x) { return sqrt((x == ($T)(0)) | (x == ($T)(-INFINITY)) ? fabs(x) : x); }

$T inverse_root_cubed_$t($T x) { return ($T)(1) / root_$t(x) / fabs(x); }
