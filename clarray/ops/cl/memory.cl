// GPUs split an unaligned vector load into one load for each element. These load the aligned
// words around the address instead, and shift. `ahead` counts vectors, so neighbours share words.
uint funnel(uint low, uint high, uint bits) { return (uint)(upsample(high, low) >> bits); }

uint load_4_bytes(global const uchar *address, int ahead) {
    uint skew = (uint)(size_t)address & 3;
    global const uint *words = (global const uint *)(address - skew) + ahead;
    return funnel(words[0], words[1], skew * 8);
}

uint2 load_8_bytes(global const uchar *address, int ahead) {
    uint skew = (uint)(size_t)address & 7, bits = (skew & 3) * 8;
    global const uint2 *words = (global const uint2 *)(address - skew) + ahead;
    uint2 a = words[0], b = words[1];
    uint x = skew & 4 ? a.y : a.x, y = skew & 4 ? b.x : a.y, z = skew & 4 ? b.y : b.x;
    return (uint2)(funnel(x, y, bits), funnel(y, z, bits));
}

uint4 load_16_bytes(global const uchar *address, int ahead) {
    uint skew = (uint)(size_t)address & 15, bits = (skew & 3) * 8;
    global const uint4 *words = (global const uint4 *)(address - skew) + ahead;
    uint4 a = words[0], b = words[1];
    bool two = skew & 8, one = skew & 4;
    uint s0 = two ? a.z : a.x, s1 = two ? a.w : a.y, s2 = two ? b.x : a.z;
    uint s3 = two ? b.y : a.w, s4 = two ? b.z : b.x, s5 = two ? b.w : b.y;
    uint t0 = one ? s1 : s0, t1 = one ? s2 : s1, t2 = one ? s3 : s2;
    uint t3 = one ? s4 : s3, t4 = one ? s5 : s4;
    return (uint4)(funnel(t0, t1, bits), funnel(t1, t2, bits), funnel(t2, t3, bits), funnel(t3, t4, bits));
}

// CPU runtimes are built on clang, whose extensions are quicker. Other compilers get OpenCL C 1.2.
#ifdef __clang__
#define extension_or(extension, standard) extension
#else
#define extension_or(extension, standard) standard
#endif

// The element may lie outside the buffer, where pointer arithmetic is undefined.
void prefetch_$t(global const $t *data, long offset) {
    extension_or(__builtin_prefetch((global const $t *)((size_t)data + (size_t)offset * sizeof($t))), (void)0);
}

// One instruction on a CPU, where some runtimes build vloadN and vstoreN from single elements.
$T load_unaligned_$t(global const $t *address) {
    typedef $T __attribute__((aligned(1))) loose;
    return extension_or(*(global const loose *)address, vload$N(0, address));
}

$T load_pattern_$t(const $t *address) {
    typedef $T __attribute__((aligned(1))) loose;
    return extension_or(*(const loose *)address, vload$N(0, address));
}

// Writes past the cache when `streaming`, which needs an aligned address. `volatile` keeps the
// compiler from merging the branches.
void store_vector_$t($T x, global $t *address, bool streaming) {
    typedef $T __attribute__((aligned(1))) loose;
#if defined(__has_builtin)
#if __has_builtin(__builtin_nontemporal_store)
    if (streaming) {
        __builtin_nontemporal_store(x, (global $T *)address);
        return;
    }
#endif
#endif
    extension_or(*(volatile global loose *)address = x, vstore$N(x, 0, address));
}

$T gather_$t(global const $t *data, $I$N offsets) {
    $I at[$N];
    $t lanes[$N];
    vstore$N(offsets, 0, at);
    #pragma unroll
    for (int lane = 0; lane < $N; lane++) lanes[lane] = data[at[lane]];
    return vload$N(0, lanes);
}

// Rolls, pads and picks of whole rows mostly ask for neighbours, which a CPU loads far faster.
$T gather_runs_$t(global const $t *data, $I$N offsets) {
    const $I steps[16] = {0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
    bool is_run = all(offsets == offsets.s0 + vload$N(0, steps));
    return is_run ? load_unaligned_$t(data + offsets.s0) : gather_$t(data, offsets);
}

void scatter_$t($T x, global $t *data, $I$N offsets, $I count) {
    $I at[$N];
    $t lanes[$N];
    vstore$N(offsets, 0, at);
    vstore$N(x, 0, lanes);
    #pragma unroll
    for (int lane = 0; lane < $N; lane++)
        if (lane < count) data[at[lane]] = lanes[lane];
}

// The last, short vector of a run. A loop keeps this rare path quick to build.
void store_first_$t($T x, global $t *data, $I count) {
    $t lanes[$N];
    vstore$N(x, 0, lanes);
    #pragma unroll 1
    for (int lane = 0; lane < count; lane++) data[lane] = lanes[lane];
}

// Four rounds of parting even lanes from odd ones transpose 16 vectors of 16.
void store_transposed_$t($T *square, local $t *corner, int pitch) {
    #pragma unroll
    for (int round = 0; round < 4; round++) {
        $T parted[16];
        #pragma unroll
        for (int k = 0; k < 8; k++) {
            parted[k] = ($T)(square[2 * k].even, square[2 * k + 1].even);
            parted[k + 8] = ($T)(square[2 * k].odd, square[2 * k + 1].odd);
        }
        #pragma unroll
        for (int k = 0; k < 16; k++) square[k] = parted[k];
    }
    #pragma unroll
    for (int k = 0; k < 16; k++) *(local $T *)(corner + k * pitch) = square[k];
}
