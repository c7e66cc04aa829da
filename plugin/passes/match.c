/* Patterns in generic code, for instruction selection; see heddle/match.h. */
#include "heddle/match.h"

hd_ref hd_fold_float_mods(const hd_func *f, hd_ref r, hd_type type)
{
    for (const hd_instr *def; (def = hd_def(f, r)) && def->type == type;) {
        if (def->op != HD_OP_FNEG && def->op != HD_OP_FABS)
            break;
        r = hd_apply_mods(def->op == HD_OP_FNEG ? hd_neg(def->src[0]) : hd_abs(def->src[0]), r);
    }
    return r;
}

hd_ref hd_fold_nots(const hd_func *f, hd_ref r)
{
    for (const hd_instr *def; (def = hd_def_if(f, r, HD_OP_NOT));)
        r = hd_apply_mods(hd_inv(def->src[0]), r);
    return r;
}

/* ---- Integers ---- */

static const hd_instr *as_pair(const hd_func *f, hd_ref r)
{
    const hd_instr *def = hd_def_if(f, r, HD_OP_COLLECT);
    return def && r.size == 2 && def->num_srcs == 2 ? def : NULL;
}

bool hd_match_zext(const hd_func *f, hd_ref r, hd_ref *word)
{
    const hd_instr *pair = as_pair(f, r);
    if (!pair || !hd_is_imm(pair->src[1], 0))
        return false;
    *word = pair->src[0];
    return true;
}

bool hd_match_sext(const hd_func *f, hd_ref r, hd_ref *word)
{
    const hd_instr *pair = as_pair(f, r);
    const hd_instr *sign = pair ? hd_def_if(f, pair->src[1], HD_OP_ASHR) : NULL;
    if (!sign || !hd_is_imm(sign->src[1], 31) || !hd_same(sign->src[0], pair->src[0]))
        return false;
    *word = pair->src[0];
    return true;
}

bool hd_match_abs(const hd_func *f, const hd_instr *I, hd_ref *x)
{
    for (unsigned s = 0; s < 2 && I->op == HD_OP_SMAX; s++) {
        const hd_instr *negation = hd_def_if(f, I->src[s], HD_OP_SUB);
        *x = I->src[!s];
        if (negation && hd_is_imm(negation->src[0], 0) && hd_same(negation->src[1], *x))
            return true;
    }
    return false;
}

bool hd_match_part(const hd_func *f, hd_ref r, hd_part *part)
{
    const hd_instr *def = hd_def(f, r);
    if (!def || def->type != HD_I32 || def->num_srcs < 2 || def->src[0].kind != HD_SSA ||
        def->src[1].kind != HD_IMM)
        return false;

    uint32_t operand = def->src[1].value;
    unsigned first = operand % 32, bits;
    switch (def->op) {
    case HD_OP_UBFE:
    case HD_OP_SBFE: bits = def->src[2].value; break;
    case HD_OP_LSHR:
    case HD_OP_ASHR: bits = 32 - first; break;
    case HD_OP_AND:
        first = 0;
        bits = operand == 0xff ? 8 : operand == 0xffff ? 16 : 0;
        break;
    default: return false;
    }
    if ((bits != 8 && bits != 16) || first % bits)
        return false;
    *part = (hd_part){def->src[0], bits, first / bits,
                      .is_signed = def->op == HD_OP_SBFE || def->op == HD_OP_ASHR};
    return true;
}

static bool is_complement(const hd_func *f, hd_ref r, hd_ref of)
{
    const hd_instr *inversion = hd_def_if(f, r, HD_OP_NOT);
    return of.kind == HD_IMM ? hd_is_imm(r, ~of.value)
                             : inversion && hd_same(inversion->src[0], of);
}

bool hd_match_bit_choice(const hd_func *f, const hd_instr *I, unsigned s, hd_bit_choice *choice)
{
    if (I->op != HD_OP_OR && I->op != HD_OP_XOR && I->op != HD_OP_ADD)
        return false;
    const hd_instr *set = hd_def_if(f, I->src[s], HD_OP_AND);
    const hd_instr *clear = hd_def_if(f, I->src[!s], HD_OP_AND);

    for (unsigned m = 0; set && m < 2; m++) {
        hd_ref mask = set->src[m], masked = set->src[!m];
        const hd_instr *both = I->op == HD_OP_XOR ? hd_def_if(f, masked, HD_OP_XOR) : NULL;
        for (unsigned k = 0; k < 2; k++) {
            if (both && hd_same(both->src[k], I->src[!s])) {
                *choice = (hd_bit_choice){mask, both->src[!k], both->src[k]};
                return true;
            }
            if (clear && is_complement(f, clear->src[k], mask)) {
                *choice = (hd_bit_choice){mask, masked, clear->src[!k]};
                return true;
            }
        }
    }
    return false;
}

/* ---- Lanes and memory ---- */

bool hd_match_butterfly(const hd_func *f, hd_ref lane, hd_ref *flipped)
{
    const hd_instr *flip = hd_def_if(f, lane, HD_OP_XOR);
    for (unsigned s = 0; flip && s < 2; s++) {
        if (hd_is_sysval(f, flip->src[s], HD_LANE_ID)) {
            *flipped = flip->src[!s];
            return true;
        }
    }
    return false;
}

hd_address hd_match_address(hd_builder *b, const hd_instr *I, int32_t min, int32_t max)
{
    unsigned bits = 32 * I->src[0].size;
    hd_address best = {hd_none()};
    hd_ref base = I->src[0];
    for (int64_t offset = I->offset;;) {
        if (base.kind == HD_IMM && bits == 32) {
            uint32_t whole = base.value + offset;
            return whole <= (uint32_t)max ? (hd_address){hd_imm(0), (int32_t)whole}
                                          : (hd_address){hd_imm(whole), 0};
        }
        if (min <= offset && offset <= max)
            best = (hd_address){base, (int32_t)offset};
        const hd_instr *add = hd_def_if(b->f, base, HD_OP_ADD);
        uint64_t constant;
        if (!add || !hd_constant(b->f, add->src[1], &constant))
            break;
        base = add->src[0];
        offset = hd_sign_extend(offset + constant, bits);
    }
    if (best.base.kind != HD_NONE)
        return best;

    base = I->src[0];
    hd_ref words[] = {hd_imm(I->offset), hd_imm(I->offset < 0 ? -1 : 0)};
    hd_ref offset = bits == 64 ? hd_collect(b, base.file, words, 2) : words[0];
    hd_ref sum = hd_new_value(b->f, base.file, base.size);
    hd_build(b, HD_OP_ADD, &sum, 1, HD_REFS(base, offset))->type = bits == 64 ? HD_I64 : HD_I32;
    return (hd_address){sum, 0};
}
