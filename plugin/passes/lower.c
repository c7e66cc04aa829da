/* Expand each generic instruction that the target does not take into simpler ones.
 *
 *                                     %0, %1 = split %x
 *    %y = and.i64 %x, 255      =>     %2 = and.i32 %0, 255
 *                                     %y = collect %2, 0
 *
 * What an expansion emits is visited next, so each only has to take one step. Operands are read
 * through copies on the way, which lets constants and halves flow from one expansion to the next.
 * Linear. */
#include "lower.h"

enum { MAX_TAIL = 256 };

bool hd_has_native_with(const hd_func *f, unsigned op, hd_type type, hd_ref second)
{
    hd_ref dst, srcs[3];
    hd_instr probe = {.op = op, .type = type, .dst = &dst, .num_dsts = 1, .src = srcs};
    for (const char *letter = hd_generic_ops[op].srcs; *letter; letter++)
        srcs[probe.num_srcs++] = hd_operand_shape(&probe, *letter);
    dst = hd_operand_shape(&probe, hd_generic_ops[op].dsts[0]);
    if (second.kind == HD_IMM)
        srcs[1] = second;
    if (op == HD_OP_UBFE || op == HD_OP_SBFE)
        srcs[2] = hd_imm(1);
    return !f->target || f->target->is_native(f, &probe);
}

static bool lacks_f64(const hd_func *f, const hd_instr *I)
{
    return (I->type == HD_F64 || I->from == HD_F64) && !f->target->has_f64;
}

static hd_ref expansion(hd_builder *b, const hd_instr *I)
{
    if (lacks_f64(b->f, I) && I->op != HD_OP_FNEG && I->op != HD_OP_FABS)
        hd_fail_at(b->f, I, "%s has no double-precision (f64) arithmetic", b->f->target->name);

    switch (I->op) {
    case HD_OP_UDIV ... HD_OP_SREM: return hd_lower_division(b, I);
    case HD_OP_F2F ... HD_OP_F2U: return hd_lower_conversion(b, I);
    case HD_OP_LOAD ... HD_OP_CMPXCHG: return hd_lower_access(b, I);
    case HD_OP_SYSVAL: return hd_lower_sysval(b, I);
    default: return hd_is_float(I->type) ? hd_lower_float(b, I) : hd_lower_integer(b, I);
    }
}

/* An expansion with a branch moves the rest of its block. Cutting that into pieces now keeps a long
 * block with many such expansions linear. */
static void shorten(hd_block *B)
{
    unsigned length = 0;
    for (hd_instr *I = B->last; I->prev && I->prev->op != HD_OP_PHI; I = I->prev) {
        if (++length % MAX_TAIL)
            continue;
        hd_block *tail = hd_split_block(I);
        hd_builder b = hd_at_end(B);
        I = hd_jump(&b, tail);
    }
}

static void expand(hd_func *f, hd_instr *I)
{
    hd_builder b = hd_before(I);
    const hd_block *B = I->block;
    uint32_t first_new = f->defs.count;

    hd_ref result = expansion(&b, I);
    if (result.kind == HD_NONE)
        hd_fail_at(f, I, "%s cannot do this operation", f->target->name);

    hd_block *rest = I->block;
    hd_instr *def = hd_def(f, result);
    if (!I->num_dsts) {
        hd_remove(I);
    } else if (def && def == I->prev && def->num_dsts == 1 && result.value >= first_new) {
        /* The expansion's last instruction takes over I's result, which saves a move. */
        hd_remove(I);
        f->defs.at[result.value] = NULL;
        hd_set_dst(f, def, 0, I->dst[0]);
    } else {
        hd_replace_with(I, result);
    }
    if (rest != B)
        shorten(rest);
}

static void read_through_copies(const hd_func *f, hd_instr *I)
{
    hd_foreach_ssa_src(I, s) {
        const hd_instr *def = f->defs.at[I->src[s].value];
        if (def->op == HD_OP_MOV) {
            I->src[s] = def->src[0];
        } else if (def->op == HD_OP_SPLIT && def->num_dsts == def->src[0].size) {
            const hd_instr *whole = hd_def_if(f, def->src[0], HD_OP_COLLECT);
            for (unsigned d = 0; whole && whole->num_srcs == def->num_dsts && d < def->num_dsts;
                 d++)
                if (hd_same(def->dst[d], I->src[s]))
                    I->src[s] = whole->src[d];
        }
    }
}

/* Until something has changed, there are no copies of this pass's making to read through. */
static void lower_block(hd_func *f, hd_block *B, bool *changed)
{
    for (hd_instr *I = B->first; I;) {
        if (*changed)
            read_through_copies(f, I);
        bool is_pseudo = I->op <= HD_OP_RET;
        if (is_pseudo || (f->target->is_native(f, I) && !lacks_f64(f, I))) {
            I = I->next;
            continue;
        }
        hd_instr *before = I->prev;
        expand(f, I);
        I = before ? before->next : B->first;
        *changed = true;
    }
}

static bool lower(hd_func *f)
{
    bool changed = false;
    uint32_t count = f->blocks.count, next_new = count;
    for (uint32_t i = 0; i < count; i++) {
        lower_block(f, f->blocks.at[i], &changed);
        while (next_new < f->blocks.count)
            lower_block(f, f->blocks.at[next_new++], &changed);
    }
    return changed;
}

HD_PASS("lower", lower, .summary = "expand the operations that the target lacks",
        .stages = HD_AT_GENERIC, .keeps = HD_CFG | HD_UNLESS_EDITED, .required = true,
        .needs_target = true);
