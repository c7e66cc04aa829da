/* Turns the generic operations of one lifted instruction into micro-operations.
 *
 *    %t = shl v1, 2                 t0 = shl v1, k2        all lanes
 *    %u = or %t, s4         =>      v0 = or t0, s4         running lanes
 *    write v0, %u
 *
 * Copies only rename rows, and constants fold. writes.c finishes the instruction. */
#include "machine.h"

/* The list in which to put the rows of a result. */
static uint32_t *define(hd_translator *t, hd_ref result)
{
    uint32_t *rows = hd_new_row_list(t, HD_MAX(result.size, 2U));
    if (result.kind != HD_SSA || result.value < t->num_values)
        hd_fail_at(t->lifter.f, t->lifter.I, "the target's simulator writes past hd_lift_write");
    return t->lifted_rows.at[result.value - t->num_values] = rows;
}

hd_uop *hd_add_uop(hd_translator *t, hd_uop_kind kind)
{
    hd_push(&t->machine->sim.arena, t->machine->uops,
            (hd_uop){.kind = kind, .mask = t->mask, .I = t->lifter.I});
    return &hd_last(t->machine->uops);
}

static bool are_uniform(const hd_translator *t, const uint32_t *rows, unsigned count)
{
    for (unsigned i = 0; i < count; i++)
        if (!hd_row_info(t, rows[i])->uniform)
            return false;
    return true;
}

hd_uop *hd_add_compute(hd_translator *t, const hd_arithmetic *operation, unsigned size)
{
    hd_uop *u = hd_add_uop(t, HD_UOP_COMPUTE);
    u->kernel = operation->rows[t->has_wide_vectors];
    u->mask = HD_ALL_LANES;
    u->num_dsts = size;
    u->num_srcs = HD_SOURCE_ROWS;
    u->dst = hd_new_row_list(t, 2 + HD_SOURCE_ROWS);
    u->src = u->dst + 2;
    return u;
}

/* Sets `size` rows of `result` from those of `sources`, which may be the same list. */
static void compute(hd_translator *t, const hd_arithmetic *operation, const hd_instr *G,
                    const uint32_t *sources, uint32_t *result, unsigned size)
{
    uint64_t x[3] = {0};
    bool constant = true;
    for (unsigned i = 0; i < HD_SOURCE_ROWS; i++) {
        constant &= hd_row_info(t, sources[i])->constant;
        x[i / 2] |= (uint64_t)hd_row_info(t, sources[i])->initial << (i % 2 * 32);
    }
    if (constant) {
        uint64_t bits = operation->one(x[0], x[1], x[2]);
        for (unsigned i = 0; i < size; i++)
            result[i] = hd_constant_row(t, bits >> (32 * i));
        return;
    }

    bool uniform = are_uniform(t, sources, HD_SOURCE_ROWS);
    hd_uop *u = hd_add_compute(t, operation, size);
    u->generic = G;
    memcpy(u->src, sources, HD_SOURCE_ROWS * sizeof *sources);
    for (unsigned i = 0; i < size; i++)
        result[i] = u->dst[i] = hd_temporary_row(t, uniform);
}

static uint32_t flushed(hd_translator *t, const hd_arithmetic *flush, uint32_t row)
{
    uint32_t zero = t->zero_row, rows[HD_SOURCE_ROWS] = {row, zero, zero, zero, zero, zero};
    if (flush)
        compute(t, flush, NULL, rows, rows, 1);
    return rows[0];
}

/* The source that an operation leaves as it is, or null. A zero register makes many such. */
static const uint32_t *identical_source(const hd_translator *t, const hd_instr *G,
                                        const uint32_t *sources)
{
    bool commutes = G->op == HD_OP_ADD || G->op == HD_OP_OR || G->op == HD_OP_XOR;
    bool shifts = G->op >= HD_OP_SHL && G->op <= HD_OP_ASHR;
    if (G->op == HD_OP_SELECT && hd_row_info(t, sources[0])->constant)
        return sources + (sources[0] == t->zero_row ? 4 : 2);
    if (commutes && sources[0] == t->zero_row && sources[1] == t->zero_row)
        return sources + 2;
    bool by_zero = sources[2] == t->zero_row && sources[3] == t->zero_row;
    return by_zero && (commutes || shifts || G->op == HD_OP_SUB) ? sources : NULL;
}

static void translate_arithmetic(hd_translator *t, const hd_instr *G)
{
    hd_recipe recipe = hd_find_recipe(t->lifter.f->target, G, t->lifter.flushes);
    if (G->op == HD_OP_MASK_BIT)
        recipe.operation = hd_find_arithmetic(G->op, HD_I32, HD_UNTYPED);
    if (!recipe.operation || G->num_srcs > 3)
        hd_fail_at(t->lifter.f, t->lifter.I, "the simulator has no %s of this type",
                   hd_generic_ops[G->op].name);

    uint32_t zero = t->zero_row, sources[HD_SOURCE_ROWS] = {zero, zero, zero, zero, zero, zero};
    hd_foreach_src(G, s) {
        sources[2 * s] = flushed(t, recipe.sources[s], hd_operand_row(t, G->src[s], 0));
        if (G->src[s].size > 1)
            sources[2 * s + 1] = hd_operand_row(t, G->src[s], 1);
    }
    if (G->op == HD_OP_CMP)
        sources[4] = hd_constant_row(t, G->cond);

    uint32_t *result = define(t, G->dst[0]);
    const uint32_t *same = identical_source(t, G, sources);
    if (same) {
        memcpy(result, same, 2 * sizeof *same);
        return;
    }
    compute(t, recipe.operation, G, sources, result, G->dst[0].size);
    result[0] = flushed(t, recipe.result, result[0]);
}

/* The rows of all G's sources, in a row. */
static uint32_t *list_sources(hd_translator *t, const hd_instr *G, unsigned *count)
{
    *count = 0;
    hd_foreach_src(G, s)
        *count += G->src[s].size;
    uint32_t *rows = hd_new_row_list(t, *count + 1), *next = rows;
    hd_foreach_src(G, s)
        for (unsigned i = 0; i < G->src[s].size; i++)
            *next++ = hd_operand_row(t, G->src[s], i);
    *next = t->zero_row;
    return rows;
}

/* `mov`, `collect` and `split` cost nothing. */
static void translate_renaming(hd_translator *t, const hd_instr *G)
{
    unsigned count;
    const uint32_t *rows = list_sources(t, G, &count);
    hd_foreach_dst(G, d) {
        memcpy(define(t, G->dst[d]), rows, G->dst[d].size * sizeof *rows);
        rows += G->dst[d].size;
    }
}

static void translate_sysval(hd_translator *t, const hd_instr *G)
{
    hd_machine *machine = t->machine;
    uint32_t *result = define(t, G->dst[0]);
    if (G->sysval >= HD_NUM_WAVE_SYSVALS) {
        uint64_t value = hd_sim_value(&machine->sim, G->sysval);
        result[0] = hd_constant_row(t, value);
        result[1] = hd_constant_row(t, value >> 32);
        return;
    }
    result[0] = hd_sysval_row(machine, G->sysval);
}

static hd_uop *add_with_sources(hd_translator *t, hd_uop_kind kind, const hd_instr *G)
{
    unsigned count;
    uint32_t *rows = list_sources(t, G, &count);
    hd_uop *u = hd_add_uop(t, kind);
    u->generic = G;
    u->src = rows;
    u->num_srcs = count;
    u->uniform = are_uniform(t, rows, count);
    return u;
}

static void add_results(hd_translator *t, hd_uop *u, bool uniform)
{
    if (!u->generic->num_dsts)
        return;
    uint32_t *result = define(t, u->generic->dst[0]);
    u->num_dsts = u->generic->dst[0].size;
    u->dst = hd_new_row_list(t, u->num_dsts);
    for (unsigned i = 0; i < u->num_dsts; i++)
        result[i] = u->dst[i] = hd_temporary_row(t, uniform);
}

/* Parameters are known before the launch, so a load at a constant address is a constant. */
static bool fold_param_load(hd_translator *t, const hd_instr *G)
{
    const hd_sim *sim = &t->machine->sim;
    if (G->space != HD_PARAM || sim->params_change || G->bytes % 4)
        return false;
    uint32_t row = hd_operand_row(t, G->src[0], 0);
    uint32_t address = hd_row_info(t, row)->initial + G->offset;
    if (!hd_row_info(t, row)->constant || address % HD_MAX(G->align, 1U) ||
        (uint64_t)address + G->bytes > sim->param_bytes)
        return false;

    uint32_t *result = define(t, G->dst[0]);
    memcpy(result, sim->params + address, G->bytes);
    for (unsigned i = 0; i < G->bytes / 4U; i++)
        result[i] = hd_constant_row(t, result[i]);
    return true;
}

static void translate_access(hd_translator *t, hd_uop_kind kind, const hd_instr *G)
{
    unsigned data_words = (G->bytes + 3U) / 4, address_words = hd_address_size(G->space);
    if (kind == HD_UOP_ATOMIC)
        data_words = hd_type_size(G->type) * (G->num_srcs - 1);

    /* The address always gets two rows, and the data the rows that the operation reads. */
    hd_uop *u = hd_add_uop(t, kind);
    u->generic = G;
    u->num_srcs = 2 + (kind == HD_UOP_LOAD ? 0 : data_words);
    u->src = hd_new_row_list(t, u->num_srcs);
    for (unsigned i = 0; i < 2; i++)
        u->src[i] = i < address_words ? hd_operand_row(t, G->src[0], i) : t->zero_row;
    for (unsigned i = 0; i + 2 < u->num_srcs; i++) {
        unsigned each = data_words / (G->num_srcs - 1);
        u->src[2 + i] = hd_operand_row(t, G->src[1 + i / each], i % each);
    }

    bool may_be_private = G->space == HD_PRIVATE || G->space == HD_FLAT;
    u->scalar = t->lifter.scalar;
    u->overreads = t->lifter.overreads;
    u->uniform = u->scalar || (!may_be_private && are_uniform(t, u->src, 2));
    u->cached =
        kind == HD_UOP_LOAD && G->space == HD_GLOBAL && (u->scalar || G->flags & HD_INVARIANT);
    t->machine->has_cached_loads |= u->cached;
    add_results(t, u, kind == HD_UOP_LOAD && u->uniform);
}

static uint32_t first_lane_of(hd_translator *t, uint32_t row)
{
    if (hd_row_info(t, row)->uniform)
        return row;
    hd_uop *u = hd_add_uop(t, HD_UOP_FIRST);
    u->dst = hd_new_row_list(t, 2);
    u->src = u->dst + 1;
    u->num_dsts = u->num_srcs = 1;
    u->src[0] = row;
    return u->dst[0] = hd_temporary_row(t, true);
}

/* A row that lanes share is written whole, with what the first active lane has. */
static void add_write(hd_translator *t, hd_ref operand, hd_ref value)
{
    for (unsigned i = 0; i < operand.size; i++) {
        hd_write write = {hd_operand_row(t, operand, i), hd_operand_row(t, value, i), t->mask};
        if (hd_row_info(t, write.to)->uniform) {
            write.from = first_lane_of(t, write.from);
            write.mask = t->mask == HD_GUARD ? first_lane_of(t, HD_GUARD) : HD_ALL_LANES;
        } else if (t->lifter.all_lanes) {
            write.mask = HD_ALL_LANES;
        }
        hd_push(&t->machine->sim.arena, t->writes, write);
    }
}

static void translate_operation(hd_translator *t, const hd_instr *G)
{
    hd_uop *u;
    switch (G->op) {
    case HD_OP_MOV:
    case HD_OP_COLLECT:
    case HD_OP_SPLIT: translate_renaming(t, G); break;
    case HD_OP_SYSVAL: translate_sysval(t, G); break;
    case HD_OP_LOAD:
        if (!fold_param_load(t, G))
            translate_access(t, HD_UOP_LOAD, G);
        break;
    case HD_OP_STORE: translate_access(t, HD_UOP_STORE, G); break;
    case HD_OP_ATOMIC:
    case HD_OP_CMPXCHG: translate_access(t, HD_UOP_ATOMIC, G); break;
    case HD_OP_BALLOT: add_results(t, add_with_sources(t, HD_UOP_BALLOT, G), true); break;
    case HD_OP_READ_FIRST:
        define(t, G->dst[0])[0] = first_lane_of(t, hd_operand_row(t, G->src[0], 0));
        break;
    case HD_OP_SHUFFLE:
        u = add_with_sources(t, HD_UOP_SHUFFLE, G);
        add_results(t, u, hd_row_info(t, u->src[1])->uniform);
        break;
    case HD_OP_FUNCTION:
        u = add_with_sources(t, HD_UOP_FUNCTION, G);
        memcpy((void *)&u->function, &G->mode, sizeof u->function);
        add_results(t, u, u->uniform);
        break;
    case HD_OP_CALL:
        u = add_with_sources(t, HD_UOP_CALL, G);
        memcpy((void *)&u->call, &G->mode, sizeof u->call);
        add_results(t, u, false);
        t->machine->has_calls = true;
        break;
    case HD_OP_TRAP: hd_add_uop(t, HD_UOP_TRAP)->scalar = t->lifter.scalar; break;
    case HD_OP_GUARD:
        if (hd_is_imm(G->src[0], 1))
            break;
        add_with_sources(t, HD_UOP_GUARD, G);
        t->mask = HD_GUARD;
        break;
    case HD_OP_WRITE: add_write(t, G->src[0], G->src[1]); break;
    case HD_OP_FENCE:
        if (t->machine->sim.launch->check_races)
            hd_add_uop(t, HD_UOP_FENCE);
        break;
    case HD_OP_BARRIER:
    case HD_OP_GO:
    case HD_OP_GO_TO:
    case HD_OP_EXIT:
    case HD_OP_GATHER: hd_push(&t->machine->sim.arena, t->flow, G); break;
    default: translate_arithmetic(t, G);
    }
}

void hd_end_instr(hd_translator *t)
{
    hd_arena *arena = &t->machine->sim.arena;
    hd_reserve(arena, t->lifted_rows, t->machine->scratch.defs.count - t->num_values);
    hd_foreach_in_block(t->lifter.b.block, G)
        translate_operation(t, G);
    hd_commit_instr(t);
}

void hd_begin_instr(hd_translator *t, const hd_instr *I)
{
    hd_func *scratch = &t->machine->scratch;
    hd_block *B = scratch->blocks.at[0];
    B->first = B->last = NULL;
    scratch->defs.count = t->num_values;
    const hd_func *f = I ? I->block->func : t->machine->sim.f;
    t->lifter = (hd_lifter){
        {scratch, B}, &t->machine->sim, f, I, .flushes = f->target && f->target->flushes_denormals};
    t->number++;
    t->first_uop = t->machine->uops.count;
    t->temporaries_used = t->writes.count = t->flow.count = 0;
    t->mask = HD_RUNNING;
}

void hd_start_translating(hd_translator *t, hd_machine *machine)
{
    const hd_func *f = machine->sim.f;
    hd_func *scratch = &machine->scratch;
    *t = (hd_translator){.machine = machine, .num_values = f->defs.count};
    t->has_wide_vectors = hd_has_wide_vectors();
    hd_start_rows(t);

    /* The kernel's values keep their numbers here, but show no definitions. */
    scratch->module = f->module;
    scratch->target = f->target;
    hd_reserve(&scratch->arena, scratch->defs, t->num_values);
    hd_new_block(scratch, NULL);
}
