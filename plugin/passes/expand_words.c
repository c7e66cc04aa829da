/* Integers as arrays of words. `lower` uses two words for an i64; the importer uses as many as an
 * LLVM integer needs. Many of the words are constant, so every step folds what it can. */
#include "heddle/expand.h"

static bool fold(unsigned op, uint32_t x, uint32_t y, uint32_t *result)
{
    switch (op) {
    case HD_OP_ADD: *result = x + y; return true;
    case HD_OP_SUB: *result = x - y; return true;
    case HD_OP_MUL: *result = x * y; return true;
    case HD_OP_AND: *result = x & y; return true;
    case HD_OP_OR: *result = x | y; return true;
    case HD_OP_XOR: *result = x ^ y; return true;
    case HD_OP_SMIN: *result = HD_MIN((int32_t)x, (int32_t)y); return true;
    case HD_OP_SMAX: *result = HD_MAX((int32_t)x, (int32_t)y); return true;
    case HD_OP_SHL: *result = x << y % 32; return true;
    case HD_OP_LSHR: *result = x >> y % 32; return true;
    case HD_OP_ASHR: *result = (uint32_t)((int32_t)x >> y % 32); return true;
    default: return false;
    }
}

hd_ref hd_int(hd_builder *b, unsigned op, hd_ref x, hd_ref y)
{
    bool shifts = op == HD_OP_SHL || op == HD_OP_LSHR || op == HD_OP_ASHR;
    uint32_t result;

    if (x.kind == HD_IMM) {
        if (y.kind == HD_IMM && fold(op, x.value, y.value, &result))
            return hd_imm(result);
        if (shifts && !x.value)
            return x;
        if (y.kind != HD_IMM && hd_generic_ops[op].properties & HD_IS_COMMUTES)
            return hd_int(b, op, y, x);
    }
    if (hd_is_imm(y, 0)) {
        if (op == HD_OP_AND || op == HD_OP_MUL || op == HD_OP_UMULH)
            return y;
        if (shifts || op == HD_OP_ADD || op == HD_OP_SUB || op == HD_OP_OR || op == HD_OP_XOR)
            return x;
    }
    if (op == HD_OP_AND ? hd_is_imm(y, UINT32_MAX) : op == HD_OP_MUL && hd_is_imm(y, 1))
        return x;
    return hd_op(b, op, HD_I32, x, y);
}

hd_ref hd_int_imm(hd_builder *b, unsigned op, hd_ref x, uint32_t y)
{
    return hd_int(b, op, x, hd_imm(y));
}

hd_ref hd_test(hd_builder *b, hd_cond cond, hd_ref x, hd_ref y)
{
    if (x.kind == HD_IMM && y.kind != HD_IMM)
        return hd_test(b, hd_swap_cond(cond), y, x);
    if (x.kind == HD_IMM) {
        bool less = cond & HD_U ? x.value < y.value : (int32_t)x.value < (int32_t)y.value;
        return hd_bool(cond & (x.value == y.value ? HD_EQ : less ? HD_LT : HD_GT));
    }
    if (hd_is_imm(y, 0) && (cond == HD_ULT || cond == HD_UGE))
        return hd_bool(cond == HD_UGE);
    return hd_cmp(b, cond, HD_I32, x, y);
}

hd_ref hd_test_imm(hd_builder *b, hd_cond cond, hd_ref x, uint32_t y)
{
    return hd_test(b, cond, x, hd_imm(y));
}

hd_ref hd_logic(hd_builder *b, unsigned op, hd_ref x, hd_ref y)
{
    if (y.kind != HD_IMM)
        return x.kind == HD_IMM ? hd_logic(b, op, y, x) : hd_op(b, op, HD_BOOL, x, y);
    if (op == HD_OP_XOR && y.value)
        return x.kind == HD_IMM ? hd_bool(!x.value) : hd_op(b, HD_OP_NOT, HD_BOOL, x);
    return y.value == (op == HD_OP_AND) ? x : y;
}

hd_ref hd_choose(hd_builder *b, hd_ref condition, hd_ref if_true, hd_ref if_false)
{
    if (condition.kind == HD_IMM)
        return condition.value ? if_true : if_false;
    if (hd_same(if_true, if_false))
        return if_true;
    if (if_true.file == HD_FILE_PRED && hd_is_imm(if_true, true))
        return hd_logic(b, HD_OP_OR, condition, if_false);
    if (if_true.file == HD_FILE_PRED && hd_is_imm(if_false, false))
        return hd_logic(b, HD_OP_AND, condition, if_true);
    return hd_select(b, condition, if_true, if_false);
}

hd_ref hd_one_if(hd_builder *b, hd_ref condition)
{
    return hd_choose(b, condition, hd_imm(1), hd_imm(0));
}

hd_ref hd_funnel(hd_builder *b, hd_ref high, hd_ref low, hd_ref count)
{
    if (hd_is_imm(high, 0))
        return hd_int(b, HD_OP_LSHR, low, count);
    if (count.kind == HD_IMM) {
        unsigned by = count.value % 32;
        if (!by)
            return low;
        if (low.kind == HD_IMM)
            return hd_int_imm(b, HD_OP_OR, hd_int_imm(b, HD_OP_SHL, high, 32 - by),
                              low.value >> by);
        count = hd_imm(by);
    }
    return hd_op(b, HD_OP_FSHR, HD_I32, high, low, count);
}

hd_ref hd_bit_field(hd_builder *b, hd_ref x, unsigned first, unsigned width, bool is_signed)
{
    if (x.kind == HD_IMM || first + width == 32) {
        x = hd_int_imm(b, HD_OP_SHL, x, 32 - first - width);
        return hd_int_imm(b, is_signed ? HD_OP_ASHR : HD_OP_LSHR, x, 32 - width);
    }
    if (!first && !is_signed)
        return hd_int_imm(b, HD_OP_AND, x, hd_low_mask(width));
    return hd_op(b, is_signed ? HD_OP_SBFE : HD_OP_UBFE, HD_I32, x, hd_imm(first), hd_imm(width));
}

/* Whether `result`, which is x + y or x - y, wrapped. */
static hd_ref wrapped(hd_builder *b, unsigned op, hd_ref result, hd_ref x, hd_ref y)
{
    if (op == HD_OP_SUB)
        return hd_test(b, HD_ULT, x, y);
    return hd_test(b, HD_ULT, result, x.kind == HD_IMM ? x : y);
}

void hd_add_words(hd_builder *b, unsigned op, hd_ref *out, const hd_ref *x, const hd_ref *y,
                  unsigned n)
{
    hd_ref carry = hd_imm(0);
    for (unsigned i = 0; i < n; i++) {
        hd_ref partial = hd_int(b, op, x[i], y[i]);
        out[i] = hd_int(b, op, partial, carry);
        if (i + 1 < n) {
            hd_ref first = wrapped(b, op, partial, x[i], y[i]);
            carry =
                hd_one_if(b, hd_logic(b, HD_OP_OR, first, wrapped(b, op, out[i], partial, carry)));
        }
    }
}

/* x * y + *sum + *carry, which fits in two words: they become the new sum and carry. */
static void multiply_add(hd_builder *b, hd_ref x, hd_ref y, hd_ref *sum, hd_ref *carry)
{
    hd_ref words[2];
    hd_add_words(b, HD_OP_ADD, words, (hd_ref[]){*sum, hd_imm(0)}, (hd_ref[]){*carry, hd_imm(0)},
                 2);
    if (!hd_is_imm(y, 0))
        hd_split(b, hd_op(b, HD_OP_UMAD_WIDE, HD_I64, x, y, hd_pair(b, words[0], words[1])), words);
    *sum = words[0];
    *carry = words[1];
}

void hd_mul_words(hd_builder *b, hd_ref *out, const hd_ref *x, const hd_ref *y, unsigned n)
{
    for (unsigned i = 0; i < n; i++)
        out[i] = hd_imm(0);
    for (unsigned i = 0; i < n; i++) {
        if (hd_is_imm(x[i], 0))
            continue;
        hd_ref carry = hd_imm(0);
        for (unsigned k = i; k + 1 < n; k++)
            multiply_add(b, x[i], y[k - i], &out[k], &carry);
        hd_ref top = hd_int(b, HD_OP_MUL, x[i], y[n - 1 - i]);
        out[n - 1] = hd_int(b, HD_OP_ADD, top, hd_int(b, HD_OP_ADD, out[n - 1], carry));
    }
}

/* The high word of (high:low) << count % 32. */
static hd_ref funnel_left(hd_builder *b, hd_ref high, hd_ref low, hd_ref count)
{
    if (count.kind == HD_IMM)
        return count.value % 32 ? hd_funnel(b, high, low, hd_imm(-count.value)) : high;
    hd_ref halved = hd_int_imm(b, HD_OP_LSHR, low, 1);
    hd_ref lost = hd_int(b, HD_OP_LSHR, halved, hd_op(b, HD_OP_NOT, HD_I32, count));
    return hd_int(b, HD_OP_OR, hd_int(b, HD_OP_SHL, high, count), lost);
}

void hd_shift_words(hd_builder *b, unsigned op, hd_ref *out, const hd_ref *x, hd_ref count,
                    unsigned n)
{
    bool left = op == HD_OP_SHL;
    hd_ref within = count.kind == HD_IMM ? hd_imm(count.value % 32) : count;
    for (unsigned i = 0; i < n; i++) {
        if (left ? i == 0 : i + 1 == n)
            out[i] = hd_int(b, op, x[i], within);
        else if (left)
            out[i] = funnel_left(b, x[i], x[i - 1], within);
        else
            out[i] = hd_funnel(b, x[i + 1], x[i], within);
    }

    hd_ref fill = op == HD_OP_ASHR ? hd_int_imm(b, HD_OP_ASHR, x[n - 1], 31) : hd_imm(0);
    for (unsigned step = 1; step < n; step *= 2) {
        hd_ref moves = hd_test_imm(b, HD_NE, hd_int_imm(b, HD_OP_AND, count, 32 * step), 0);
        for (unsigned k = 0; k < n; k++) {
            unsigned i = left ? n - 1 - k : k, from = left ? i - step : i + step;
            out[i] = hd_choose(b, moves, from < n ? out[from] : fill, out[i]);
        }
    }
}

static hd_ref equal_words(hd_builder *b, hd_cond cond, const hd_ref *x, const hd_ref *y, unsigned n)
{
    hd_ref result = hd_test(b, cond, x[0], y[0]);
    for (unsigned i = 1; i < n; i++)
        result =
            hd_logic(b, cond == HD_EQ ? HD_OP_AND : HD_OP_OR, result, hd_test(b, cond, x[i], y[i]));
    return result;
}

hd_ref hd_compare_words(hd_builder *b, hd_cond cond, const hd_ref *x, const hd_ref *y, unsigned n)
{
    if (cond == HD_EQ || cond == HD_NE)
        return equal_words(b, cond, x, y, n);

    hd_ref result = hd_test(b, n > 1 ? cond | HD_U : cond, x[0], y[0]);
    for (unsigned i = 1; i < n; i++) {
        hd_cond strict = (i + 1 < n ? cond | HD_U : cond) & ~HD_EQ;
        if (result.kind == HD_IMM) {
            result = hd_test(b, result.value ? strict | HD_EQ : strict, x[i], y[i]);
            continue;
        }
        hd_ref tied = hd_logic(b, HD_OP_AND, hd_test(b, HD_EQ, x[i], y[i]), result);
        result = hd_logic(b, HD_OP_OR, hd_test(b, strict, x[i], y[i]), tied);
    }
    return result;
}

hd_ref hd_count_words(hd_builder *b, unsigned op, const hd_ref *x, unsigned n)
{
    hd_ref total = hd_none();
    for (unsigned k = 0; k < n; k++) {
        hd_ref word = x[op == HD_OP_CTTZ ? n - 1 - k : k];
        hd_ref count = hd_op(b, op, HD_I32, word);
        if (k == 0)
            total = count;
        else if (op == HD_OP_CTPOP)
            total = hd_int(b, HD_OP_ADD, total, count);
        else
            total = hd_choose(b, hd_test_imm(b, HD_EQ, word, 0),
                              hd_int_imm(b, HD_OP_ADD, total, 32), count);
    }
    return total;
}
