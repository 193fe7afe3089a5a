// OpenCL 1.2 has only 32-bit atomics. The sum is right once every item has finished.
void atomic_add_by_halves(global uint *halves, ulong value) {
    uint low = (uint)value, carry = atomic_add(halves, low) + low < low;
    uint high = (uint)(value >> 32) + carry;
    if (high) atomic_add(halves + 1, high);
}
