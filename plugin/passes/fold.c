/* Evaluate what is constant, and apply the identities that are exact or that flags allow.
 *
 *    %a = add 3, %x
 *    %b = sub %a, 1            %b = add %x, 2
 *    %c = mul %b, 8      =>    %c = shl %b, 3
 *    %d = and %c, -4           %d = mov %c        ; left for dce
 *
 * Constants come from the simulator's own arithmetic; known bits are gathered on the way. One sweep
 * in reverse post-order, which steps back to take in what a rule builds. */
#include "fold.h"
#include "heddle/sim.h"

static bool is_constant(const hd_func *f, hd_ref r)
{
    uint64_t bits;
    return r.kind == HD_IMM || (r.size == 2 && hd_constant(f, r, &bits));
}

static hd_ref constant_result(hd_folder *fo, const hd_instr *I, uint64_t bits)
{
    if (I->dst[0].file == HD_FILE_PRED)
        return hd_bool(bits);
    return I->dst[0].size == 2 ? hd_imm64(&fo->b, bits) : hd_imm(bits);
}

static hd_ref evaluate(hd_folder *fo, const hd_instr *I)
{
    uint64_t sources[3] = {0}, result;
    if (I->src[0].kind == HD_SSA && I->src[0].size == 1)
        return hd_none();
    hd_foreach_src(I, s)
        if (I->src[s].kind != HD_UNDEF && !hd_constant(fo->f, I->src[s], &sources[s]))
            return hd_none();
    if (hd_is(fo->f, I, HD_IS_APPROXIMATE) || !hd_evaluate(fo->f, I, sources, &result))
        return hd_none();
    return constant_result(fo, I, result);
}

static bool put_constant_right(const hd_func *f, hd_instr *I)
{
    if ((I->op != HD_OP_CMP && !hd_is(f, I, HD_IS_COMMUTES)) || !is_constant(f, I->src[0]) ||
        is_constant(f, I->src[1]))
        return false;
    hd_ref constant = I->src[0];
    I->src[0] = I->src[1];
    I->src[1] = constant;
    if (I->op == HD_OP_CMP)
        I->cond = hd_swap_cond(I->cond);
    return true;
}

/* An f16 is the low half of its word, whatever the rest. */
static bool skip_half_masks(const hd_func *f, hd_instr *I)
{
    bool changed = false;
    if ((I->from ? I->from : I->type) != HD_F16 || I->op == HD_OP_LDEXP)
        return false;
    hd_foreach_src(I, s) {
        uint64_t mask;
        const hd_instr *def = hd_def_with_constant(f, I->src[s], HD_OP_AND, &mask);
        if (def && mask == UINT16_MAX) {
            I->src[s] = def->src[0];
            changed = true;
        }
    }
    return changed;
}

static hd_ref from_known_bits(hd_folder *fo, const hd_instr *I)
{
    hd_known k = hd_bits(fo, I->dst[0]);
    return (k.zeros | k.ones) == UINT64_MAX ? constant_result(fo, I, k.ones) : hd_none();
}

static hd_ref apply_rules(hd_folder *fo, const hd_instr *I)
{
    hd_ref r = from_known_bits(fo, I);
    if (hd_is_some(r) || I->op == HD_OP_SYSVAL || hd_is_some(r = evaluate(fo, I)))
        return r;

    if (hd_is_float(I->type))
        return I->op == HD_OP_CMP ? hd_none() : hd_fold_float(fo, I);
    if (I->op == HD_OP_CMP)
        r = hd_fold_compare(fo, I);
    else if (I->op == HD_OP_SELECT)
        r = hd_fold_select(fo, I);
    else
        r = I->type == HD_BOOL ? hd_fold_logic(fo, I) : hd_fold_integer(fo, I);
    return hd_is_some(r) || I->type != HD_I64 ? r : hd_fold_wide(fo, I);
}

/* Returns whether I was replaced. */
static bool fold_instr(hd_folder *fo, hd_instr *I, bool *changed)
{
    *changed |= hd_skip_moves(fo->f, I);
    if (I->op == HD_OP_MOV)
        return false;
    if (!hd_is_arithmetic(I) && I->op != HD_OP_SYSVAL) {
        if (hd_simplify_copy(fo->f, I))
            return true;
        hd_deduce_bits(fo->known, I);
        return false;
    }

    *changed |= skip_half_masks(fo->f, I);
    *changed |= put_constant_right(fo->f, I);
    hd_deduce_bits(fo->known, I);
    fo->b = (hd_builder){fo->f, I->block, I, I->loc};
    hd_ref simpler = apply_rules(fo, I);
    if (hd_is_some(simpler))
        hd_replace_with(I, simpler);
    return hd_is_some(simpler);
}

static bool fold(hd_func *f)
{
    const hd_blocks *order = &hd_get_dominance(f, HD_LANE_GRAPH)->order;
    hd_folder fo = {f, .known = hd_restart_known_bits(f)};
    bool changed = false;

    hd_foreach_in_list(order, B) {
        changed |= hd_simplify_phis(f, B);
        for (hd_instr *I = B->first; I;) {
            hd_instr *prev = I->prev;
            if (fold_instr(&fo, I, &changed)) {
                changed = true;
                I = prev ? prev->next : B->first;
            } else {
                I = I->next;
            }
        }
    }
    return hd_propagate_into_phis(f) || changed;
}

HD_PASS("fold", fold, .summary = "evaluate constants and apply identities", .stages = HD_AT_GENERIC,
        .keeps = HD_CFG | HD_KNOWN_BITS);
