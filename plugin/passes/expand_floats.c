/* Float formats, and rounding that must not happen twice. */
#include "heddle/expand.h"
#include "heddle/sim.h"

hd_float_format hd_format_of(hd_type type)
{
    switch (type) {
    case HD_F16: return (hd_float_format){10, 5, 15};
    case HD_F32: return (hd_float_format){23, 8, 127};
    default: return (hd_float_format){52, 11, 1023};
    }
}

uint64_t hd_float_bits(hd_type type, double x)
{
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return type == HD_F64 ? bits : type == HD_F32 ? hd_imm_f32((float)x).value : hd_to_half(x);
}

hd_ref hd_float(hd_builder *b, hd_type type, double x)
{
    uint64_t bits = hd_float_bits(type, x);
    return type == HD_F64 ? hd_imm64(b, bits) : hd_imm(bits);
}

hd_ref hd_copysign(hd_builder *b, hd_type type, hd_ref magnitude, hd_ref sign)
{
    unsigned top = hd_type_size(type) - 1;
    uint32_t sign_bit = type == HD_F16 ? 0x8000 : 0x80000000;
    hd_ref words[2];

    hd_split(b, magnitude, words);
    hd_ref kept = hd_int_imm(b, HD_OP_AND, words[top], ~sign_bit);
    words[top] =
        hd_int(b, HD_OP_OR, kept, hd_int_imm(b, HD_OP_AND, hd_word(b, sign, top), sign_bit));
    return top ? hd_pair(b, words[0], words[1]) : words[0];
}

static hd_ref adjust(hd_builder *b, unsigned op, hd_ref x, hd_ref condition, float by)
{
    hd_ref neutral = hd_imm_f32(op == HD_OP_FMUL ? 1 : 0);
    return hd_op(b, op, HD_F32, x, hd_select(b, condition, hd_imm_f32(by), neutral));
}

hd_ref hd_with_denormals(hd_builder *b, unsigned op, hd_ref x)
{
    const hd_func *f = b->f;
    if (f->kernel.flush_denormals || (f->target && f->target->flushes_denormals))
        return hd_op(b, op, HD_F32, x);

    hd_ref tiny = hd_cmp(b, HD_LT, HD_F32, x, hd_imm_f32(op == HD_OP_EXP2 ? -126 : 0x1p-126f));
    x = op == HD_OP_EXP2 ? adjust(b, HD_OP_FADD, x, tiny, 64)
                         : adjust(b, HD_OP_FMUL, x, tiny, 0x1p32f);
    hd_ref y = hd_op(b, op, HD_F32, x);
    if (op == HD_OP_LOG2)
        return adjust(b, HD_OP_FSUB, y, tiny, 32);
    return adjust(b, HD_OP_FMUL, y, tiny,
                  op == HD_OP_EXP2  ? 0x1p-64f
                  : op == HD_OP_RSQ ? 0x1p16f
                                    : 0x1p-16f);
}

/* From the nearest f32: back towards zero if that `overshot`, then odd if it was `inexact`. */
static hd_ref make_odd(hd_builder *b, hd_ref nearest, hd_ref overshot, hd_ref inexact)
{
    hd_ref truncated = hd_int(b, HD_OP_SUB, nearest, hd_one_if(b, overshot));
    return hd_select(b, inexact, hd_int_imm(b, HD_OP_OR, truncated, 1), nearest);
}

hd_ref hd_narrow_to_odd(hd_builder *b, hd_ref f64)
{
    hd_ref nearest = hd_convert(b, HD_OP_F2F, HD_F32, HD_F64, f64);
    hd_ref back = hd_op(b, HD_OP_FABS, HD_F64, hd_convert(b, HD_OP_F2F, HD_F64, HD_F32, nearest));
    hd_ref exact = hd_op(b, HD_OP_FABS, HD_F64, f64);
    hd_ref overshot = hd_cmp(b, HD_GT, HD_F64, back, exact);
    return make_odd(b, nearest, overshot, hd_cmp(b, HD_NE, HD_F64, back, exact));
}

/* Knuth's two-sum. */
hd_ref hd_sum_error(hd_builder *b, hd_ref sum, hd_ref x, hd_ref y)
{
    hd_ref y_part = hd_op(b, HD_OP_FSUB, HD_F32, sum, x);
    hd_ref x_error = hd_op(b, HD_OP_FSUB, HD_F32, x, hd_op(b, HD_OP_FSUB, HD_F32, sum, y_part));
    return hd_op(b, HD_OP_FADD, HD_F32, x_error, hd_op(b, HD_OP_FSUB, HD_F32, y, y_part));
}

hd_ref hd_add_to_odd(hd_builder *b, hd_ref x, hd_ref y)
{
    hd_ref sum = hd_op(b, HD_OP_FADD, HD_F32, x, y), error = hd_sum_error(b, sum, x, y);
    hd_ref inexact = hd_cmp(b, HD_NE, HD_F32, error, hd_imm(0));
    hd_ref overshot = hd_test_imm(b, HD_LT, hd_int(b, HD_OP_XOR, sum, error), 0);
    return make_odd(b, sum, overshot, inexact);
}
