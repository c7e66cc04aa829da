/* LLVM's integer and vector intrinsics, for any width. */
#include "importer.h"

enum { SIGNED = 1 << 16, OPCODE = SIGNED - 1 }; /* of a variant */

static extension extension_of(const call *c)
{
    return c->variant & SIGNED ? WITH_SIGN : WITH_ZEROS;
}

static scalar smallest(importer *im, unsigned bits)
{
    if (bits <= 64)
        return im_constant(im, bits, (int64_t)((uint64_t)1 << (bits - 1)));
    return im_binary_imm(im, HD_OP_SHL, im_constant(im, bits, 1), bits - 1);
}

scalar im_integer_operation(importer *im, const call *c)
{
    return im_binary(im, c->variant, c->arg[0], c->arg[1]);
}

static scalar absolute(importer *im, const call *c)
{
    scalar x = c->arg[0];
    return im_binary(im, HD_OP_SMAX, x, im_binary(im, HD_OP_SUB, im_constant(im, x.bits, 0), x));
}

static scalar three_way(importer *im, const call *c)
{
    hd_cond sign = c->variant & SIGNED ? 0 : HD_U;
    hd_ref above = hd_one_if(&im->b, im_compare(im, HD_GT | sign, c->arg[0], c->arg[1]));
    hd_ref below = im_compare(im, HD_LT | sign, c->arg[0], c->arg[1]);
    return im_resize(im, integer(32, hd_choose(&im->b, below, hd_imm(-1), above)), c->result.bits,
                     WITH_SIGN);
}

/* ---- Bits ---- */

static scalar count_bits(importer *im, const call *c)
{
    return im_resize(im, im_count_bits(im, c->variant, c->arg[0]), c->result.bits, WITH_ZEROS);
}

static scalar reverse(importer *im, const call *c)
{
    unsigned bits = c->result.bits, n = word_count(bits);
    const hd_ref *words = im_words(im, c->arg[0], ANY_BITS);
    hd_ref *reversed = hd_new(&im->scratch, hd_ref, n);
    for (unsigned i = 0; i < n; i++)
        reversed[i] = hd_op(&im->b, c->variant, HD_I32, words[n - 1 - i]);

    scalar whole = im_from_words(im, 32 * n, reversed);
    if (bits % 32)
        whole = im_binary_imm(im, HD_OP_LSHR, whole, 32 * n - bits);
    return im_resize(im, whole, bits, ANY_BITS);
}

/* (high:low) >> count, for whole words and a constant count. */
static scalar funnel_words(importer *im, scalar high, scalar low, unsigned count)
{
    unsigned n = word_count(low.bits);
    hd_ref *both = hd_new(&im->scratch, hd_ref, 2 * n), *out = hd_new(&im->scratch, hd_ref, n);
    memcpy(both, im_words(im, low, ANY_BITS), n * sizeof *both);
    memcpy(both + n, im_words(im, high, ANY_BITS), n * sizeof *both);
    for (unsigned i = 0; i < n; i++)
        out[i] = hd_funnel(&im->b, both[count / 32 + i + 1], both[count / 32 + i], hd_imm(count));
    return im_from_words(im, low.bits, out);
}

static scalar funnel_shift(importer *im, const call *c)
{
    scalar high = c->arg[0], low = c->arg[1], count = c->arg[2];
    unsigned bits = high.bits;
    bool left = c->variant == HD_OP_SHL;

    if (bits == 1 || (is_constant(count) && count.addend % bits == 0))
        return left ? high : low;
    if (is_constant(count)) {
        unsigned by = left ? bits - count.addend % bits : count.addend % bits;
        if (bits == 32)
            return integer(32, hd_funnel(&im->b, im_use(im, high), im_use(im, low), hd_imm(by)));
        if (bits == 64)
            return funnel_words(im, high, low, by);
        high = im_binary_imm(im, HD_OP_SHL, high, bits - by);
        return im_binary(im, HD_OP_OR, high, im_binary_imm(im, HD_OP_LSHR, low, by));
    }

    if (bits == 32) {
        hd_ref by = im_use(im, count), top = im_use(im, high), bottom = im_use(im, low);
        if (left && hd_same(top, bottom))
            return integer(32,
                           hd_funnel(&im->b, top, top, hd_int(&im->b, HD_OP_SUB, hd_imm(0), by)));
        if (!left)
            return integer(32, hd_funnel(&im->b, top, bottom, by));
    }

    /* The other side moves by one bit first, so that a count of zero shifts it all out. */
    count = bits & (bits - 1) ? im_binary_imm(im, HD_OP_UREM, count, bits)
                              : im_binary_imm(im, HD_OP_AND, count, bits - 1);
    scalar rest = im_binary(im, HD_OP_SUB, im_constant(im, bits, bits - 1), count);
    high = im_binary(im, HD_OP_SHL, left ? high : im_binary_imm(im, HD_OP_SHL, high, 1),
                     left ? count : rest);
    low = im_binary(im, HD_OP_LSHR, left ? im_binary_imm(im, HD_OP_LSHR, low, 1) : low,
                    left ? rest : count);
    return im_binary(im, HD_OP_OR, high, low);
}

/* ---- Overflow and saturation ---- */

static scalar high_half(importer *im, scalar x, scalar y, extension how)
{
    unsigned bits = x.bits;
    if (bits == 32 || bits == 64)
        return im_binary(im, how == WITH_SIGN ? HD_OP_SMULH : HD_OP_UMULH, x, y);
    x = im_resize(im, x, 2 * bits, how);
    scalar product = im_binary(im, HD_OP_MUL, x, im_resize(im, y, 2 * bits, how));
    return im_resize(im, im_binary_imm(im, HD_OP_LSHR, product, bits), bits, ANY_BITS);
}

/* The variant is the extension. */
scalar im_multiply_high(importer *im, const call *c)
{
    return high_half(im, c->arg[0], c->arg[1], c->variant);
}

scalar im_multiply_24(importer *im, const call *c)
{
    scalar x = im_resize(im, im_resize(im, c->arg[0], 24, ANY_BITS), c->result.bits, c->variant);
    scalar y = im_resize(im, im_resize(im, c->arg[1], 24, ANY_BITS), c->result.bits, c->variant);
    return im_binary(im, HD_OP_MUL, x, y);
}

static hd_ref overflows(importer *im, unsigned op, extension how, scalar x, scalar y, scalar result)
{
    bool is_signed = how == WITH_SIGN;
    if (op == HD_OP_SHL)
        return im_compare(im, HD_NE, im_binary(im, is_signed ? HD_OP_ASHR : HD_OP_LSHR, result, y),
                          x);
    if (op == HD_OP_MUL) {
        scalar fill = is_signed ? im_binary_imm(im, HD_OP_ASHR, result, x.bits - 1)
                                : im_constant(im, x.bits, 0);
        return im_compare(im, HD_NE, high_half(im, x, y, how), fill);
    }
    if (!is_signed)
        return im_compare(im, HD_ULT, op == HD_OP_ADD ? result : x, y);
    hd_ref moved = im_compare(im, op == HD_OP_ADD ? HD_LT : HD_GT, result, x);
    return hd_logic(&im->b, HD_OP_XOR, moved, im_compare_imm(im, HD_LT, y, 0));
}

static scalar with_overflow(importer *im, const call *c)
{
    unsigned op = c->variant & OPCODE;
    scalar result = im_binary(im, op, c->arg[0], c->arg[1]);
    return c->field ? integer(1, overflows(im, op, extension_of(c), c->arg[0], c->arg[1], result))
                    : result;
}

/* The nearest integer of fewer bits to a signed one. */
scalar im_clamp_to(importer *im, scalar x, unsigned bits, bool is_signed)
{
    scalar limit = im_binary_imm(im, HD_OP_SHL, im_constant(im, x.bits, 1), bits - is_signed);
    scalar zero = im_constant(im, x.bits, 0);
    x = im_binary(im, HD_OP_SMAX, x, is_signed ? im_binary(im, HD_OP_SUB, zero, limit) : zero);
    x = im_binary(im, HD_OP_SMIN, x, im_binary_imm(im, HD_OP_SUB, limit, 1));
    return im_resize(im, x, bits, ANY_BITS);
}

/* With a bit to spare in the word, the exact result is there to clamp. */
static scalar clamp_narrow(importer *im, unsigned op, scalar x, scalar y)
{
    scalar wide = im_resize(im, x, 32, WITH_SIGN);
    wide = im_binary(im, op, wide, im_resize(im, y, 32, WITH_SIGN));
    scalar result = im_clamp_to(im, wide, x.bits, true);
    result.known |= is_constant(result) ? 0 : SIGNS_ABOVE;
    return result;
}

static scalar saturating(importer *im, const call *c)
{
    unsigned op = c->variant & OPCODE;
    scalar x = c->arg[0], y = c->arg[1];
    bool is_signed = c->variant & SIGNED;

    if (!is_signed && op == HD_OP_SUB)
        return im_binary(im, HD_OP_SUB, im_binary(im, HD_OP_UMAX, x, y), y);
    if (!is_signed && op == HD_OP_ADD)
        return im_binary(im, HD_OP_ADD,
                         im_binary(im, HD_OP_UMIN, x, im_binary_imm(im, HD_OP_XOR, y, -1)), y);
    if (op != HD_OP_SHL && x.bits < 32)
        return clamp_narrow(im, op, x, y);

    scalar result = im_binary(im, op, x, y), limit = im_constant(im, x.bits, -1);
    if (is_signed) {
        scalar largest = im_binary_imm(im, HD_OP_SUB, smallest(im, x.bits), 1);
        limit = im_binary(im, HD_OP_XOR, im_binary_imm(im, HD_OP_ASHR, x, x.bits - 1), largest);
    }
    return im_select(im, overflows(im, op, extension_of(c), x, y, result), limit, result);
}

enum { CLAMPS = SIGNED << 1 };

/* (x, y, scale), computed with room to spare and rounded down. */
static scalar fixed_point(importer *im, const call *c)
{
    unsigned bits = c->result.bits, room = 2 * bits + 2;
    int64_t scale = (int64_t)c->arg[2].addend;
    scalar x = im_resize(im, c->arg[0], room, extension_of(c));
    scalar y = im_resize(im, c->arg[1], room, extension_of(c)), exact;

    if ((c->variant & OPCODE) == HD_OP_MUL) {
        exact = im_binary_imm(im, HD_OP_ASHR, im_binary(im, HD_OP_MUL, x, y), scale);
    } else {
        x = im_binary_imm(im, HD_OP_SHL, x, scale);
        exact = im_binary(im, HD_OP_SDIV, x, y);
        hd_ref rounded_up = im_compare(im, HD_NE, im_binary(im, HD_OP_MUL, exact, y), x);
        rounded_up = hd_logic(&im->b, HD_OP_AND, rounded_up,
                              im_compare_imm(im, HD_LT, im_binary(im, HD_OP_XOR, x, y), 0));
        exact = im_select(im, rounded_up, im_binary_imm(im, HD_OP_SUB, exact, 1), exact);
    }
    return c->variant & CLAMPS ? im_clamp_to(im, exact, bits, c->variant & SIGNED)
                               : im_resize(im, exact, bits, ANY_BITS);
}

/* ---- Whole vectors ---- */

enum { NAN_WINS = SIGNED };

/* In order, as floats need. Those of fadd and fmul have a start value before the vector. */
static value reduce(importer *im, const call *c)
{
    unsigned op = c->variant & OPCODE, last = LLVMGetNumArgOperands(c->site) - 1;
    value x = im_value(im, LLVMGetOperand(c->site, last)), result = im_new_value(im, 1);
    scalar total = im_operand(im, c->site, 0);

    im->fast_math = c->fast_math;
    for (uint32_t i = !last; i < x.count; i++)
        total = total.kind == INTEGER   ? im_binary(im, op, total, x.at[i])
                : c->variant & NAN_WINS ? im_minimum(im, op, total, x.at[i])
                                        : im_float(im, op, total, x.at[i]);
    result.at[0] = total;
    return result;
}

enum { REVERSE, EXTRACT, INSERT, INTERLEAVE, DEINTERLEAVE };

static value rearrange(importer *im, const call *c)
{
    unsigned last = LLVMGetNumArgOperands(c->site) - 1;
    value x = im_value(im, LLVMGetOperand(c->site, 0));
    value y = im_value(im, LLVMGetOperand(c->site, HD_MIN(last, 1)));
    value result = im_new_value(im, im_layout(im, LLVMTypeOf(c->site))->count);
    uint64_t start = im_operand(im, c->site, last).addend;

    for (uint32_t i = 0, n = result.count; i < n; i++) {
        switch (c->variant) {
        case REVERSE: result.at[i] = x.at[n - 1 - i]; break;
        case EXTRACT: result.at[i] = x.at[(start + i) % x.count]; break;
        case INSERT: result.at[i] = i - start < y.count ? y.at[i - start] : x.at[i]; break;
        case INTERLEAVE: result.at[i] = (i % 2 ? y : x).at[i / 2]; break;
        default: result.at[i] = x.at[2 * i % n + 2 * i / n];
        }
    }
    return result;
}

/* The number of the first element that is not zero, or the count of all. */
static value first_set(importer *im, const call *c)
{
    value x = im_value(im, LLVMGetOperand(c->site, 0)), result = im_new_value(im, 1);
    unsigned bits = LLVMGetIntTypeWidth(LLVMTypeOf(c->site));
    result.at[0] = im_constant(im, bits, x.count);
    for (uint32_t i = x.count; i-- > 0;) {
        hd_ref is_set = im_compare(im, HD_NE, x.at[i], im_constant(im, x.at[i].bits, 0));
        result.at[0] = im_select(im, is_set, im_constant(im, bits, i), result.at[0]);
    }
    return result;
}

/* (data, mask, otherwise) */
static value last_active(importer *im, const call *c)
{
    value x = im_value(im, LLVMGetOperand(c->site, 0)), result = im_new_value(im, 1);
    value mask = im_value(im, LLVMGetOperand(c->site, 1));
    result.at[0] = im_operand(im, c->site, 2);
    for (uint32_t i = 0; i < x.count; i++)
        result.at[0] = im_select(im, im_use(im, mask.at[i]), x.at[i], result.at[0]);
    return result;
}

static scalar element_number(importer *im, const call *c)
{
    return im_constant(im, c->result.bits, c->element);
}

const intrinsic im_integer_intrinsics[] = {
    {"smin", im_integer_operation, HD_OP_SMIN},
    {"smax", im_integer_operation, HD_OP_SMAX},
    {"umin", im_integer_operation, HD_OP_UMIN},
    {"umax", im_integer_operation, HD_OP_UMAX},
    {"abs", absolute},
    {"ucmp", three_way},
    {"scmp", three_way, SIGNED},
    {"ctlz", count_bits, HD_OP_CTLZ},
    {"cttz", count_bits, HD_OP_CTTZ},
    {"ctpop", count_bits, HD_OP_CTPOP},
    {"bswap", reverse, HD_OP_BSWAP},
    {"bitreverse", reverse, HD_OP_BITREV},
    {"fshl", funnel_shift, HD_OP_SHL},
    {"fshr", funnel_shift, HD_OP_LSHR},
    {"uadd.with.overflow", with_overflow, HD_OP_ADD},
    {"usub.with.overflow", with_overflow, HD_OP_SUB},
    {"umul.with.overflow", with_overflow, HD_OP_MUL},
    {"sadd.with.overflow", with_overflow, HD_OP_ADD | SIGNED},
    {"ssub.with.overflow", with_overflow, HD_OP_SUB | SIGNED},
    {"smul.with.overflow", with_overflow, HD_OP_MUL | SIGNED},
    {"uadd.sat", saturating, HD_OP_ADD},
    {"usub.sat", saturating, HD_OP_SUB},
    {"ushl.sat", saturating, HD_OP_SHL},
    {"sadd.sat", saturating, HD_OP_ADD | SIGNED},
    {"ssub.sat", saturating, HD_OP_SUB | SIGNED},
    {"sshl.sat", saturating, HD_OP_SHL | SIGNED},
    {"umul.fix", fixed_point, HD_OP_MUL},
    {"smul.fix", fixed_point, HD_OP_MUL | SIGNED},
    {"udiv.fix", fixed_point, HD_OP_SDIV},
    {"sdiv.fix", fixed_point, HD_OP_SDIV | SIGNED},
    {"umul.fix.sat", fixed_point, HD_OP_MUL | CLAMPS},
    {"smul.fix.sat", fixed_point, HD_OP_MUL | SIGNED | CLAMPS},
    {"udiv.fix.sat", fixed_point, HD_OP_SDIV | CLAMPS},
    {"sdiv.fix.sat", fixed_point, HD_OP_SDIV | SIGNED | CLAMPS},
    {"vector.reduce.add", NULL, HD_OP_ADD, reduce},
    {"vector.reduce.mul", NULL, HD_OP_MUL, reduce},
    {"vector.reduce.and", NULL, HD_OP_AND, reduce},
    {"vector.reduce.or", NULL, HD_OP_OR, reduce},
    {"vector.reduce.xor", NULL, HD_OP_XOR, reduce},
    {"vector.reduce.smin", NULL, HD_OP_SMIN, reduce},
    {"vector.reduce.smax", NULL, HD_OP_SMAX, reduce},
    {"vector.reduce.umin", NULL, HD_OP_UMIN, reduce},
    {"vector.reduce.umax", NULL, HD_OP_UMAX, reduce},
    {"vector.reduce.fadd", NULL, HD_OP_FADD, reduce},
    {"vector.reduce.fmul", NULL, HD_OP_FMUL, reduce},
    {"vector.reduce.fmin", NULL, HD_OP_FMIN, reduce},
    {"vector.reduce.fmax", NULL, HD_OP_FMAX, reduce},
    {"vector.reduce.fminimum", NULL, HD_OP_FMIN | NAN_WINS, reduce},
    {"vector.reduce.fmaximum", NULL, HD_OP_FMAX | NAN_WINS, reduce},
    {"vector.reverse", NULL, REVERSE, rearrange},
    {"vector.extract", NULL, EXTRACT, rearrange},
    {"vector.insert", NULL, INSERT, rearrange},
    {"vector.interleave2", NULL, INTERLEAVE, rearrange},
    {"vector.deinterleave2", NULL, DEINTERLEAVE, rearrange},
    {"experimental.cttz.elts", .whole = first_set},
    {"experimental.vector.extract.last.active", .whole = last_active},
    {"stepvector", element_number},
    {0},
};
