$U magnitude_$t($T x) { return x < ($T)(0) ? -as_$U(x) : as_$U(x); }

// Integer division neither vectorises nor is quick on a GPU. A float reciprocal that is a shade
// too small finds 19 more bits of the quotient in each round, and ends at most one short.
$T unsigned_quotient_$t($T a, $T b) {
    float$N reciprocal = (float$N)(1.0f - 0x1p-20f) / convert_float$N(b);
    $T quotient = ($T)(0);
    #pragma unroll
    for (int bits = 0; bits < $BITS; bits += 16) {
        $T part = convert_$T(convert_float$N(a) * reciprocal);
        quotient += part;
        a -= part * b;
    }
    return quotient - as_$T(a >= b);
}

// Converting 64 bits to float and back costs more than dividing, but most such values are small.
ulong$N unsigned_quotient_ulong(ulong$N a, ulong$N b) {
    if (any((a | b) > (ulong$N)(UINT_MAX))) return a / b;
    return convert_ulong$N(unsigned_quotient_uint(convert_uint$N(a), convert_uint$N(b)));
}

// A divisor of 0 counts as 1 here; the functions that follow give 0 for it, as NumPy does.
$U truncated_quotient_$t($T a, $T b) {
    $U quotient = unsigned_quotient_$u(magnitude_$t(a), max(magnitude_$t(b), ($U)(1)));
    return (a ^ b) < ($T)(0) ? -quotient : quotient;
}

$T truncated_remainder_$t($T a, $T b) {
    return b == ($T)(0) ? b : as_$T(as_$U(a) - truncated_quotient_$t(a, b) * as_$U(b));
}

$S was_rounded_up_$t($T rest, $T b) { return (rest != ($T)(0)) & ((rest < ($T)(0)) ^ (b < ($T)(0))); }

$T floored_quotient_$t($T a, $T b) {
    $U quotient = truncated_quotient_$t(a, b);
    $T rest = as_$T(as_$U(a) - quotient * as_$U(b));
    return b == ($T)(0) ? b : as_$T(quotient + as_$U(was_rounded_up_$t(rest, b)));
}

$T floored_remainder_$t($T a, $T b) {
    $T rest = truncated_remainder_$t(a, b);
    return rest + (b & as_$T(was_rounded_up_$t(rest, b)));
}

// PoCL's fmod never returns for some operands. Each round divides by b times a power of two that
// leaves a quotient of few bits, so that fma gives the rest exactly.
$T real_fmod_$t($T a, $T b) {
    $T size = fabs(b), rest = isfinite(a) & (size > ($T)(0)) ? fabs(a) : ($T)(NAN);
    $T digits = mantissa_$t(size) * ($T)($BITS == 32 ? 0x1p-19f : 0x1p-47f);
    while (any(rest >= size)) {
        $T step = max(size, digits * as_$T(as_$S(rest) & as_$S(($T)(INFINITY))));
        $T left = fma(-rint(rest / step), step, rest);
        rest = rest >= size ? (left < ($T)(0) ? left + step : left) : rest;
    }
    return copysign(rest, a);
}

$T real_remainder_$t($T a, $T b) {
    $T rest = real_fmod_$t(a, b);
    return was_rounded_up_$t(rest, b) ? rest + b : copysign(rest, b);
}

// Taking the remainder off first keeps the quotient consistent with it: 1 // 0.1 is 9.
$T real_quotient_$t($T a, $T b) {
    $T rest = real_fmod_$t(a, b), near = (a - rest) / b;
    near = was_rounded_up_$t(rest, b) ? near - ($T)(1) : near;
    $T whole = floor(near);
    whole = near - whole > ($T)(0.5f) ? whole + ($T)(1) : whole;
    return b == ($T)(0) ? a / b : as_$T(as_$S(fabs(whole)) | ((as_$S(a) ^ as_$S(b)) & as_$S(($T)(-0.0f))));
}

// Euclid's algorithm, until every lane is done.
$U common_divisor_$t($T x, $T y) {
    $U a = magnitude_$t(x), b = magnitude_$t(y);
    while (any(b != ($U)(0))) {
        $U rest = truncated_remainder_$u(a, b);
        a = b == ($U)(0) ? a : b;
        b = rest;
    }
    return a;
}

$U common_multiple_$t($T x, $T y) {
    return truncated_quotient_$u(magnitude_$t(x), common_divisor_$t(x, y)) * magnitude_$t(y);
}
