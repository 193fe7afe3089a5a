// The exponential never exceeds 1, so nothing overflows and the lower tail keeps its digits.
$T sigmoid_$t($T x) {
    $T small = exp(-fabs(x));
    return (x < ($T)(0) ? small : ($T)(1)) / (($T)(1) + small);
}

$T softplus_$t($T x) { return fmax(x, ($T)(0)) + log1p(exp(-fabs(x))); }

// A closed gate gives a zero even for an infinity.
$T gated_$t($T x, $T gate) { return (gate == ($T)(0) ? copysign(gate, x) : x) * gate; }

$T hard_sigmoid_$t($T x) { return fmin(fmax(x + ($T)(3), ($T)(0)), ($T)(6)) * (($T)(1) / ($T)(6)); }

$T normal_cdf_$t($T x) { return ($T)(0.5f) * erfc(x * literal_$t(-0.70710678118654752440)); }
