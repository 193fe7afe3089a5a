$T fractional_part_$t($T x) { return copysign(isinf(x) ? ($T)(0) : x - trunc(x), x); }

// frexp, from the bits: PoCL's is wrong at both ends of the range.
$T normalized_$t($T x) { return isnormal(x) ? x : x * ($T)(0x1p64f); }

$T mantissa_$t($T x) {
    $S digits = as_$S(normalized_$t(x)) & ~as_$S(($T)(INFINITY));
    return isfinite(x) & (x != ($T)(0)) ? as_$T(digits | as_$S(($T)(0.5f))) : x;
}

int$N exponent_$t($T x) {
    $S field = (as_$S(normalized_$t(x)) & as_$S(($T)(INFINITY))) - as_$S(($T)(0.5f));
    $S exponent = (field >> ($BITS == 32 ? 23 : 52)) - (isnormal(x) ? ($S)(0) : ($S)(64));
    return convert_int$N(isfinite(x) & (x != ($T)(0)) ? exponent : ($S)(0));
}

// A float's bits count up with its magnitude, so the neighbour is one step away.
float$N next_half(float$N x, float$N target) {
    short$N step = convert_short$N((target > x) ^ (x > 0.0f)) | (short$N)(1);
    float$N next = from_half_bits(to_half_bits(x) + as_ushort$N(step));
    next = x == 0.0f ? copysign((float$N)(0x1p-24f), target) : next;
    return x == target ? target : isunordered(x, target) ? (float$N)(NAN) : next;
}

// The gap away from zero, which is negative for a negative number. After an infinity comes a NaN.
$T spacing_$t($T x) {
    $T gap = as_$T(as_$U(fabs(x)) + ($U)(1)) - fabs(x);
    return x < ($T)(0) ? -gap : gap;
}

// For float16, NumPy takes the gap upwards.
float$N half_spacing(float$N x) { return isinf(x) ? (float$N)(NAN) : next_half(x, (float$N)(INFINITY)) - x; }
