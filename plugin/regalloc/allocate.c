/* Gives every SSA value physical registers.
 *
 *    %lo = add %x, 4                  r2 = add r0, 4
 *    %a = collect %lo, %hi     =>
 *    %v = load %a                     r0 = load r2..r3
 *
 * The unit of allocation is the word, not the value: a vector is only some words that one
 * instruction wants side by side. So the pressure is exact, a vector's words die and are spilled
 * one by one, and a full file is never too fragmented to go on.
 *
 * coalesce.c groups the words. One sweep over the layout, which is an order of dominance, then
 * assigns each instruction's operands (operands.c) where the plan has room for them (place.c). When
 * it has none, words are moved (rearrange.c) or evicted (spill.c), and edges.c makes the paths
 * agree again. The cost is linear in the instructions, plus the file's size for each block and each
 * spill. */
#include "allocator.h"

static bank *new_bank(allocator *ra, hd_file file)
{
    bank *k = hd_new(ra->arena, bank, 1);
    k->file = file;
    k->shape = &ra->model->files[file];
    k->entries = hd_new(ra->arena, state, ra->f->blocks.count);
    k->exits = hd_new(ra->arena, state, ra->f->blocks.count);
    if (file == HD_FILE_LANE)
        k->free_on_entry = hd_new(ra->arena, reg_set, ra->f->blocks.count);
    if (!k->shape->count)
        hd_fail_at(ra->f, NULL, "a value lies in a register file that %s does not allocate",
                   ra->f->target->name);
    return k;
}

static void make_words(allocator *ra)
{
    const hd_liveness *live = ra->live;
    ra->all_words = hd_new(ra->arena, word, live->num_words);
    ra->words = hd_new(ra->arena, word *, live->num_words);
    for (uint32_t i = 0; i < live->num_words; i++) {
        word *w = ra->words[i] = &ra->all_words[i];
        w->range = live->ranges[i].at;
        w->last_range = &hd_last(live->ranges[i]);
        w->born = w->range->start;
        w->reg = w->first_reg = w->noted_reg = NO_REG;
        if (!ra->banks[live->file[i]])
            ra->banks[live->file[i]] = new_bank(ra, live->file[i]);
    }
}

/* Opens as many registers as the pressure calls for. Returns the words that may have to spill. */
static unsigned open_bank(allocator *ra, bank *k, unsigned ceiling, unsigned plenty)
{
    k->pressure = hd_pressure(ra->live, k->file, ra->arena);
    unsigned peak = 0, reserved = __builtin_popcountll(k->shape->reserved);
    for (uint32_t position = 0; position < ra->live->num_positions; position++)
        peak = HD_MAX(peak, k->pressure[position]);
    peak += reserved;

    /* A little slack saves most of the copies that a perfect fit would need. */
    unsigned wanted = plenty;
    if (peak > plenty)
        wanted = hd_affordable_registers(ra->f, peak, peak + 2 + peak / 16);
    k->ceiling = ceiling;
    while (k->limit < wanted && hd_ra_widen(k))
        continue;
    k->may_spill = peak + k->widest > ceiling;
    return k->may_spill ? peak + k->widest - ceiling : 0;
}

static void open_banks(allocator *ra)
{
    unsigned holders = 0, limit = hd_register_limit(ra->f);
    foreach_bank(ra, k) {
        if (k->file == HD_FILE_LANE)
            continue;
        unsigned slots = open_bank(ra, k, k->shape->count, k->shape->count);
        unsigned per_holder = HD_MAX(k->shape->spills_per_holder, 1);
        if (slots || k->shape->has_no_move)
            holders += (slots + SPARE_SLOTS + per_holder - 1) / per_holder;
    }

    bank *k = ra->banks[HD_FILE_LANE];
    if (!k)
        return;
    unsigned aside = HD_MIN(holders, limit / 8 + 1) + ra->model->spill_temporaries;
    if (aside >= limit)
        hd_fail_at(ra->f, NULL, "%u registers are too few", limit);
    open_bank(ra, k, limit - aside, ra->model->plenty);
    if (!count_regs(&k->usable))
        hd_fail_at(ra->f, NULL, "%u registers are too few", limit);
}

static void occupy_preloaded(allocator *ra, hd_instr *I)
{
    bank *k = ra->banks[I->dst[0].file];
    for (unsigned i = 0; i < I->dst[0].size; i++) {
        word *w = words_of(ra, I->dst[0])[i];
        unsigned reg = counted_from_first(k->shape, I->src[0].value + i);
        if (is_never_read(w))
            continue;
        while (reg >= k->limit)
            if (!hd_ra_widen(k))
                hd_fail_at(ra->f, I, "a preloaded register lies beyond the limit on registers");
        if (k->owner[reg])
            hd_fail_at(ra->f, I, "a register is preloaded twice");
        w->def = I;
        w->first_reg = reg;
        occupy(k, reg, w);
    }
}

static void start(allocator *ra)
{
    for (hd_instr *I = ra->f->blocks.at[0]->first; I->op == HD_OP_PRELOAD; I = I->next)
        occupy_preloaded(ra, I);
    foreach_bank(ra, k)
        for (unsigned reg = 0; reg < k->used; reg++)
            if (k->owner[reg])
                hd_ra_plan_around(ra, k, k->owner[reg]);
}

static void sweep(allocator *ra, hd_block *B)
{
    ra->now = ra->live->block_start[B->index];
    foreach_bank(ra, k)
        hd_ra_enter_block(ra, k, B);
    hd_foreach_in_block(B, I) {
        ra->now += 2;
        if (I->op != HD_OP_PHI && I->op != HD_OP_PRELOAD)
            hd_ra_assign(ra, I);
    }
    foreach_bank(ra, k)
        hd_ra_leave_block(ra, k, B);
}

static void leave_ssa(allocator *ra)
{
    hd_func *f = ra->f;
    hd_foreach_block(f, B)
        while (B->first->op == HD_OP_PHI || B->first->op == HD_OP_PRELOAD)
            hd_remove(B->first);
    foreach_bank(ra, k)
        f->kernel.registers[k->file] = HD_MAX(f->kernel.registers[k->file], k->used);
    f->defs.count = f->value_names.count = 0;
    f->stage = HD_ALLOCATED;
}

static bool allocate(hd_func *f)
{
    allocator ra = {.f = f, .arena = &f->scratch, .model = f->target->registers};
    if (!ra.model)
        hd_fail_at(f, NULL, "%s describes no registers", f->target->name);
    const hd_ssa_record *record = hd_tuning_of(f)->verify_each ? hd_record_ssa(f, ra.arena) : NULL;

    hd_ra_prepare(f);
    ra.live = hd_compute_liveness(f, ra.arena);
    make_words(&ra);
    hd_ra_coalesce(&ra);
    open_banks(&ra);
    hd_ra_prepare_spilling(&ra);

    start(&ra);
    hd_foreach_block(f, B)
        sweep(&ra, B);

    uint32_t num_slots[HD_NUM_FILES] = {0};
    hd_ra_finish_spilling(&ra, num_slots);
    leave_ssa(&ra);
    hd_ra_hoist_copies(&ra);
    hd_ra_split_edges(&ra);
    if (record)
        hd_check_allocation(f, record);

    /* Slots are no registers, so they must not outlive this pass. */
    bool has_slots = false;
    for (hd_file file = 0; file < HD_NUM_FILES; file++)
        has_slots |= num_slots[file] != 0;
    if (has_slots)
        hd_ra_lower_copies(f, num_slots);
    return true;
}

HD_PASS("allocate", allocate, .summary = "give values physical registers, spilling if need be",
        .stages = HD_AT_SELECTED, .required = true);
