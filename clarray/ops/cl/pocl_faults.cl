// In PoCL 3.1 one extreme lane can spoil the others of a vector function. Other drivers get the plain call.
// A huge float angle sends every lane through a range reduction that is wrong for tiny ones, and
// rounds the rest differently. So the others are worked out without it.
#ifdef POCL_DEVICE_ADDRESS_BITS
#define of_angle_float(f, x) \
    (!any(fabs(x) >= 0x1p23f) ? f(x) : fabs(x) >= 0x1p23f ? f(x) : f(fabs(x) >= 0x1p23f ? (float$N)(0) : x))
#else
#define of_angle_float(f, x) f(x)
#endif

#define of_angle_double(f, x) f(x)

$T sine_$t($T x) { return of_angle_$t(sin, x); }

$T cosine_$t($T x) { return of_angle_$t(cos, x); }

$T tangent_$t($T x) { return of_angle_$t(tan, x); }

// A zero or subnormal base, a NaN or a huge operand spoils 64-bit powers, but not in the scalar function.
$T real_power_$t($T base, $T exponent) {
#if defined(POCL_DEVICE_ADDRESS_BITS) && $BITS == 64
    if (!all((fabs(base) >= ($T)(DBL_MIN)) & (fabs(base) + fabs(exponent) <= ($T)(0x1p100f)))) {
        $t bases[$N], exponents[$N];
        vstore$N(base, 0, bases);
        vstore$N(exponent, 0, exponents);
        for (int lane = 0; lane < $N; lane++) bases[lane] = pow(bases[lane], exponents[lane]);
        return vload$N(0, bases);
    }
#endif
    return pow(base, exponent);
}
