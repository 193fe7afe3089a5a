// A group moves one tile's elements to their places. It first puts them in order in local memory,
// so that neighbouring items write to neighbouring addresses.
// With INDEXED, each element's first position travels along: as a uint, and as a long at the end.
#define TEAM (GROUP < 32 ? GROUP : 32)
#define TEAMS (GROUP / TEAM)

// A team finds which of its items hold the same digit: NVIDIA's by voting, any other through masks
// in local memory.
#if defined(__NV_CL_C_VERSION) && TEAM == 32
#define VOTES 1
#define TEAM_BARRIER asm volatile("bar.warp.sync 0xffffffff;" ::: "memory")
#else
#define VOTES 0
#define TEAM_BARRIER barrier(CLK_LOCAL_MEM_FENCE)
#endif

// How many of the team's earlier words have this digit. It adds the team's words to `counts`.
uint rank_in_team(uint digit, uint lane, local ushort *counts, local uint *masks) {
#if VOTES
    uint peers = ~0u;
    #pragma unroll
    for (uint bit = 1; bit < DIGITS; bit *= 2) {
        uint alike;
        asm volatile("{ .reg .pred set; and.b32 %0, %1, %2; setp.ne.u32 set, %0, 0;"
                     "vote.sync.ballot.b32 %0, set, 0xffffffff; @!set not.b32 %0, %0; }"
                     : "=r"(alike) : "r"(digit), "r"(bit));
        peers &= alike;
    }
#else
    atomic_or(&masks[digit], 1u << lane);
    TEAM_BARRIER;
    uint peers = masks[digit];
#endif
    uint rank = counts[digit] + popcount(peers & ((1u << lane) - 1));
    TEAM_BARRIER;
    if (peers >> lane == 1) {
        counts[digit] = rank + 1;
        if (!VOTES) masks[digit] = 0;
    }
    TEAM_BARRIER;
    return rank;
}

// Sums over the digits run in 16 chunks of 16. A gap after each spreads them over the memory banks.
uint padded_digit(uint digit) { return digit + digit / 16; }

uint2 sum_chunk(local uint2 *chunk) {
    uint2 sum = 0;
    #pragma unroll
    for (uint i = 0; i < 16; i++) {
        uint2 count = chunk[i];
        chunk[i] = sum;
        sum += count;
    }
    return sum;
}

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1)))
void radix_scatter(global const WORD *restrict input, global const uint *restrict origins,
                   global const uint *restrict by_tile, global const uint *restrict by_span,
                   global const uint *restrict totals, global WORD *restrict output,
                   global uint *restrict order, const Parameters p) {
    local union {
        uint masks[TEAMS][DIGITS];
        struct { WORD words[TILE]; uint origins[INDEXED ? TILE : 1]; } staged;
    } shared;
    local ushort team_counts[TEAMS][DIGITS];
    local uint2 sums[DIGITS + 16], chunks[16];  // in the tile, and in the row
    local uint distances[DIGITS];
    uint item = get_local_id(0), lane = item % TEAM, team = item / TEAM, shift = p.shift;
    uint group = get_group_id(0), row = group / (uint)p.tiles, tile = group % (uint)p.tiles;
    uint count = min((long)TILE, p.length - tile * TILE), mine = team * TEAM * ITEMS + lane;
    long row_start = row * p.length, start = row_start + tile * TILE;

    WORD words[ITEMS];
    load_words(words, input + start, count, mine, TEAM);
    size_t span = row * p.spans + tile / (uint)p.span;
    EACH(digit, DIGITS) {
        distances[digit] = by_span[span * DIGITS + digit] + by_tile[(size_t)group * DIGITS + digit];
        sums[padded_digit(digit)].y = totals[(size_t)row * DIGITS + digit];
    }
    #pragma unroll
    for (uint i = 0; i < DIGITS / TEAM; i++) {
        team_counts[team][i * TEAM + lane] = 0;
        if (!VOTES) shared.masks[team][i * TEAM + lane] = 0;
    }
    TEAM_BARRIER;

    uint ranks[ITEMS];  // the digit, and above it the rank
    #pragma unroll
    for (uint i = 0; i < ITEMS; i++) {
        uint digit = digit_of(words[i], shift);
        ranks[i] = digit + DIGITS * rank_in_team(digit, lane, team_counts[team], shared.masks[team]);
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    EACH(digit, DIGITS) {
        uint sum = 0;
        #pragma unroll
        for (uint t = 0; t < TEAMS; t++) sum += team_counts[t][digit];
        sums[padded_digit(digit)].x = sum;
    }
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH(chunk, 16) chunks[chunk] = sum_chunk(sums + chunk * 17);
    barrier(CLK_LOCAL_MEM_FENCE);
    if (item == 0) sum_chunk(chunks);
    barrier(CLK_LOCAL_MEM_FENCE);
    EACH(digit, DIGITS) {
        uint2 before = sums[padded_digit(digit)] + chunks[digit / 16];
        distances[digit] += before.y - before.x;
        #pragma unroll
        for (uint t = 0; t < TEAMS; t++) {
            uint in_team = team_counts[t][digit];
            team_counts[t][digit] = before.x;
            before.x += in_team;
        }
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    #pragma unroll
    for (uint i = 0; i < ITEMS; i++) {
        ranks[i] = team_counts[team][ranks[i] % DIGITS] + ranks[i] / DIGITS;
        shared.staged.words[ranks[i]] = words[i];
    }
    if (INDEXED) {
        uint from[ITEMS];
        #pragma unroll
        for (uint i = 0; i < ITEMS; i++) from[i] = tile * TILE + mine + i * TEAM;
        if (!p.is_first) {
            #pragma unroll
            for (uint i = 0; i < ITEMS; i++) from[i] = origins[start + min(mine + i * TEAM, count - 1)];
        }
        #pragma unroll
        for (uint i = 0; i < ITEMS; i++) shared.staged.origins[ranks[i]] = from[i];
    }
    barrier(CLK_LOCAL_MEM_FENCE);

    output += row_start;
    if (INDEXED) order += p.is_last ? 2 * row_start : row_start;
#define WRITE(place) { \
        WORD word = shared.staged.words[place]; \
        uint target = distances[digit_of(word, shift)] + place; \
        uint origin = INDEXED ? shared.staged.origins[place] : 0; \
        output[target] = word; \
        if (INDEXED && p.is_last) ((global long *)order)[target] = origin; \
        if (INDEXED && !p.is_last) order[target] = origin; \
    }
    if (count == TILE) {
        #pragma unroll
        for (uint i = 0; i < ITEMS; i++) WRITE(item + i * GROUP);
    } else {
        #pragma unroll 1
        for (uint place = item; place < count; place += GROUP) WRITE(place);
    }
}
