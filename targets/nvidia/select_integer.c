/* Integer arithmetic. A sum takes in the add, product or shift that feeds it:
 *
 *    a + b - c      =>  IADD3 a, b, -c          a * b + c        =>  IMAD a, b, c
 *    (a << 3) + b   =>  LEA a, b, 3             rotl(a, 7) + b   =>  LEA.HI a, b, a, 7
 *
 * 64-bit operations work on the two words, with a predicate for the carry. */
#include "select.h"

static void swap(hd_ref *x, hd_ref *y)
{
    hd_ref old = *x;
    *x = *y;
    *y = old;
}

/* ---- Sums ---- */

/* IADD3 takes a constant only second, and a sign on only one of the first two. */
static void arrange_terms(hd_selector *sel, hd_ref terms[3])
{
    for (unsigned i = 0; i < 3; i += 2)
        if (hd_nv_is_constant(sel, terms[i]) && !hd_nv_is_constant(sel, terms[1]))
            swap(&terms[i], &terms[1]);
    if (hd_has_mods(terms[0]) && hd_has_mods(terms[1]))
        swap(&terms[0], &terms[2]);
}

static void terms_of(const hd_instr *sum, bool negated, hd_ref *first, hd_ref *second)
{
    *first = negated ? hd_neg(sum->src[0]) : sum->src[0];
    *second = negated != (sum->op == HD_OP_SUB) ? hd_neg(sum->src[1]) : sum->src[1];
}

/* Whether a term would take the one field for a constant. */
static bool is_literal(hd_selector *sel, hd_ref r)
{
    uint64_t bits;
    return hd_constant(sel->b.f, hd_plain(r), &bits) ? bits != 0 : hd_nv_is_constant(sel, r);
}

/* Makes three terms of two, if one is a sum that nothing else reads. */
static bool absorb_sum(hd_selector *sel, hd_ref terms[3])
{
    for (unsigned i = 0; i < 2; i++) {
        const hd_instr *sum = hd_foldable(sel, hd_plain(terms[i]), HD_OP_ADD);
        sum = sum ? sum : hd_foldable(sel, hd_plain(terms[i]), HD_OP_SUB);
        if (!sum)
            continue;
        hd_ref more[3] = {terms[!i]};
        terms_of(sum, terms[i].neg, &more[1], &more[2]);
        if (is_literal(sel, more[0]) + is_literal(sel, more[1]) + is_literal(sel, more[2]) <= 1 &&
            more[0].neg + more[1].neg + more[2].neg <= 2) {
            memcpy(terms, more, sizeof more);
            return true;
        }
    }
    return false;
}

/* The instruction that makes a term, if it has this opcode, can be folded in, and its last source
 * is an immediate from 1 to 31. */
static const hd_instr *short_shift(hd_selector *sel, hd_ref term, unsigned op, unsigned *count)
{
    const hd_instr *shift = hd_foldable(sel, term, op);
    int64_t n = shift ? hd_nv_number(shift->src[shift->num_srcs - 1]) : 0;
    *count = n;
    return n > 0 && n < 32 && !hd_nv_is_constant(sel, shift->src[0]) ? shift : NULL;
}

static bool fuse_term(hd_selector *sel, hd_ref dst, hd_ref term, hd_ref other)
{
    unsigned n;
    const hd_instr *def = hd_foldable(sel, hd_plain(term), HD_OP_MUL);
    if (def && (!term.neg || def->src[1].kind == HD_IMM)) {
        hd_nv_emit(sel, NV_IMAD, 0, dst, def->src[0],
                   term.neg ? hd_imm(-def->src[1].value) : def->src[1], other);
    } else if ((def = short_shift(sel, hd_plain(term), HD_OP_SHL, &n))) {
        if (!term.neg && !other.neg)
            hd_nv_emit(sel, NV_LEA, n << NV_SHIFT, dst, def->src[0], other);
        else
            hd_nv_emit(sel, NV_IMAD, 0, dst, def->src[0], hd_imm((term.neg ? -1U : 1U) << n),
                       other);
    } else if (!other.neg && (def = short_shift(sel, term, HD_OP_LSHR, &n))) {
        hd_nv_emit(sel, NV_LEA_HI, (32 - n) << NV_SHIFT, dst, def->src[0], other, hd_imm(0));
    } else if (!other.neg && (def = short_shift(sel, term, HD_OP_FSHR, &n))) {
        hd_nv_emit(sel, NV_LEA_HI, (32 - n) << NV_SHIFT, dst, def->src[1], other, def->src[0]);
    } else {
        return false;
    }
    return true;
}

static void select_sum(hd_selector *sel, const hd_instr *I)
{
    hd_ref terms[3] = {[2] = hd_imm(0)};
    terms_of(I, false, &terms[0], &terms[1]);
    if (fuse_term(sel, I->dst[0], terms[0], terms[1]) ||
        fuse_term(sel, I->dst[0], terms[1], terms[0]))
        return;
    absorb_sum(sel, terms);
    for (unsigned i = 0; i < 3; i++)
        if (terms[i].kind == HD_IMM && terms[i].neg)
            terms[i] = hd_imm(-terms[i].value);
    arrange_terms(sel, terms);
    hd_legalize(hd_build(&sel->b, NV_IADD3, I->dst, 1, terms, 3), HD_FILE_LANE);
}

/* Most of these index an array whose address is a parameter. Only one source can be a constant, and
 * the stride is the cheaper one to keep in a register. */
static void emit_mad_wide(hd_selector *sel, bool is_signed, hd_ref dst, hd_ref index, hd_ref stride,
                          hd_ref base)
{
    hd_ref slot = hd_nv_slot_of(sel, base);
    uint64_t bits;
    if (hd_constant(sel->b.f, base, &bits) && !bits) {
        base = hd_imm(0);
    } else if (slot.kind == HD_SLOT && slot.value % 8 == 0) {
        stride = stride.kind == HD_IMM ? hd_nv_keep(sel, stride) : stride;
        base = slot;
    }
    hd_nv_emit(sel, NV_IMAD_WIDE, is_signed ? NV_SIGNED : 0, dst, index, stride, base);
}

/* An extended word is a product with one, or with more if it was scaled without overflow. */
static bool fuse_extension(hd_selector *sel, hd_ref dst, hd_ref term, hd_ref other)
{
    hd_ref index;
    uint64_t bits;
    bool is_signed = !hd_match_zext(sel->b.f, term, &index);
    if (term.neg || other.neg || (is_signed && !hd_match_sext(sel->b.f, term, &index)) ||
        index.kind != HD_SSA || hd_constant(sel->b.f, other, &bits))
        return false;

    uint32_t stride = 1;
    const hd_instr *scaling = hd_def(sel->b.f, index);
    if (scaling && scaling->flags & (is_signed ? HD_NSW : HD_NUW) && scaling->op == HD_OP_SHL &&
        scaling->src[1].kind == HD_IMM && scaling->src[1].value < 31) {
        stride <<= scaling->src[1].value;
        index = scaling->src[0];
    }
    if (stride == 1 && !is_signed && hd_nv_is_constant(sel, other))
        return false;
    emit_mad_wide(sel, is_signed, dst, index, hd_imm(stride), other);
    return true;
}

static bool fuse_wide_shift(hd_selector *sel, hd_ref dst, hd_ref term, hd_ref other)
{
    unsigned n;
    const hd_instr *shift = other.neg ? NULL : short_shift(sel, term, HD_OP_SHL, &n);
    if (!shift)
        return false;
    hd_ref x[2], base[2], low = hd_nv_new(sel, 1), carry = hd_nv_new_predicate(sel);
    hd_nv_split(sel, shift->src[0], x);
    hd_nv_split(sel, other, base);
    hd_instr *first = hd_build(&sel->b, NV_LEA_C, HD_REFS(low, carry), HD_REFS(x[0], base[0]));
    first->mode = n << NV_SHIFT;
    hd_legalize(first, HD_FILE_LANE);
    hd_nv_join(sel, dst, low,
               hd_nv_word(sel, NV_LEA_HI_X, n << NV_SHIFT, x[0], base[1], x[1], carry));
    return true;
}

static void select_wide_sum(hd_selector *sel, const hd_instr *I)
{
    hd_ref terms[3];
    terms_of(I, false, &terms[0], &terms[1]);
    for (unsigned i = 0; i < 2; i++)
        if (fuse_wide_shift(sel, I->dst[0], terms[i], terms[!i]) ||
            fuse_extension(sel, I->dst[0], terms[!i], terms[i]))
            return;

    /* Three terms make two carries. -x is ~x + 1, and the low word adds the one. */
    unsigned count = absorb_sum(sel, terms) ? 3 : 2;
    hd_ref low[3] = {[2] = hd_imm(0)}, high[3] = {[2] = hd_imm(0)};
    hd_ref sum = hd_nv_new(sel, 1), carries[2] = {[1] = hd_bool(false)};
    for (unsigned i = 0; i < count; i++) {
        hd_ref words[2];
        hd_nv_split(sel, hd_plain(terms[i]), words);
        low[i] = terms[i].neg ? hd_neg(words[0]) : words[0];
        high[i] = terms[i].neg ? hd_inv(words[1]) : words[1];
        if (i)
            carries[i - 1] = hd_nv_new_predicate(sel);
    }
    arrange_terms(sel, low);
    arrange_terms(sel, high);
    const hd_ref results[] = {sum, carries[0], carries[1]};
    hd_legalize(hd_build(&sel->b, count == 3 ? NV_IADD3_CC : NV_IADD3_C, results, count, low, 3),
                HD_FILE_LANE);
    const hd_ref top = hd_nv_new(sel, 1),
                 srcs[] = {high[0], high[1], high[2], carries[0], carries[1]};
    hd_legalize(hd_build(&sel->b, NV_IADD3_X, &top, 1, srcs, HD_COUNT(srcs)), HD_FILE_LANE);
    hd_nv_join(sel, I->dst[0], sum, top);
}

/* ---- Products ---- */

static void select_wide_product(hd_selector *sel, const hd_instr *I)
{
    hd_ref x[2], y[2], product[2], whole = hd_nv_new(sel, 2);
    hd_nv_split(sel, I->src[0], x);
    hd_nv_split(sel, I->src[1], y);
    hd_nv_emit(sel, NV_IMAD_WIDE, 0, whole, x[0], y[0], hd_imm(0));
    hd_split(&sel->b, whole, product);
    for (unsigned i = 0; i < 2; i++)
        if (!hd_is_imm(x[i], 0) && !hd_is_imm(y[!i], 0))
            product[1] = hd_nv_word(sel, NV_IMAD, 0, x[i], y[!i], product[1]);
    hd_nv_join(sel, I->dst[0], product[0], product[1]);
}

/* ---- Shifts and bit fields ---- */

static hd_ref emit_shift(hd_selector *sel, unsigned op, hd_ref dst, hd_ref x, hd_ref count)
{
    uint64_t mode = (op == HD_OP_ASHR ? NV_SHF_S32 : NV_SHF_U32) << NV_SHF_TYPE;
    if (count.kind == HD_IMM)
        count.value %= 32;
    else
        mode |= NV_WRAP;

    if (hd_is_imm(count, 0))
        hd_nv_copy(sel, dst, x);
    else if (op == HD_OP_SHL && !hd_nv_is_constant(sel, x))
        hd_nv_emit(sel, NV_SHF, mode, dst, x, count, hd_imm(0));
    else
        hd_nv_emit(sel, NV_SHF, mode | NV_HIGH | (op == HD_OP_SHL ? 0 : NV_RIGHT), dst, hd_imm(0),
                   count, x);
    return dst;
}

static void select_wide_shift(hd_selector *sel, const hd_instr *I)
{
    hd_ref x[2], words[2], count = I->src[1];
    hd_nv_split(sel, I->src[0], x);
    bool left = I->op == HD_OP_SHL;
    unsigned to = left ? 1 : 0, from = !to; /* bits move from one word to the other */
    uint64_t mode =
        (I->op == HD_OP_ASHR ? NV_SHF_S64 : NV_SHF_U64) << NV_SHF_TYPE | (left ? 0 : NV_RIGHT);

    if (count.kind != HD_IMM) {
        for (unsigned i = 0; i < 2; i++)
            words[i] =
                hd_nv_word(sel, NV_SHF, mode | NV_WRAP | (i ? NV_HIGH : 0), x[0], count, x[1]);
    } else if (count.value % 64 < 32) {
        words[to] = hd_nv_word(sel, NV_SHF, mode | (left ? NV_HIGH : 0), x[0],
                               hd_imm(count.value % 64), x[1]);
        words[from] = emit_shift(sel, I->op, hd_nv_new(sel, 1), x[from], count);
    } else {
        words[to] = emit_shift(sel, I->op, hd_nv_new(sel, 1), x[from], count);
        words[from] = I->op == HD_OP_ASHR
                          ? emit_shift(sel, I->op, hd_nv_new(sel, 1), x[1], hd_imm(31))
                          : hd_imm(0);
    }
    hd_nv_join(sel, I->dst[0], words[0], words[1]);
}

static void select_field(hd_selector *sel, const hd_instr *I)
{
    hd_ref dst = I->dst[0], x = I->src[0];
    unsigned first = I->src[1].value, width = I->src[2].value;
    bool is_signed = I->op == HD_OP_SBFE;

    if (first + width == 32) {
        emit_shift(sel, is_signed ? HD_OP_ASHR : HD_OP_LSHR, dst, x, hd_imm(first));
    } else if (first && (first | width) % 8 == 0) {
        /* A selector's digit names a byte; 4 is a byte of RZ, and 8 more asks for the sign. */
        uint32_t selector = 0, last = (first + width) / 8 - 1;
        for (uint32_t i = 0, byte = first / 8; i < 4; i++, byte++)
            selector |= (byte <= last ? byte : is_signed ? 8 + last : 4) << 4 * i;
        hd_nv_emit(sel, NV_PRMT, 0, dst, x, hd_imm(selector), hd_imm(0));
    } else {
        x = first ? emit_shift(sel, HD_OP_LSHR, hd_nv_new(sel, 1), x, hd_imm(first)) : x;
        if (is_signed)
            hd_nv_emit(sel, NV_SGXT, 0, dst, x, hd_imm(width));
        else
            hd_nv_emit(sel, NV_LOP3, (NV_A & NV_B) << NV_TABLE, dst, x, hd_imm(hd_low_mask(width)),
                       hd_imm(0));
    }
}

/* ---- The rest ---- */

static void select_min_max(hd_selector *sel, const hd_instr *I)
{
    hd_ref x;
    if (hd_match_abs(sel->b.f, I, &x)) {
        hd_nv_emit(sel, NV_IABS, 0, I->dst[0], x);
        return;
    }
    bool is_signed = I->op == HD_OP_SMIN || I->op == HD_OP_SMAX;
    hd_nv_emit(sel, NV_IMNMX, is_signed ? hd_nv_signed_min_max(sel->b.f) : 0, I->dst[0], I->src[0],
               I->src[1], hd_bool(I->op == HD_OP_SMIN || I->op == HD_OP_UMIN));
}

/* FLO gives the place of the leading one, and -1 for zero. */
static void count_leading_zeros(hd_selector *sel, hd_ref dst, hd_ref x)
{
    hd_nv_emit(sel, NV_IADD3, 0, dst, hd_neg(hd_nv_word(sel, NV_FLO, 0, x)), hd_imm(31), hd_imm(0));
}

void hd_nv_select_integer(hd_selector *sel, hd_instr *I)
{
    hd_ref dst = I->dst[0], x = I->src[0], y = I->src[I->num_srcs > 1];
    bool wide = I->type == HD_I64;
    switch (I->op) {
    case HD_OP_ADD:
    case HD_OP_SUB: (wide ? select_wide_sum : select_sum)(sel, I); break;
    case HD_OP_MUL:
        if (wide)
            select_wide_product(sel, I);
        else
            hd_nv_emit(sel, NV_IMAD, 0, dst, x, y, hd_imm(0));
        break;
    case HD_OP_UMULH:
    case HD_OP_SMULH:
        hd_nv_emit(sel, NV_IMAD_HI, I->op == HD_OP_SMULH ? NV_SIGNED : 0, dst, x, y, hd_imm(0));
        break;
    case HD_OP_UMAD_WIDE:
    case HD_OP_SMAD_WIDE: emit_mad_wide(sel, I->op == HD_OP_SMAD_WIDE, dst, x, y, I->src[2]); break;
    case HD_OP_SHL:
    case HD_OP_LSHR:
    case HD_OP_ASHR:
        if (wide)
            select_wide_shift(sel, I);
        else
            emit_shift(sel, I->op, dst, x, y);
        break;
    case HD_OP_FSHR:
        hd_nv_emit(sel, NV_SHF, NV_RIGHT | NV_WRAP | NV_SHF_U32 << NV_SHF_TYPE, dst, y, I->src[2],
                   x);
        break;
    case HD_OP_UBFE:
    case HD_OP_SBFE: select_field(sel, I); break;
    case HD_OP_CTLZ: count_leading_zeros(sel, dst, x); break;
    case HD_OP_CTTZ: count_leading_zeros(sel, dst, hd_nv_word(sel, NV_BREV, 0, x)); break;
    case HD_OP_CTPOP: hd_nv_emit(sel, NV_POPC, 0, dst, x); break;
    case HD_OP_BITREV: hd_nv_emit(sel, NV_BREV, 0, dst, x); break;
    case HD_OP_BSWAP: hd_nv_emit(sel, NV_PRMT, 0, dst, x, hd_imm(0x0123), hd_imm(0)); break;
    default: select_min_max(sel, I);
    }
}
