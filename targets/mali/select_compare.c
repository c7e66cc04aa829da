/* Selection of comparisons, booleans and choices. A comparison can AND or OR a boolean into its
 * result, and CSEL and BRANCHZ compare for themselves, so most booleans never reach a register. */
#include "select.h"

/* `cond` holds of x and y. A plain boolean is `x ne 0`. */
typedef struct test {
    hd_cond cond;
    hd_type type;
    hd_ref x, y;
} test;

static test negated(test t)
{
    t.cond = hd_invert_cond(t.cond, t.type);
    return t;
}

static test is_true(hd_ref boolean)
{
    return (test){HD_NE, HD_I32, boolean, hd_imm(0)};
}

static test test_of(const hd_instr *cmp)
{
    return (test){cmp->cond, cmp->type, cmp->src[0], cmp->src[1]};
}

/* The hardware's condition, or -1 for those of floats that only a negation gives. */
static int hardware_cond(test t)
{
    static const int8_t conds[] = {-1, MALI_LT, MALI_EQ, MALI_LE, MALI_GT, MALI_NE, MALI_GE, -1};
    if (!hd_is_float(t.type))
        return conds[t.cond & HD_ORD];
    return t.cond == HD_UNE  ? MALI_NE
           : t.cond == HD_NE ? MALI_GTLT
           : t.cond & HD_U   ? -1
                             : conds[t.cond];
}

static uint64_t cond_mode(test t)
{
    return (uint64_t)hardware_cond(t) << MALI_COND_AT;
}

static bool is_signed(test t)
{
    return !(t.cond & HD_U) && t.cond != HD_EQ && t.cond != HD_NE;
}

/* A boolean without the inversions that made it. */
static test strip_inversions(const mali_selector *sel, hd_ref boolean)
{
    hd_ref folded = hd_fold_nots(sel->f, boolean);
    return folded.inv ? negated(is_true(hd_plain(folded))) : is_true(folded);
}

/* The same, as the comparison behind it if that is near and has no other reader or `is_free`. */
static test look_through(const mali_selector *sel, hd_ref boolean, bool is_free)
{
    test t = strip_inversions(sel, boolean);
    const hd_instr *cmp = is_free ? def_if(sel, t.x, HD_OP_CMP) : foldable(sel, t.x, HD_OP_CMP);

    if (!cmp || cmp->block != sel->base.b.block)
        return t;
    return t.cond == HD_NE ? test_of(cmp) : negated(test_of(cmp));
}

/* ---- Comparisons into a register ---- */

typedef struct outcome {
    hd_ref dst;
    unsigned logic; /* MALI_OR_WITH or MALI_AND_WITH */
    hd_ref other;
    unsigned truth;
} outcome;

static outcome alone(hd_ref dst)
{
    return (outcome){dst, MALI_OR_WITH, hd_imm(0), MALI_TRUE_IS_1};
}

static hd_ref emit_compare(mali_selector *sel, unsigned op, test t, outcome o)
{
    return emit_to(sel, o.dst, op, cond_mode(t) | (uint64_t)o.truth << MALI_TRUTH_AT, t.x, t.y,
                   o.other);
}

static hd_ref emit_integer_test(mali_selector *sel, test t, outcome o)
{
    static const uint16_t opcodes[2][2] = {{MALI_ICMP_OR_U32, MALI_ICMP_AND_U32},
                                           {MALI_ICMP_OR_S32, MALI_ICMP_AND_S32}};
    t.x = hd_mali_narrowed(sel, t.x, is_signed(t));
    t.y = hd_mali_narrowed(sel, t.y, is_signed(t));
    return emit_compare(sel, opcodes[is_signed(t)][o.logic], t, o);
}

/* Halves are widened, which is exact and makes the result a whole word. */
static hd_ref float_source(const mali_selector *sel, hd_ref r, hd_type type)
{
    r = hd_fold_float_mods(sel->f, r, type);
    return type == HD_F16 ? mali_swizzled(r, SWZ_h0) : r;
}

static hd_ref emit_float_test(mali_selector *sel, test t, outcome o)
{
    t.x = float_source(sel, t.x, t.type);
    t.y = float_source(sel, t.y, t.type);
    return emit_compare(sel, o.logic == MALI_AND_WITH ? MALI_FCMP_AND_F32 : MALI_FCMP_OR_F32, t, o);
}

/* The low words' order decides where the high words are equal. */
static hd_ref emit_wide_test(mali_selector *sel, test t, outcome o)
{
    hd_ref x[2], y[2];
    hd_mali_split(sel, t.x, x);
    hd_mali_split(sel, t.y, y);

    outcome low = {hd_none(), .other = hd_imm(0), .truth = MALI_THREE_WAY};
    o.other = emit_compare(sel, MALI_ICMP_MULTI_U32, (test){t.cond, HD_I32, x[0], y[0]}, low);
    return emit_compare(sel, is_signed(t) ? MALI_ICMP_MULTI_S32 : MALI_ICMP_MULTI_U32,
                        (test){t.cond, HD_I32, x[1], y[1]}, o);
}

/* A number is ordered if it equals itself. */
static hd_ref emit_order_test(mali_selector *sel, test t, outcome o)
{
    hd_cond cond = t.cond == HD_ORD ? HD_EQ : HD_UNE;
    bool y_counts = !hd_same(t.x, t.y) && !hd_is_imm(t.y, 0);

    if (y_counts) {
        o.logic = t.cond == HD_ORD ? MALI_AND_WITH : MALI_OR_WITH;
        o.other = emit_float_test(sel, (test){cond, t.type, t.y, t.y}, alone(hd_none()));
    }
    return emit_float_test(sel, (test){cond, t.type, t.x, t.x}, o);
}

static bool is_about_order(test t)
{
    return hd_is_float(t.type) && (t.cond == HD_ORD || t.cond == HD_U);
}

/* Whether one instruction can make the test and combine it with a boolean. */
static bool is_simple(test t)
{
    return t.type != HD_I64 && hardware_cond(t) >= 0;
}

/* Only a simple test can take another boolean in. */
static hd_ref emit_test(mali_selector *sel, test t, outcome o)
{
    if (t.type == HD_I64)
        return emit_wide_test(sel, t, o);
    if (t.type == HD_I32)
        return emit_integer_test(sel, t, o);
    if (is_about_order(t))
        return emit_order_test(sel, t, o);
    if (is_simple(t))
        return emit_float_test(sel, t, o);
    hd_ref opposite = emit_float_test(sel, negated(t), alone(hd_none()));
    return emit_integer_test(sel, negated(is_true(opposite)), o);
}

/* The test, by way of a register unless it is simple. */
static test simplified(mali_selector *sel, test t)
{
    if (is_simple(t))
        return t;
    if (is_simple(negated(t)))
        return negated(is_true(emit_test(sel, negated(t), alone(hd_none()))));
    return is_true(emit_test(sel, t, alone(hd_none())));
}

static void select_logic(mali_selector *sel, const hd_instr *I)
{
    test tests[] = {look_through(sel, I->src[0], false), look_through(sel, I->src[1], false)};
    bool first_is_plain = hd_same(tests[0].x, I->src[0]);
    bool swap = first_is_plain || (!is_simple(tests[0]) && is_simple(tests[1]));

    outcome o = {I->dst[0], I->op == HD_OP_AND ? MALI_AND_WITH : MALI_OR_WITH, I->src[!swap]};
    emit_test(sel, simplified(sel, tests[swap]), o);
}

void hd_mali_select_boolean(mali_selector *sel, const hd_instr *I)
{
    outcome o = alone(I->dst[0]);

    switch (I->op) {
    case HD_OP_CMP: emit_test(sel, test_of(I), o); break;
    case HD_OP_NOT: emit_test(sel, negated(look_through(sel, I->src[0], false)), o); break;
    case HD_OP_XOR: emit_test(sel, (test){HD_NE, HD_I32, I->src[0], I->src[1]}, o); break;
    default: select_logic(sel, I); break;
    }
}

/* ---- Choices ---- */

static unsigned count_constants(const hd_ref *refs, unsigned count)
{
    unsigned distinct = 0;
    for (unsigned i = 0; i < count; i++) {
        bool is_new = refs[i].kind == HD_IMM || refs[i].kind == HD_SLOT;
        for (unsigned j = 0; j < i; j++)
            is_new &= !hd_same(refs[i], refs[j]);
        distinct += is_new;
    }
    return distinct;
}

/* CSEL compares words without modifiers, and has the FAU's two words for all four sources. */
static bool suits_csel(const mali_selector *sel, test t, hd_ref yes, hd_ref no)
{
    if (t.type == HD_F32 && (hd_has_mods(hd_fold_float_mods(sel->f, t.x, t.type)) ||
                             hd_has_mods(hd_fold_float_mods(sel->f, t.y, t.type))))
        return false;
    return (t.type == HD_I32 || (t.type == HD_F32 && !is_about_order(t))) &&
           count_constants(HD_REFS(t.x, t.y, yes, no)) <= 2;
}

static void emit_csel(mali_selector *sel, hd_ref dst, test t, hd_ref yes, hd_ref no)
{
    bool swap = hardware_cond(t) < 0;
    t = swap ? negated(t) : t;
    unsigned op = t.type == HD_F32 ? MALI_CSEL_F32 : is_signed(t) ? MALI_CSEL_S32 : MALI_CSEL_U32;
    emit_to(sel, dst, op, cond_mode(t), t.x, t.y, swap ? no : yes, swap ? yes : no);
}

/* A comparison can give 1, -1 or 1.0 by itself. */
static bool select_truth(mali_selector *sel, hd_ref dst, hd_ref boolean, hd_ref yes, hd_ref no)
{
    static const uint32_t truths[] = {[MALI_TRUE_IS_1] = 1, 0x3F800000, UINT32_MAX};
    bool invert = hd_is_imm(yes, 0);
    outcome o = alone(dst);

    while (o.truth < HD_COUNT(truths) && !hd_is_imm(invert ? no : yes, truths[o.truth]))
        o.truth++;
    if (o.truth == HD_COUNT(truths) || !(invert || hd_is_imm(no, 0)))
        return false;

    test t = look_through(sel, boolean, false);
    if (!invert && o.truth == MALI_TRUE_IS_1)
        emit_mov(sel, dst, boolean);
    else
        emit_test(sel, invert ? negated(t) : t, o);
    return true;
}

static void choose_word(mali_selector *sel, hd_ref dst, hd_ref boolean, hd_ref yes, hd_ref no)
{
    if (select_truth(sel, dst, boolean, yes, no))
        return;
    test t = look_through(sel, boolean, true);
    if (!suits_csel(sel, t, yes, no))
        t = strip_inversions(sel, boolean);
    if (suits_csel(sel, t, yes, no))
        emit_csel(sel, dst, t, yes, no);
    else
        emit_to(sel, dst, MALI_MUX_I32, 0, t.cond == HD_NE ? no : yes, t.cond == HD_NE ? yes : no,
                t.x);
}

static void select_select(mali_selector *sel, const hd_instr *I)
{
    hd_ref yes[2], no[2], words[2];

    if (I->type != HD_I64) {
        choose_word(sel, I->dst[0], I->src[0], I->src[1], I->src[2]);
        return;
    }
    hd_mali_split(sel, I->src[1], yes);
    hd_mali_split(sel, I->src[2], no);
    for (unsigned i = 0; i < 2; i++) {
        bool same = hd_same(yes[i], no[i]);
        words[i] = same ? yes[i] : hd_new_value(sel->f, HD_FILE_LANE, 1);
        if (!same)
            choose_word(sel, words[i], I->src[0], yes[i], no[i]);
    }
    hd_build(&sel->base.b, HD_OP_COLLECT, I->dst, 1, words, 2);
}

void hd_mali_select_choice(mali_selector *sel, const hd_instr *I)
{
    static const hd_cond conds[] = {HD_ULT, HD_UGT, HD_LT, HD_GT};
    hd_ref x = I->src[0], y = I->src[1], signed_value;

    if (I->op == HD_OP_SELECT)
        select_select(sel, I);
    else if (hd_match_abs(sel->f, I, &signed_value))
        emit_to(sel, I->dst[0], MALI_IABS_S32, 0, signed_value);
    else
        emit_csel(sel, I->dst[0], (test){conds[I->op - HD_OP_UMIN], HD_I32, x, y}, x, y);
}

void hd_mali_select_branch(mali_selector *sel, hd_instr *I)
{
    test t = look_through(sel, I->src[0], true);

    if (t.type != HD_I32 || !hd_is_imm(t.y, 0) || (t.cond != HD_EQ && t.cond != HD_NE)) {
        t = look_through(sel, I->src[0], false);
        t = hd_is_float(t.type) && !is_simple(t) ? simplified(sel, t)
                                                 : strip_inversions(sel, I->src[0]);
    }
    hd_ref slot = hd_mali_uniform(sel, t.x);
    I->src[0] = slot.kind == HD_NONE ? t.x : slot;
    I->src[0].inv = t.cond == HD_EQ;
}
