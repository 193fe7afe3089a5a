// Adding a half first would round twice.
$T round_half_up_$t($T x) {
    $T below = floor(x);
    return x - below >= ($T)(0.5f) ? below + ($T)(1) : below;
}

// A whole number modulo 2^32 or 2^64. Each step is exact; NaN and infinities give 0.
int$N wrapped_int_$t($T x) {
    $T rest = x - rint(x * ($T)(0x1p-32f)) * ($T)(0x1p32f);
    return truncate_int_$t(rest == rest ? rest : ($T)(0));
}

long$N wrapped_long_$t($T x) {
    $T rest = x - rint(x * ($T)(0x1p-64f)) * ($T)(0x1p64f);
    return truncate_long_$t(rest == rest ? rest : ($T)(0));
}

// These two are for unsigned types.
$T saturating_product_$t($T a, $T b) { return a * b | as_$T(mul_hi(a, b) != ($T)(0)); }

$T saturating_power_$t($T base, $T exponent) {
    $T result = ($T)(1);
    for (; any(exponent != ($T)(0)); exponent >>= 1) {
        result = (exponent & ($T)(1)) != ($T)(0) ? saturating_product_$t(result, base) : result;
        base = saturating_product_$t(base, base);
    }
    return result;
}
