/* Selection of shifts and logic. The hardware has neither alone: each instruction shifts one source
 * and then combines it with another, so a shift or an inversion that feeds logic is free. */
#include "select.h"

/* A value, shifted. A count of zero stands for no shift. */
typedef struct shifted {
    unsigned op; /* HD_OP_SHL, LSHR or ASHR */
    hd_ref value, count;
} shifted;

static hd_ref emit_shift_then(mali_selector *sel, hd_ref dst, shifted x, unsigned logic, hd_ref y,
                              bool invert)
{
    static const uint16_t opcodes[2][2][3] = {
        {{MALI_RSHIFT_AND_I32, MALI_RSHIFT_OR_I32, MALI_RSHIFT_XOR_I32},
         {MALI_LSHIFT_AND_I32, MALI_LSHIFT_OR_I32, MALI_LSHIFT_XOR_I32}},
        {{MALI_RSHIFT_AND_I64, MALI_RSHIFT_OR_I64, MALI_RSHIFT_XOR_I64},
         {MALI_LSHIFT_AND_I64, MALI_LSHIFT_OR_I64, MALI_LSHIFT_XOR_I64}},
    };
    bool wide = x.value.size == 2;
    uint64_t mode = (x.op == HD_OP_ASHR ? MALI_ARITHMETIC : 0) | (invert ? MALI_NOT_RESULT : 0);

    if (x.count.kind == HD_IMM)
        x.count.value %= wide ? 64 : 32;
    if (!wide && x.op != HD_OP_ASHR)
        x.value = hd_mali_narrowed(sel, x.value, false);
    return emit_to(sel, dst, opcodes[wide][x.op == HD_OP_SHL][logic], mode, x.value,
                   as_count(x.count), y);
}

static hd_ref emit_shift(mali_selector *sel, hd_ref dst, unsigned op, hd_ref value, hd_ref count)
{
    return emit_shift_then(sel, dst, (shifted){op, value, count}, MALI_THEN_OR, hd_imm(0), false);
}

static shifted unshifted(hd_ref value)
{
    return (shifted){HD_OP_SHL, value, hd_imm(0)};
}

/* The shift that made `r`, if folding it saves an instruction. */
static const hd_instr *foldable_shift(const mali_selector *sel, hd_ref r)
{
    const hd_instr *def = hd_def(sel->f, r);
    bool shifts = def && def->op >= HD_OP_SHL && def->op <= HD_OP_ASHR;
    return shifts ? foldable(sel, r, def->op) : NULL;
}

static shifted as_shifted(const mali_selector *sel, hd_ref r)
{
    const hd_instr *shift = foldable_shift(sel, r);
    return shift ? (shifted){shift->op, shift->src[0], shift->src[1]} : unshifted(r);
}

/* The two parts of a funnel shift share no bits, so OR and XOR can take one after the other. */
static void emit_funnel_then(mali_selector *sel, hd_ref dst, const hd_instr *funnel, unsigned logic,
                             hd_ref y, bool invert)
{
    unsigned count = funnel->src[2].value % 32;
    if (count) {
        shifted high = {HD_OP_SHL, funnel->src[0], hd_imm(32 - count)};
        y = emit_shift_then(sel, hd_none(), high, logic, y, false);
    }
    emit_shift_then(sel, dst, (shifted){HD_OP_LSHR, funnel->src[1], hd_imm(count)}, logic, y,
                    invert);
}

static const hd_instr *foldable_funnel(const mali_selector *sel, hd_ref r)
{
    const hd_instr *funnel = foldable(sel, r, HD_OP_FSHR);
    return funnel && funnel->src[2].kind == HD_IMM ? funnel : NULL;
}

/* ---- Logic ---- */

static bool select_bit_choice(mali_selector *sel, const hd_instr *I)
{
    for (unsigned s = 0; s < 2 && I->type == HD_I32; s++) {
        hd_bit_choice choice;
        if (foldable(sel, I->src[s], HD_OP_AND) && hd_match_bit_choice(sel->f, I, s, &choice)) {
            emit_to(sel, I->dst[0], MALI_MUX_I32, (uint64_t)MALI_MUX_BIT << MALI_MUX_AT,
                    choice.if_set, choice.if_clear, choice.mask);
            return true;
        }
    }
    return false;
}

/* How much is saved by making `r` the shifted source. */
static int worth_shifting(const mali_selector *sel, hd_ref r)
{
    if (foldable_shift(sel, r))
        return 3;
    return def_if(sel, r, HD_OP_NOT) ? -1 : hd_mali_narrowed(sel, r, false).swizzle ? 2 : 0;
}

static void emit_logic(mali_selector *sel, hd_ref dst, const hd_instr *I, bool invert)
{
    unsigned logic = MALI_THEN_AND + (I->op - HD_OP_AND);

    for (unsigned s = 0; s < 2 && logic != MALI_THEN_AND; s++) {
        const hd_instr *funnel = foldable_funnel(sel, I->src[s]);
        if (funnel) {
            emit_funnel_then(sel, dst, funnel, logic, hd_fold_nots(sel->f, I->src[!s]), invert);
            return;
        }
    }
    bool swap = worth_shifting(sel, I->src[1]) > worth_shifting(sel, I->src[0]);
    emit_shift_then(sel, dst, as_shifted(sel, I->src[swap]), logic,
                    hd_fold_nots(sel->f, I->src[!swap]), invert);
}

static void select_not(mali_selector *sel, const hd_instr *I)
{
    const hd_instr *def = hd_def(sel->f, I->src[0]);

    if (def && def->op >= HD_OP_AND && def->op <= HD_OP_XOR && foldable(sel, I->src[0], def->op))
        emit_logic(sel, I->dst[0], def, true);
    else
        emit_shift_then(sel, I->dst[0], as_shifted(sel, I->src[0]), MALI_THEN_OR, hd_imm(0), true);
}

/* ---- Fields and funnels ---- */

/* Conversions are cheaper than shifts. */
static bool select_extension(mali_selector *sel, hd_ref dst)
{
    for (int is_signed = 0; is_signed < 2; is_signed++) {
        hd_ref part = hd_mali_narrowed(sel, dst, is_signed);
        if (part.swizzle == SWZ_h0 || part.swizzle == SWZ_h1)
            emit_to(sel, dst, is_signed ? MALI_S16_TO_S32 : MALI_U16_TO_U32, 0,
                    mali_swizzled(part, part.swizzle == SWZ_h0 ? SWZ_h00 : SWZ_h11));
        else if (part.swizzle)
            emit_to(sel, dst, is_signed ? MALI_S8_TO_S32 : MALI_U8_TO_U32, 0, part);
        if (part.swizzle)
            return true;
    }
    return false;
}

static void select_field(mali_selector *sel, const hd_instr *I)
{
    unsigned first = I->src[1].value, width = I->src[2].value;

    if (I->op == HD_OP_UBFE) {
        emit_shift_then(sel, I->dst[0], (shifted){HD_OP_LSHR, I->src[0], hd_imm(first)},
                        MALI_THEN_AND, hd_imm(hd_low_mask(width)), false);
        return;
    }
    hd_ref top = I->src[0];
    if (first + width < 32)
        top = emit_shift(sel, hd_none(), HD_OP_SHL, top, hd_imm(32 - first - width));
    emit_shift(sel, I->dst[0], HD_OP_ASHR, top, hd_imm(32 - width));
}

static void select_funnel(mali_selector *sel, const hd_instr *I)
{
    hd_builder *b = &sel->base.b;
    hd_ref dst = I->dst[0], high = I->src[0], low = I->src[1], count = I->src[2];

    if (hd_is_imm(count, 16)) {
        emit_to(sel, dst, MALI_MKVEC_V2I16, 0, mali_swizzled(low, SWZ_h11),
                mali_swizzled(high, SWZ_h00));
    } else if (count.kind == HD_IMM) {
        emit_funnel_then(sel, dst, I, MALI_THEN_OR, hd_imm(0), false);
    } else {
        if (!(hd_known_of(sel->known, count).zeros & 32))
            count =
                emit_shift_then(sel, hd_none(), unshifted(count), MALI_THEN_AND, hd_imm(31), false);
        hd_ref both = emit_shift(sel, hd_none(), HD_OP_LSHR, hd_pair(b, low, high), count);
        emit_mov(sel, dst, hd_word(b, both, 0));
    }
}

void hd_mali_select_bits(mali_selector *sel, const hd_instr *I)
{
    hd_ref dst = I->dst[0], x = I->src[0];

    if (select_extension(sel, dst))
        return;
    switch (I->op) {
    case HD_OP_AND ... HD_OP_XOR:
        if (!hd_mali_select_packed(sel, I) && !select_bit_choice(sel, I))
            emit_logic(sel, dst, I, false);
        break;
    case HD_OP_NOT: select_not(sel, I); break;
    case HD_OP_SHL ... HD_OP_ASHR:
        if (I->op == HD_OP_SHL && I->type == HD_I32 && hd_is_imm(I->src[1], 1))
            emit_to(sel, dst, MALI_IADD_U32, 0, x, x);
        else
            emit_shift(sel, dst, I->op, x, I->src[1]);
        break;
    case HD_OP_FSHR: select_funnel(sel, I); break;
    case HD_OP_UBFE:
    case HD_OP_SBFE: select_field(sel, I); break;
    case HD_OP_CTLZ: emit_to(sel, dst, MALI_CLZ_U32, 0, x); break;
    case HD_OP_CTTZ: emit_to(sel, dst, MALI_CLZ_U32, 0, emit(sel, MALI_BITREV_I32, 0, x)); break;
    case HD_OP_CTPOP: emit_to(sel, dst, MALI_POPCOUNT_I32, 0, x); break;
    case HD_OP_BSWAP:
        emit_to(sel, dst, MALI_IADD_V4U8, 0, mali_swizzled(x, SWZ_b3210), hd_imm(0));
        break;
    default: emit_to(sel, dst, MALI_BITREV_I32, 0, x); break;
    }
}
