// Philox4x32-10 (Salmon, Moraes, Dror and Shaw, 2011): turns a counter into four random words.
void philox(uint$N *words, ulong$N counter_low, ulong$N counter_high, ulong$N key) {
    uint$N a = convert_uint$N(counter_low), b = convert_uint$N(counter_low >> 32);
    uint$N c = convert_uint$N(counter_high), d = convert_uint$N(counter_high >> 32);
    uint$N key_low = convert_uint$N(key), key_high = convert_uint$N(key >> 32);
    #pragma unroll
    for (int turn = 0; turn < 10; turn++) {
        ulong$N first = convert_ulong$N(a) * 0xD2511F53UL, second = convert_ulong$N(c) * 0xCD9E8D57UL;
        a = convert_uint$N(second >> 32) ^ b ^ key_low;
        c = convert_uint$N(first >> 32) ^ d ^ key_high;
        b = convert_uint$N(second);
        d = convert_uint$N(first);
        key_low += 0x9E3779B9u;
        key_high += 0xBB67AE85u;
    }
    words[0] = a, words[1] = b, words[2] = c, words[3] = d;
}

ulong$N random_bits(ulong$N place, ulong$N attempt, ulong$N key) {
    uint$N words[4];
    philox(words, place, attempt, key);
    return upsample(words[0], words[1]);
}

// Below `span`, where 0 stands for 2^64. It is the high word of bits * span (Lemire, 2019), drawn
// again in the few cases that would make some results more likely than others.
ulong$N random_below(ulong$N place, ulong$N key, ulong$N span) {
    ulong$N attempt = 0, bits = random_bits(place, attempt, key);
    if (any(bits * span < span)) {
        ulong$N surplus = -span % max(span, (ulong$N)(1));
        while (any(bits * span < surplus)) {
            attempt += 1UL;
            bits = bits * span < surplus ? random_bits(place, attempt, key) : bits;
        }
    }
    return span == 0UL ? bits : mul_hi(bits, span);
}

// In [0, 1): as many of the leading bits as the type holds exactly.
$T random_fraction_$t(ulong$N place, ulong$N key) {
    uint$N words[4];
    philox(words, place, (ulong$N)(0), key);
    if ($BITS == 32) return convert_$T(as_int$N(words[0] >> 8)) * ($t)(0x1p-24f);
    return (convert_$T(words[0]) + convert_$T(words[1] >> 11) * ($t)(0x1p-21f)) * ($t)(0x1p-32f);
}

// Each device has its own `log` and `sin`. These series use only correctly rounded operations,
// so that they give the same bits everywhere.
// -log(u), for u in (0, 1] made from two words.
$T exponential_from_$t(uint$N high, uint$N low) {
    $T below_high = (convert_$T(low) + ($t)(0.5f)) * ($t)(0x1p-32f);
    $T u = (convert_$T(high) + below_high) * ($t)(0x1p-32f);
    // u = m * 2^exponent, with m within a factor of about sqrt(2) of 1.
    const $s fraction_bits = $BITS == 32 ? 23 : 52;
    $S exponent = (as_$S(u) - as_$S(($T)(0.70710678f))) >> fraction_bits;
    $T m = as_$T(as_$S(u) - (exponent << fraction_bits));
    $T s = (m - ($t)(1)) / (m + ($t)(1)), sum = 0;
    #pragma unroll
    for (int power = $BITS == 32 ? 9 : 21; power > 0; power -= 2)
        sum = sum * (s * s) + ($t)(2) / ($t)(power);
    return convert_$T(convert_int$N(-exponent)) * ln2_$t() - s * sum;
}

$T random_exponential_$t(ulong$N place, ulong$N key) {
    uint$N words[4];
    philox(words, place, (ulong$N)(0), key);
    return exponential_from_$t(words[0], words[1]);
}

// Box and Muller's method. The sine of an angle within a quarter turn of 0 covers every case.
$T random_normal_$t(ulong$N place, ulong$N key) {
    uint$N words[4];
    philox(words, place, (ulong$N)(0), key);
    $T turns = convert_$T(as_int$N(words[2])) + convert_$T(words[3]) * ($t)(0x1p-32f);
    $T angle = turns * (pi_$t() * ($t)(0x1p-32f)), sum = 1;
    #pragma unroll
    for (int power = $BITS == 32 ? 13 : 21; power > 1; power -= 2)
        sum = ($t)(1) - sum * (angle * angle * (($t)(1) / ($t)(power * (power - 1))));
    return sqrt(exponential_from_$t(words[0], words[1]) * ($t)(2)) * (angle * sum);
}
