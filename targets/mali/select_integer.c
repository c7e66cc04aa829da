/* Selection of integer sums and products. */
#include "select.h"

enum { MAX_INDEX_SHIFT = 7 };

/* ---- 32 bits ---- */

/* The opcode's signedness says how it extends a byte or a half, so the two sources must agree. */
static void emit_widening(mali_selector *sel, const hd_instr *I, unsigned if_unsigned,
                          unsigned if_signed)
{
    hd_ref x = I->src[0], y = I->src[1];
    hd_ref sx = hd_mali_narrowed(sel, x, true), sy = hd_mali_narrowed(sel, y, true);
    hd_ref ux = hd_mali_narrowed(sel, x, false), uy = hd_mali_narrowed(sel, y, false);

    if (!!sx.swizzle + !!sy.swizzle > !!ux.swizzle + !!uy.swizzle)
        emit_to(sel, I->dst[0], if_signed, 0, sx, sy);
    else
        emit_to(sel, I->dst[0], if_unsigned, 0, ux, uy);
}

/* Terms that share no bits are ORed, which takes a shift along. */
static bool select_shifted_or(mali_selector *sel, const hd_instr *I)
{
    if (!foldable(sel, I->src[0], HD_OP_SHL) && !foldable(sel, I->src[1], HD_OP_SHL))
        return false;
    if (hd_greatest(hd_known_of(sel->known, I->src[0])) &
        hd_greatest(hd_known_of(sel->known, I->src[1])))
        return false;

    hd_instr logic = *I;
    logic.op = HD_OP_OR;
    hd_mali_select_bits(sel, &logic);
    return true;
}

/* A sum of two terms that make a global id, and perhaps a third, such as the launch's offset. */
static bool select_global_id(mali_selector *sel, const hd_instr *I)
{
    hd_ref id = hd_mali_global_id(sel, I->src[0], I->src[1]);
    if (id.kind != HD_NONE) {
        emit_mov(sel, I->dst[0], id);
        return true;
    }
    hd_foreach_src(I, s) {
        const hd_instr *inner = def_if(sel, I->src[s], HD_OP_ADD);
        for (unsigned t = 0; inner && t < 2; t++) {
            id = hd_mali_global_id(sel, inner->src[t], I->src[!s]);
            if (id.kind != HD_NONE) {
                emit_to(sel, I->dst[0], MALI_IADD_U32, 0, id, inner->src[!t]);
                return true;
            }
        }
    }
    return false;
}

/* SHADDX on words, with any high halves: one cheap instruction for a dear shift and a sum. */
static bool select_scaled_sum(mali_selector *sel, const hd_instr *I)
{
    hd_foreach_src(I, s) {
        const hd_instr *shl = foldable(sel, I->src[s], HD_OP_SHL);
        if (!shl || shl->src[1].kind != HD_IMM || shl->src[1].value > MAX_INDEX_SHIFT ||
            I->src[!s].kind != HD_SSA)
            continue;
        hd_ref sum = emit(sel, MALI_SHADDX_U64, 0, hd_mali_starting_pair(sel, I->src[!s]),
                          hd_mali_widened(sel, shl->src[0], false), shl->src[1]);
        emit_mov(sel, I->dst[0], hd_word(&sel->base.b, sum, 0));
        return true;
    }
    return false;
}

static void select_add(mali_selector *sel, const hd_instr *I)
{
    hd_ref x = I->src[0], y = I->src[1];

    if (select_global_id(sel, I) || select_shifted_or(sel, I) || select_scaled_sum(sel, I))
        return;
    if (y.kind == HD_IMM && !hd_mali_narrowed(sel, x, false).swizzle)
        emit_to(sel, I->dst[0], MALI_IADD_IMM_I32, 0, x, y);
    else
        emit_widening(sel, I, MALI_IADD_U32, MALI_IADD_S32);
}

/* ---- 64 bits ---- */

/* Whether a word's shift by a constant gives the same after the word is extended. */
static bool shifts_exactly(const mali_selector *sel, const hd_instr *shl, bool is_signed)
{
    hd_known known = hd_known_of(sel->known, shl->src[0]);
    unsigned count = shl->src[1].value;

    if (is_signed)
        return shl->flags & HD_NSW || known.sign_bits >= count;
    return shl->flags & HD_NUW || hd_greatest(known) << count <= UINT32_MAX;
}

static const hd_instr *as_scaled(const mali_selector *sel, hd_ref r, unsigned shift)
{
    const hd_instr *shl = def_if(sel, r, HD_OP_SHL);
    return shl && shl->src[1].kind == HD_IMM && shl->src[1].value <= MAX_INDEX_SHIFT - shift ? shl
                                                                                             : NULL;
}

hd_ref hd_mali_add_index(mali_selector *sel, hd_ref dst, hd_ref base, hd_ref index, unsigned shift,
                         bool is_signed)
{
    const hd_instr *shl = as_scaled(sel, index, shift);

    is_signed &= !never_negative(sel, index);
    if (shl && shifts_exactly(sel, shl, is_signed)) {
        index = shl->src[0];
        shift += shl->src[1].value;
    }
    return emit_to(sel, dst, is_signed ? MALI_SHADDX_S64 : MALI_SHADDX_U64, 0, base,
                   hd_mali_widened(sel, index, is_signed), hd_imm(shift));
}

/* Whether a 64-bit value extends a word that is not a constant. */
static bool match_extension(const mali_selector *sel, hd_ref r, hd_ref *word, bool *is_signed)
{
    *is_signed = hd_match_sext(sel->f, r, word);
    return *is_signed || (hd_match_zext(sel->f, r, word) && word->kind != HD_IMM);
}

static void emit_add64(mali_selector *sel, hd_ref dst, hd_ref x, hd_ref y)
{
    hd_ref word;
    bool is_signed;
    bool swap = !as_scaled(sel, y, 0) &&
                (as_scaled(sel, x, 0) || match_extension(sel, x, &word, &is_signed));
    hd_ref base = swap ? y : x, index = swap ? x : y;
    const hd_instr *shl = as_scaled(sel, index, 0);

    if (match_extension(sel, shl ? shl->src[0] : index, &word, &is_signed))
        hd_mali_add_index(sel, dst, base, word, shl ? shl->src[1].value : 0, is_signed);
    else if (shl)
        emit_to(sel, dst, MALI_SHADDX_U64, 0, base, shl->src[0], shl->src[1]);
    else
        emit_to(sel, dst, MALI_IADD_U64, 0, base, index);
}

static void select_sub64(mali_selector *sel, const hd_instr *I)
{
    hd_ref word;
    bool is_signed;

    if (match_extension(sel, I->src[1], &word, &is_signed))
        emit_to(sel, I->dst[0], is_signed ? MALI_ISUB_S64 : MALI_ISUB_U64, 0, I->src[0],
                hd_mali_widened(sel, word, is_signed));
    else
        emit_to(sel, I->dst[0], MALI_ISUB_U64, 0, I->src[0], I->src[1]);
}

static hd_ref emit_product(mali_selector *sel, hd_ref x, hd_ref y)
{
    /* IMULD reads only words, so a constant says that it is one too. */
    hd_ref factors[] = {x, y};
    for (unsigned i = 0; i < 2; i++) {
        factors[i] = hd_mali_widened(sel, factors[i], false);
        factors[i].swizzle = factors[i].swizzle ? factors[i].swizzle : SWZ_w0;
    }
    return emit(sel, MALI_IMULD_U64, 0, factors[0], factors[1]);
}

/* The unsigned product's high word is too large by each factor whose partner is negative. */
static hd_ref signed_high_word(mali_selector *sel, hd_ref high, hd_ref x, hd_ref y)
{
    hd_ref factors[] = {x, y};
    for (unsigned i = 0; i < 2; i++) {
        if (never_negative(sel, factors[i]))
            continue;
        hd_ref excess = emit(sel, MALI_RSHIFT_AND_I32, MALI_ARITHMETIC, factors[i],
                             as_count(hd_imm(31)), factors[!i]);
        high = emit(sel, MALI_ISUB_U32, 0, high, excess);
    }
    return high;
}

static void select_high_product(mali_selector *sel, const hd_instr *I)
{
    hd_ref high = hd_word(&sel->base.b, emit_product(sel, I->src[0], I->src[1]), 1);
    if (I->op == HD_OP_SMULH)
        high = signed_high_word(sel, high, I->src[0], I->src[1]);
    emit_mov(sel, I->dst[0], high);
}

static void select_wide_mad(mali_selector *sel, const hd_instr *I)
{
    hd_builder *b = &sel->base.b;
    hd_ref dst = I->dst[0], x = I->src[0], y = I->src[1], sum = I->src[2];
    bool is_signed = I->op == HD_OP_SMAD_WIDE;
    uint64_t addend;

    /* The sizes of most array elements have one or two bits. */
    if (y.kind == HD_IMM && y.value && y.value < 2 << MAX_INDEX_SHIFT &&
        __builtin_popcount(y.value) <= 2) {
        for (uint32_t rest = y.value; rest; rest &= rest - 1)
            sum = hd_mali_add_index(sel, rest & (rest - 1) ? hd_none() : dst, sum, x,
                                    __builtin_ctz(rest), is_signed);
        return;
    }

    hd_ref product = emit_product(sel, x, y);
    if (is_signed) {
        hd_ref words[2];
        hd_split(b, product, words);
        product = hd_pair(b, words[0], signed_high_word(sel, words[1], x, y));
    }
    if (hd_constant(sel->f, sum, &addend) && !addend)
        emit_mov(sel, dst, product);
    else
        emit_add64(sel, dst, product, sum);
}

void hd_mali_select_integer(mali_selector *sel, const hd_instr *I)
{
    bool wide = I->type == HD_I64;

    switch (I->op) {
    case HD_OP_ADD:
        if (wide)
            emit_add64(sel, I->dst[0], I->src[0], I->src[1]);
        else
            select_add(sel, I);
        break;
    case HD_OP_SUB:
        if (wide)
            select_sub64(sel, I);
        else
            emit_widening(sel, I, MALI_ISUB_U32, MALI_ISUB_S32);
        break;
    case HD_OP_MUL: emit_widening(sel, I, MALI_IMUL_I32, MALI_IMUL_S32); break;
    case HD_OP_UMULH:
    case HD_OP_SMULH: select_high_product(sel, I); break;
    default: select_wide_mad(sel, I); break;
    }
}
