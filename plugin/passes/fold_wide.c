/* 64-bit integer operations that words can do for less. Every GPU's arithmetic is 32 bits wide, and
 * most 64-bit values are extended indices. */
#include "fold.h"

static hd_ref low(hd_builder *b, hd_ref r)
{
    return r.size == 2 ? hd_word(b, r, 0) : r;
}

/* Whether a 64-bit shift, whose count is taken modulo 64, is by less than a word. */
static bool shifts_within_word(const hd_known_table *known, hd_ref count)
{
    return hd_known_of(known, count).zeros & 32;
}

static hd_ref on_low_words(hd_builder *b, const hd_instr *I)
{
    hd_ref src[3];
    hd_foreach_src(I, s)
        src[s] = low(b, I->src[s]);
    return hd_op_n(b, I->op, HD_I32, src, I->num_srcs);
}

hd_ref hd_low_word(hd_builder *b, const hd_instr *I, const hd_known_table *known)
{
    switch (I->op) {
    case HD_OP_ADD:
    case HD_OP_SUB:
    case HD_OP_MUL:
    case HD_OP_AND:
    case HD_OP_OR:
    case HD_OP_XOR:
    case HD_OP_NOT:
    case HD_OP_SELECT: return on_low_words(b, I);
    case HD_OP_SHL: return shifts_within_word(known, I->src[1]) ? on_low_words(b, I) : hd_none();
    case HD_OP_UMAD_WIDE:
    case HD_OP_SMAD_WIDE: {
        hd_ref product = hd_op(b, HD_OP_MUL, HD_I32, I->src[0], I->src[1]);
        return hd_op(b, HD_OP_ADD, HD_I32, product, low(b, I->src[2]));
    }
    default: return hd_none();
    }
}

static bool sources_fit(const hd_folder *fo, const hd_instr *I, bool is_signed)
{
    hd_foreach_src(I, s)
        if (!hd_fits_word(fo->known, I->src[s], is_signed))
            return false;
    return true;
}

static bool is_pair(const hd_folder *fo, hd_ref r)
{
    return hd_def_if(fo->f, r, HD_OP_COLLECT);
}

static hd_ref by_words(hd_builder *b, const hd_instr *I)
{
    hd_ref words[2][3], halves[2];
    hd_foreach_src(I, s) {
        halves[0] = halves[1] = I->src[s];
        if (I->src[s].size == 2)
            hd_split(b, I->src[s], halves);
        words[0][s] = halves[0];
        words[1][s] = halves[1];
    }
    for (unsigned w = 0; w < 2; w++)
        halves[w] = hd_op_n(b, I->op, HD_I32, words[w], I->num_srcs);
    return hd_pair(b, halves[0], halves[1]);
}

/* Whether each word of the result comes from the same word of the sources, and one of those is at
 * hand as words. */
static bool gains_by_words(const hd_folder *fo, const hd_instr *I)
{
    const hd_ref *src = I->src;
    switch (I->op) {
    case HD_OP_AND:
    case HD_OP_OR:
    case HD_OP_XOR: return is_pair(fo, src[0]) || is_pair(fo, src[1]);
    case HD_OP_NOT: return is_pair(fo, src[0]);
    case HD_OP_SELECT: return is_pair(fo, src[1]) && is_pair(fo, src[2]);
    case HD_OP_ADD: /* nothing carries if a low word is zero */
        return !(uint32_t)hd_greatest(hd_bits(fo, src[0])) ||
               !(uint32_t)hd_greatest(hd_bits(fo, src[1]));
    default: return false;
    }
}

/* A shift by 32 or more. */
static hd_ref shift_across_words(hd_builder *b, const hd_instr *I)
{
    hd_ref count = I->src[1].kind == HD_IMM ? hd_imm(I->src[1].value % 32) : I->src[1];
    hd_ref word = hd_word(b, I->src[0], I->op != HD_OP_SHL);
    hd_ref moved = hd_op(b, I->op, HD_I32, word, count);
    return I->op == HD_OP_SHL ? hd_pair(b, hd_imm(0), moved)
                              : hd_widen(b, moved, I->op == HD_OP_ASHR);
}

static hd_ref compare_words(hd_folder *fo, const hd_instr *I)
{
    bool is_equality = I->cond == HD_EQ || I->cond == HD_NE;
    hd_cond cond = I->cond;
    if (sources_fit(fo, I, false))
        cond |= is_equality ? 0 : HD_U;
    else if (!sources_fit(fo, I, true))
        return hd_none();
    hd_ref x = low(&fo->b, I->src[0]);
    return hd_cmp(&fo->b, cond, HD_I32, x, low(&fo->b, I->src[1]));
}

/* An operation that reads all the bits of its sources, where those are extended words. */
static hd_ref with_narrow_sources(hd_folder *fo, const hd_instr *I)
{
    unsigned op = I->op;
    bool is_shift = op == HD_OP_LSHR || op == HD_OP_ASHR;
    bool is_signed = op == HD_OP_ASHR || op == HD_OP_SMIN || op == HD_OP_SMAX;
    bool is_unsigned = op == HD_OP_LSHR || op == HD_OP_UMIN || op == HD_OP_UMAX ||
                       op == HD_OP_UDIV || op == HD_OP_UREM;

    /* The least word divided by -1 does not fit, so one of the two must be ruled out. */
    if (op == HD_OP_SDIV || op == HD_OP_SREM)
        is_signed = hd_bits(fo, I->src[0]).sign_bits > 32 || hd_bits(fo, I->src[1]).zeros != 0;
    if (!(is_signed || is_unsigned) || !sources_fit(fo, I, is_signed) ||
        (is_shift && !shifts_within_word(fo->known, I->src[1])))
        return hd_none();
    return hd_widen(&fo->b, on_low_words(&fo->b, I), is_signed);
}

/* An operation whose result is known to be an extended word. */
static hd_ref with_narrow_result(hd_folder *fo, const hd_instr *I)
{
    bool is_signed = !hd_fits_word(fo->known, I->dst[0], false);
    if (!hd_fits_word(fo->known, I->dst[0], is_signed))
        return hd_none();
    hd_ref word = hd_low_word(&fo->b, I, fo->known);
    if (!hd_is_some(word))
        return word;

    bool can_wrap = I->op == HD_OP_ADD || I->op == HD_OP_MUL || I->op == HD_OP_SHL;
    if (can_wrap && sources_fit(fo, I, is_signed))
        hd_def(fo->f, word)->flags |= is_signed ? HD_NSW : HD_NUW;
    return hd_widen(&fo->b, word, is_signed);
}

hd_ref hd_fold_wide(hd_folder *fo, const hd_instr *I)
{
    if (I->op == HD_OP_CMP)
        return compare_words(fo, I);
    if (I->op >= HD_OP_SHL && I->op <= HD_OP_ASHR && hd_bits(fo, I->src[1]).ones & 32)
        return shift_across_words(&fo->b, I);

    hd_ref r = with_narrow_result(fo, I);
    if (hd_is_some(r))
        return r;
    return gains_by_words(fo, I) ? by_words(&fo->b, I) : with_narrow_sources(fo, I);
}
