$T fractional_part_$t($T x) { return copysign(isinf(x) ? ($T)(0) : x - trunc(x), x); }

$T mantissa_$t($T x) {
    int$N exponent;
    return frexp(x, &exponent);
}

int$N exponent_$t($T x) {
    int$N exponent;
    frexp(x, &exponent);
    return exponent;
}

// A float's bits count up with its magnitude, so the neighbour is one step away.
float$N next_half(float$N x, float$N target) {
    short$N step = convert_short$N((target > x) ^ (x > 0.0f)) | (short$N)(1);
    float$N next = from_half_bits(to_half_bits(x) + as_ushort$N(step));
    next = x == 0.0f ? copysign((float$N)(0x1p-24f), target) : next;
    return x == target ? x : isunordered(x, target) ? (float$N)(NAN) : next;
}

// The gap away from zero, which is negative for a negative number. After an infinity comes a NaN.
$T spacing_$t($T x) {
    $T gap = as_$T(as_$U(fabs(x)) + ($U)(1)) - fabs(x);
    return x < ($T)(0) ? -gap : gap;
}

// For float16, NumPy takes the gap upwards.
float$N half_spacing(float$N x) { return isinf(x) ? (float$N)(NAN) : next_half(x, (float$N)(INFINITY)) - x; }
