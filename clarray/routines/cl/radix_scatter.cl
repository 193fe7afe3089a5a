// Moves each span's elements to their places, a tile at a time. A tile is first put in order in
// local memory, so that neighbouring items write to neighbouring addresses.
// With INDEXED, each element's first position travels along: as a uint, and as a long at the end.
#define TILE (GROUP * ITEMS)
#define TEAM (GROUP < 32 ? GROUP : 32)
#define TEAMS (GROUP / TEAM)
#define EACH_DIGIT for (uint digit = item; digit < DIGITS; digit += GROUP)

// `peers_of` gives the mask of the team's items that hold the same digit.
#ifdef __NV_CL_C_VERSION
#define TEAM_BARRIER asm volatile("bar.warp.sync 0xffffffff;" ::: "memory")
uint peers_of(uint digit) {
    uint peers = ~0u;
    #pragma unroll
    for (uint bit = 1; bit < DIGITS; bit *= 2) {
        uint alike;
        asm volatile("{ .reg .pred set; and.b32 %0, %1, %2; setp.ne.u32 set, %0, 0;"
                     "vote.sync.ballot.b32 %0, set, 0xffffffff; @!set not.b32 %0, %0; }"
                     : "=r"(alike) : "r"(digit), "r"(bit));
        peers &= alike;
    }
    return peers;
}
#else
#define TEAM_BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#define NEEDS_MASKS
uint peers_of(uint digit, local uint *masks, uint lane) {
    atomic_or(&masks[digit], 1u << lane);
    TEAM_BARRIER;
    return masks[digit];
}
#endif

// Prepares `sum_before`, from DIGITS counts in 16 chunks of 16.
void scan_chunks(local uint *counts, local uint *chunks, uint item) {
    barrier(CLK_LOCAL_MEM_FENCE);
    for (uint chunk = item; chunk < 16; chunk += GROUP) {
        uint sum = 0;
        #pragma unroll
        for (uint i = 0; i < 16; i++) {
            uint count = counts[chunk * 17 + i];
            counts[chunk * 17 + i] = sum;
            sum += count;
        }
        chunks[chunk] = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
}

// A gap after each chunk spreads the chunks over the memory banks.
uint padded_digit(uint digit) { return digit + digit / 16; }

uint sum_before(local const uint *counts, local const uint *chunks, uint digit) {
    uint sum = counts[padded_digit(digit)];
    #pragma unroll
    for (uint chunk = 0; chunk < 15; chunk++) sum += chunk < digit / 16 ? chunks[chunk] : 0;
    return sum;
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void radix_scatter(global const WORD *restrict input, global const uint *restrict origins,
                   global const uint *restrict table, global const uint *restrict totals,
                   global WORD *output, global uint *order, const Parameters p) {
    local WORD staged[TILE];
    local uint staged_origins[INDEXED ? TILE : 1];
    local ushort team_counts[TEAMS][DIGITS];
    local uint counts[DIGITS + 16], chunks[16], next[DIGITS], distances[DIGITS];
    uint item = get_local_id(0), lane = item % TEAM, team = item / TEAM;
    uint group = get_group_id(0), row = group / (uint)p.spans, shift = p.shift;
    uint start = group % (uint)p.spans * p.span, end = min(start + p.span, p.length);
    long row_start = row * p.length;
#ifdef NEEDS_MASKS
    local uint masks[TEAMS][DIGITS];
    for (uint digit = lane; digit < DIGITS; digit += TEAM) masks[team][digit] = 0;
#endif

    EACH_DIGIT counts[padded_digit(digit)] = totals[(size_t)row * DIGITS + digit];
    scan_chunks(counts, chunks, item);
    EACH_DIGIT next[digit] = sum_before(counts, chunks, digit) + table[(size_t)group * DIGITS + digit];

    for (uint tile = start; tile < end; tile += TILE) {
        uint mine = tile + team * TEAM * ITEMS + lane;
        WORD words[ITEMS];
        uint ranks[ITEMS];  // the digit, and above it the rank among the team's equal digits
        #pragma unroll
        for (uint i = 0; i < ITEMS; i++) words[i] = input[row_start + min(mine + i * TEAM, end - 1)];
        for (uint digit = lane; digit < DIGITS; digit += TEAM) team_counts[team][digit] = 0;
        TEAM_BARRIER;

        #pragma unroll
        for (uint i = 0; i < ITEMS; i++) {
            // What lies past the end takes the last digit, and so the tile's last places.
            uint digit = mine + i * TEAM < end ? (uchar)(key_of(words[i]) >> shift) : DIGITS - 1;
#ifdef NEEDS_MASKS
            uint peers = peers_of(digit, masks[team], lane);
#else
            uint peers = peers_of(digit);
#endif
            uint rank = team_counts[team][digit] + popcount(peers & ((1u << lane) - 1));
            ranks[i] = rank * DIGITS + digit;
            TEAM_BARRIER;
            if (peers >> lane == 1) {
                team_counts[team][digit] = rank + 1;
#ifdef NEEDS_MASKS
                masks[team][digit] = 0;
#endif
            }
            TEAM_BARRIER;
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        EACH_DIGIT {
            uint sum = 0;
            #pragma unroll
            for (uint t = 0; t < TEAMS; t++) sum += team_counts[t][digit];
            counts[padded_digit(digit)] = sum;
        }
        scan_chunks(counts, chunks, item);
        EACH_DIGIT {
            uint place = sum_before(counts, chunks, digit), distance = next[digit] - place;
            #pragma unroll
            for (uint t = 0; t < TEAMS; t++) {
                uint count = team_counts[t][digit];
                team_counts[t][digit] = place;
                place += count;
            }
            distances[digit] = distance;
            next[digit] = distance + place;
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        #pragma unroll
        for (uint i = 0; i < ITEMS; i++) {
            uint place = team_counts[team][ranks[i] % DIGITS] + ranks[i] / DIGITS;
            uint at = min(mine + i * TEAM, end - 1);
            staged[place] = words[i];
            if (INDEXED) staged_origins[place] = p.is_first ? at : origins[row_start + at];
        }
        barrier(CLK_LOCAL_MEM_FENCE);

        #pragma unroll
        for (uint i = 0; i < ITEMS; i++) {
            uint place = item + i * GROUP;
            WORD word = staged[place];
            long target = row_start + (uint)(distances[(uchar)(key_of(word) >> shift)] + place);
            if (tile + place < end) {
                output[target] = word;
                if (INDEXED && p.is_last) ((global long *)order)[target] = staged_origins[place];
                if (INDEXED && !p.is_last) order[target] = staged_origins[place];
            }
        }
    }
}
