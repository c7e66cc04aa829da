/* Emitting a legal instruction on any sources. Parameters are read from the constant file, and so
 * are the literals that follow them there: numbers too large for an immediate. */
#include "select.h"

enum { LITERAL_BUCKETS = 2 * IR3_SLOTS };

/* Word i of what `def` gives, if that lies in the constant file. */
static hd_ref find_parameter(const selector *sel, const hd_instr *def, unsigned i)
{
    uint32_t offset;
    if (!def || !hd_match_param(def, &offset) || def->bytes < 4)
        return hd_none();
    uint32_t number = offset / 4 + i;
    return number < hd_ir3_first_literal(sel->f) ? hd_slot(number, 1) : hd_undef(HD_FILE_LANE, 1);
}

hd_ref hd_ir3_source(const selector *sel, hd_ref r)
{
    if (r.kind != HD_SSA || r.size != 1)
        return r;

    unsigned word;
    const hd_instr *def = hd_def_of_whole(sel->f, r, &word);
    if (!def || (def->op != HD_OP_SYSVAL && def->op != HD_OP_LOAD))
        return r;
    bool is_group_id = def->op == HD_OP_SYSVAL && def->sysval >= HD_GROUP_ID_X;
    hd_ref found = is_group_id ? hd_slot(IR3_GROUP_ID_SLOT + def->sysval - HD_GROUP_ID_X, 1)
                               : find_parameter(sel, def, word);
    return found.kind == HD_NONE ? r : hd_apply_mods(found, r);
}

void hd_ir3_words(selector *sel, hd_ref r, hd_ref *words)
{
    const hd_instr *def = hd_def(sel->f, r);
    bool is_parameter = find_parameter(sel, def, 0).kind != HD_NONE;
    if (!is_parameter)
        hd_split(sel->b, r, words);
    for (unsigned i = 0; i < r.size; i++)
        words[i] = is_parameter ? find_parameter(sel, def, i) : hd_ir3_source(sel, words[i]);
}

/* The bucket that holds a literal's place, or the empty one where it belongs. */
static uint16_t *find_literal(selector *sel, uint32_t bits)
{
    if (!sel->literals)
        sel->literals = hd_new(&sel->f->scratch, uint16_t, LITERAL_BUCKETS);
    for (uint32_t hash = bits * 0x9e3779b1U >> 16;; hash++) {
        uint16_t *bucket = &sel->literals[hash % LITERAL_BUCKETS];
        if (!*bucket || sel->f->kernel.constants.at[*bucket - 1] == bits)
            return bucket;
    }
}

/* The immediate as a slot, unless the constant file is full. */
static hd_ref make_literal(selector *sel, hd_ref immediate)
{
    hd_indices *constants = &sel->f->kernel.constants;
    uint32_t first = hd_ir3_first_literal(sel->f);
    uint16_t *place = find_literal(sel, immediate.value);
    if (!*place) {
        if (4 * (first + constants->count) >= sel->f->target->max_param_bytes)
            return immediate;
        hd_push(&sel->f->arena, *constants, immediate.value);
        *place = constants->count;
    }
    return hd_apply_mods(hd_slot(first + *place - 1, 1), immediate);
}

/* The table of floats has no negative ones, so the sign becomes a modifier. */
static hd_ref fit_immediate(selector *sel, const hd_instr *I, unsigned s)
{
    const hd_ir3_op *row = hd_ir3_row(I->op);
    hd_ir3_codec codec = row->format->places[I->num_dsts + s].codec;
    hd_ref x = I->src[s];
    if (row->reads == IR3_FLOAT && codec == IR3_IN_ALU && x.value >> 31) {
        x.value &= INT32_MAX;
        x.neg ^= !x.abs;
    }
    if (hd_ir3_immediate_fits(I, codec, x.value))
        return x;
    bool port_is_free = I->num_srcs == 1 || I->src[!s].kind != HD_SLOT;
    if (codec == IR3_IN_THREE || (row->category == IR3_ALU2 && port_is_free))
        return make_literal(sel, x);
    return x;
}

hd_instr *hd_ir3_emit_n(selector *sel, unsigned op, uint64_t mode, hd_ref dst, const hd_ref *srcs,
                        size_t count)
{
    hd_instr *I = hd_ir3_build_n(sel->b, op, mode, dst, srcs, count);
    bool only_values = true;
    hd_foreach_src(I, s) {
        I->src[s] = hd_ir3_source(sel, I->src[s]);
        only_values &= I->src[s].kind == HD_SSA;
    }
    if (only_values)
        return I;

    /* The middle one of three sources must be a register. */
    if (hd_ir3_category_of(I) == IR3_ALU3 && hd_is(sel->f, I, HD_IS_COMMUTES) &&
        I->src[1].kind != HD_SSA) {
        hd_ref middle = I->src[0];
        I->src[0] = I->src[1];
        I->src[1] = middle;
    }
    hd_foreach_src(I, s) {
        if (I->src[s].kind == HD_IMM)
            I->src[s] = fit_immediate(sel, I, s);
    }
    return hd_ir3_takes_sources(sel->f, I) ? I : hd_legalize(I, HD_FILE_LANE);
}
