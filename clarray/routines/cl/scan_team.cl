// A team of `share` items moves along one part, a tile at a time. Neighbouring items load and
// store neighbouring elements; in between, through local memory, each scans a RUN of its own.
// Items form squads, so that the totals ahead of an item take two short loops to join.
#define SQUAD 16
#define PADDED(i) ((i) + (i) / RUN)  // keeps the runs on different banks

kernel __attribute__((reqd_work_group_size(GROUP, 1, 1))) void scan(
    global const Input *restrict input, global Output *output, global Value *totals,
    const Parameters p
) {
    local Value tile[PADDED(GROUP * RUN)], of_item[GROUP], of_squad[GROUP];
    const int team = p.share, item = get_local_id(0), member = item & (team - 1);
    const int leader = item - member, squad = min(team, SQUAD), in_squad = member & (squad - 1);
    const long task = get_global_id(0) >> (31 - clz(team));
    const long column = task % p.inner, part = task / p.inner % p.parts;
    const long slab = task / p.inner / p.parts, start = part * p.part_length;
    const long count = slab < p.outer ? min(p.part_length, p.length - start) : 0;
    const long origin = (slab * p.length + start + member) * p.inner + column;
    const long step = team * p.inner;

    Value before = neutral(), running = neutral();
    if (!p.totals_only && part > 0 && count > 0)
        before = join_totals(totals + task - part * p.inner, part, p.inner);
    for (long done = 0; done < p.part_length; done += team * RUN) {
        const int left = clamp(count - done - member, 0L, (long)(GROUP * RUN));
        const long at = origin + done * p.inner;
        Value run[RUN];
        #pragma unroll
        for (int k = 0; k < RUN; k++)
            run[k] = k * team < left ? take(input[p.offset + at + k * step]) : neutral();
        #pragma unroll
        for (int k = 0; k < RUN; k++) tile[PADDED((uint)(leader * RUN + member + k * team))] = run[k];
        barrier(CLK_LOCAL_MEM_FENCE);

        local Value *own = tile + item * (RUN + 1);
        run[0] = own[0];
        #pragma unroll
        for (int k = 1; k < RUN; k++) run[k] = join(run[k - 1], own[k]);
        of_item[item] = run[RUN - 1];
        barrier(CLK_LOCAL_MEM_FENCE);

        Value items_ahead = neutral(), squads_ahead = neutral(), whole = neutral();
        for (int i = item - in_squad; i < item; i++) items_ahead = join(items_ahead, of_item[i]);
        if (in_squad == squad - 1) of_squad[item - in_squad] = join(items_ahead, run[RUN - 1]);
        barrier(CLK_LOCAL_MEM_FENCE);

        for (int i = leader; i < leader + team; i += squad) {
            if (i == item - in_squad) squads_ahead = whole;
            whole = join(whole, of_squad[i]);
        }
        if (!p.totals_only) {
            #pragma unroll
            for (int k = 0; k < RUN; k++)
                own[k] = join(before, join(running, join(squads_ahead, join(items_ahead, run[k]))));
        }
        running = join(running, whole);
        barrier(CLK_LOCAL_MEM_FENCE);

        if (!p.totals_only) {
            #pragma unroll
            for (int k = 0; k < RUN; k++)
                if (k * team < left)
                    output[at + k * step] = give(tile[PADDED((uint)(leader * RUN + member + k * team))]);
        }
    }
    if (p.totals_only && member == 0 && count > 0) totals[task] = running;
}
