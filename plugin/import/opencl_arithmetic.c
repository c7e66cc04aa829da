/* OpenCL's integer, common, relational and simple maths functions, and its conversions. */
#include "opencl.h"

#include <math.h>

static int plain_variant(const call *c)
{
    return c->variant & ~(IS_SIGNED | IS_ROUGH);
}

static extension extension_of(const call *c)
{
    return c->variant & IS_SIGNED ? WITH_SIGN : WITH_ZEROS;
}

static scalar extreme(importer *im, const call *c, bool is_max, scalar x, scalar y)
{
    if (x.kind != INTEGER)
        return im_float(im, is_max ? HD_OP_FMAX : HD_OP_FMIN, x, y);
    return im_binary(im, (c->variant & IS_SIGNED ? HD_OP_SMIN : HD_OP_UMIN) + is_max, x, y);
}

static scalar min_or_max(importer *im, const call *c)
{
    return extreme(im, c, plain_variant(c), c->arg[0], c->arg[1]);
}

static scalar clamp(importer *im, const call *c)
{
    return extreme(im, c, false, extreme(im, c, true, c->arg[0], c->arg[1]), c->arg[2]);
}

/* ---- Integers ---- */

static scalar distance(importer *im, const call *c)
{
    scalar most = extreme(im, c, true, c->arg[0], c->arg[1]);
    return im_binary(im, HD_OP_SUB, most, extreme(im, c, false, c->arg[0], c->arg[1]));
}

/* The variant is `and` to round down, and `or` to round up. */
static scalar mean(importer *im, const call *c)
{
    unsigned op = plain_variant(c);
    scalar differ = im_binary(im, HD_OP_XOR, c->arg[0], c->arg[1]);
    differ = im_binary_imm(im, c->variant & IS_SIGNED ? HD_OP_ASHR : HD_OP_LSHR, differ, 1);
    return im_binary(im, op == HD_OP_AND ? HD_OP_ADD : HD_OP_SUB,
                     im_binary(im, op, c->arg[0], c->arg[1]), differ);
}

enum { HIGH_HALF, OF_24_BITS };

/* A third argument is added. */
static scalar product(importer *im, const call *c)
{
    call part = *c;
    part.variant = extension_of(c);
    scalar x =
        plain_variant(c) == OF_24_BITS ? im_multiply_24(im, &part) : im_multiply_high(im, &part);
    return c->count == 3 ? im_binary(im, HD_OP_ADD, x, c->arg[2]) : x;
}

static scalar saturated_multiply_add(importer *im, const call *c)
{
    scalar wide[3];
    for (unsigned i = 0; i < 3; i++)
        wide[i] = im_resize(im, c->arg[i], 2 * c->result.bits + 2, extension_of(c));
    scalar exact = im_binary(im, HD_OP_ADD, im_binary(im, HD_OP_MUL, wide[0], wide[1]), wide[2]);
    return im_clamp_to(im, exact, c->result.bits, c->variant & IS_SIGNED);
}

static scalar rotate(importer *im, const call *c)
{
    const intrinsic *funnel = im_intrinsic_named("fshl");
    return funnel->each(
        im, &(call){.arg = {c->arg[0], c->arg[0], c->arg[1]}, .variant = funnel->variant});
}

static scalar first_set(importer *im, const call *c)
{
    scalar place = im_binary_imm(im, HD_OP_ADD, im_count_bits(im, HD_OP_CTTZ, c->arg[0]), 1);
    place = im_select(im, im_compare_imm(im, HD_EQ, c->arg[0], 0), im_constant(im, 32, 0), place);
    return im_resize(im, place, c->result.bits, WITH_ZEROS);
}

static scalar upsample(importer *im, const call *c)
{
    scalar high = im_binary_imm(im, HD_OP_SHL, im_resize(im, c->arg[0], c->result.bits, ANY_BITS),
                                c->arg[1].bits);
    return im_binary(im, HD_OP_OR, high, im_resize(im, c->arg[1], c->result.bits, WITH_ZEROS));
}

/* ---- Floats ---- */

static scalar maths(importer *im, const call *c)
{
    call plain = *c;
    plain.fast_math |= c->variant & IS_ROUGH ? HD_AFN : 0;
    return im_maths(im, &plain);
}

/* CUDA's sincos(x, &sine, &cosine) and OpenCL's sine = sincos(x, &cosine). */
static scalar sine_and_cosine(importer *im, const call *c)
{
    call part = *c;
    scalar results[2];
    part.fast_math |= c->variant & IS_ROUGH ? HD_AFN : 0;
    for (part.field = 0; part.field < 2; part.field++) {
        results[part.field] = im_sincos(im, &part);
        unsigned bytes = results[0].bits / 8, index = c->count - 2 + part.field;
        memory_access to = {c->arg[index], bytes};
        to.pointer.addend += (uint64_t)c->element * bytes;
        if (index)
            im_store_scalar(im, to, results[part.field]);
    }
    return results[0];
}

enum { ROOT = 1, QUOTIENT = 2 };

static scalar root_or_quotient(importer *im, const call *c)
{
    scalar x = c->arg[c->count - 1];
    im->fast_math = c->fast_math | (c->variant & IS_ROUGH ? HD_AFN | HD_LOOSE : 0);
    if (plain_variant(c) == (ROOT | QUOTIENT) && x.bits <= 32)
        return im_with_denormals(im, HD_OP_RSQ, x);
    x = c->variant & ROOT ? im_float(im, HD_OP_FSQRT, x) : x;
    return c->variant & QUOTIENT
               ? im_float(im, HD_OP_FDIV, c->count == 2 ? c->arg[0] : im_float_constant(x, 1), x)
               : x;
}

static scalar modulus(importer *im, const call *c)
{
    return im_float(im, HD_OP_FREM, c->arg[0], c->arg[1]);
}

static scalar excess(importer *im, const call *c)
{
    scalar difference = im_float(im, HD_OP_FSUB, c->arg[0], c->arg[1]);
    return im_select(im, im_float_compare(im, HD_LE, c->arg[0], c->arg[1]),
                     im_float_constant(c->result, 0), difference);
}

static scalar change_unit(importer *im, const call *c)
{
    return im_float(im, HD_OP_FMUL, c->arg[0],
                    im_float_constant(c->result, plain_variant(c) ? 180 / M_PI : M_PI / 180));
}

static scalar mix(importer *im, const call *c)
{
    return im_float(im, HD_OP_FMULADD, im_float(im, HD_OP_FSUB, c->arg[1], c->arg[0]), c->arg[2],
                    c->arg[0]);
}

static scalar step(importer *im, const call *c)
{
    hd_ref below = im_float_compare(im, HD_LT, c->arg[1], c->arg[0]);
    return im_select(im, below, im_float_constant(c->result, 0), im_float_constant(c->result, 1));
}

static scalar smooth_step(importer *im, const call *c)
{
    scalar t = im_float(im, HD_OP_FSUB, c->arg[2], c->arg[0]);
    t = im_float(im, HD_OP_FDIV, t, im_float(im, HD_OP_FSUB, c->arg[1], c->arg[0]));
    t = im_float(im, HD_OP_FMIN, im_float(im, HD_OP_FMAX, t, im_float_constant(t, 0)),
                 im_float_constant(t, 1));
    scalar slope =
        im_float(im, HD_OP_FMULADD, t, im_float_constant(t, -2), im_float_constant(t, 3));
    return im_float(im, HD_OP_FMUL, im_float(im, HD_OP_FMUL, t, t), slope);
}

static scalar sign(importer *im, const call *c)
{
    scalar x = c->arg[0], zero = im_float_constant(x, 0);
    scalar result = im_select(im, im_float_compare(im, HD_U, x, x), zero, x);
    result = im_select(im, im_float_compare(im, HD_GT, x, zero), im_float_constant(x, 1), result);
    return im_select(im, im_float_compare(im, HD_LT, x, zero), im_float_constant(x, -1), result);
}

static value dot(importer *im, const call *c)
{
    value x = im_value(im, LLVMGetOperand(c->site, 0)),
          y = im_value(im, LLVMGetOperand(c->site, 1));
    value result = im_new_value(im, 1);
    if (x.count != y.count || LLVMGetTypeKind(LLVMTypeOf(c->site)) == LLVMVectorTypeKind)
        im_fail(im, "this is not OpenCL's dot");
    result.at[0] = im_float(im, HD_OP_FMUL, x.at[0], y.at[0]);
    for (uint32_t i = 1; i < x.count; i++)
        result.at[0] = im_float(im, HD_OP_FMULADD, x.at[i], y.at[i], result.at[0]);
    return result;
}

/* ---- Relations. True is 1 in a scalar, and all ones in a vector. ---- */

static bool is_vector(const call *c)
{
    return LLVMGetTypeKind(LLVMTypeOf(c->site)) == LLVMVectorTypeKind;
}

static scalar truth(importer *im, const call *c, hd_ref holds)
{
    return im_resize(im, integer(1, holds), c->result.bits, is_vector(c) ? WITH_SIGN : WITH_ZEROS);
}

static scalar relation(importer *im, const call *c)
{
    return truth(im, c, im_float_compare(im, plain_variant(c), c->arg[0], c->arg[c->count - 1]));
}

static scalar against_infinity(importer *im, const call *c)
{
    scalar size = im_float(im, HD_OP_FABS, c->arg[0]);
    return truth(im, c,
                 im_float_compare(im, plain_variant(c), size, im_float_constant(size, INFINITY)));
}

static scalar sign_bit(importer *im, const call *c)
{
    return truth(im, c, im_compare_imm(im, HD_LT, as_kind(c->arg[0], INTEGER), 0));
}

static scalar choose(importer *im, const call *c)
{
    return im_select(im, im_compare_imm(im, is_vector(c) ? HD_LT : HD_NE, c->arg[2], 0), c->arg[1],
                     c->arg[0]);
}

static scalar choose_bits(importer *im, const call *c)
{
    scalar x = as_kind(c->arg[0], INTEGER),
           differ = im_binary(im, HD_OP_XOR, x, as_kind(c->arg[1], INTEGER));
    differ = im_binary(im, HD_OP_AND, differ, as_kind(c->arg[2], INTEGER));
    return as_kind(im_binary(im, HD_OP_XOR, x, differ), c->result.kind);
}

static value any_or_all(importer *im, const call *c)
{
    value x = im_value(im, LLVMGetOperand(c->site, 0)), result = im_new_value(im, 1);
    scalar total = x.at[0];
    if (is_vector(c))
        im_fail(im, "this is not OpenCL's %s", c->name);
    for (uint32_t i = 1; i < x.count; i++)
        total = im_binary(im, plain_variant(c), total, x.at[i]);
    result.at[0] = im_resize(im, integer(1, im_compare_imm(im, HD_LT, total, 0)),
                             LLVMGetIntTypeWidth(LLVMTypeOf(c->site)), WITH_ZEROS);
    return result;
}

/* ---- Conversions ---- */

enum { ROUNDING = 0xff, TO_UNSIGNED = 1 << 8, SATURATES = 1 << 9 };

int im_conversion_variant(const char *name, bool to_float)
{
    static const char modes[] = "npze";
    static const uint8_t roundings[] = {HD_OP_FLOOR, HD_OP_CEIL, HD_OP_TRUNC, HD_OP_RINT};
    const char *suffix = strstr(name, "_rt"),
               *mode = suffix && suffix[3] ? strchr(modes, suffix[3]) : NULL;
    int rounding = mode ? roundings[mode - modes] : 0;
    if (to_float && rounding && rounding != HD_OP_RINT)
        return -1;
    return rounding | (*name == 'u' ? TO_UNSIGNED : 0) | (strstr(name, "_sat") ? SATURATES : 0);
}

static scalar convert(importer *im, const call *c)
{
    scalar x = c->arg[0], to = c->result;
    unsigned op = c->variant & TO_UNSIGNED ? HD_OP_F2U : HD_OP_F2S;

    if (to.kind != INTEGER)
        return im_convert(im,
                          x.kind != INTEGER        ? HD_OP_F2F
                          : c->variant & IS_SIGNED ? HD_OP_S2F
                                                   : HD_OP_U2F,
                          x, to);
    if (x.kind != INTEGER) {
        x = c->variant & ROUNDING ? im_float(im, c->variant & ROUNDING, x) : x;
        if (c->variant & SATURATES)
            return im_saturate(im, op, x, to);
        x = im_convert(im, op, x, to);
        x.known = 0; /* out of range is no poison here, but some value of the type */
        return x;
    }
    if (!(c->variant & SATURATES))
        return im_resize(im, x, to.bits, extension_of(c));
    unsigned room = HD_MAX(x.bits + !(c->variant & IS_SIGNED), to.bits + 1);
    return im_clamp_to(im, im_resize(im, x, HD_MAX(room, 32), extension_of(c)), to.bits,
                       op == HD_OP_F2S);
}

const builtin im_arithmetic_builtins[] = {
    {"min", "xxx", NULL, min_or_max, false},
    {"max", "xxx", NULL, min_or_max, true},
    {"clamp", "xxxx", NULL, clamp},
    {"abs", "ss", "abs"},
    {"abs", "uu", "expect"},
    {"abs_diff", "nnn", NULL, distance},
    {"add_sat", "sss", "sadd.sat"},
    {"add_sat", "uuu", "uadd.sat"},
    {"sub_sat", "sss", "ssub.sat"},
    {"sub_sat", "uuu", "usub.sat"},
    {"hadd", "nnn", NULL, mean, HD_OP_AND},
    {"rhadd", "nnn", NULL, mean, HD_OP_OR},
    {"clz", "nn", "ctlz"},
    {"ctz", "nn", "cttz"},
    {"popcount", "nn", "ctpop"},
    {"mul_hi", "nnn", NULL, product, HIGH_HALF},
    {"mad_hi", "nnnn", NULL, product, HIGH_HALF},
    {"mul24", "nnn", NULL, product, OF_24_BITS},
    {"mad24", "nnnn", NULL, product, OF_24_BITS},
    {"mad_sat", "nnnn", NULL, saturated_multiply_add},
    {"rotate", "nnn", NULL, rotate},
    {"upsample", "iii", NULL, upsample},

    /* CUDA's names, after __nv_. */
    {"umin", "nnn", "umin"},
    {"umax", "nnn", "umax"},
    {"popc", "in", "ctpop"},
    {"popcll", "in", "ctpop"},
    {"clzll", "in", "ctlz"},
    {"ffs", "in", NULL, first_set},
    {"ffsll", "in", NULL, first_set},
    {"brev", "nn", "bitreverse"},
    {"mulhi", "nnn", "nvvm.mulhi.*"},
    {"umulhi", "nnn", "nvvm.mulhi.u*"},
    {"umul24", "nnn", "nvvm.mul24.ui"},
    {"saturate", "ff", "nvvm.saturate.f"},
    {"fdivide", "fff", NULL, root_or_quotient, QUOTIENT},

    {"fabs", "ff", "fabs"},
    {"floor", "ff", "floor"},
    {"ceil", "ff", "ceil"},
    {"trunc", "ff", "trunc"},
    {"rint", "ff", "rint"},
    {"nearbyint", "ff", "rint"},
    {"round", "ff", "round"},
    {"copysign", "fff", "copysign"},
    {"fmin", "fff", "minnum"},
    {"fmax", "fff", "maxnum"},
    {"fma", "ffff", "fma"},
    {"mad", "ffff", "fmuladd"},
    {"ldexp", "ffi", "ldexp"},
    {"scalbn", "ffi", "ldexp"},
    {"fmod", "fff", NULL, modulus},
    {"fdim", "fff", NULL, excess},
    {"sqrt", "ff", NULL, root_or_quotient, ROOT},
    {"rsqrt", "ff", NULL, root_or_quotient, ROOT | QUOTIENT},
    {"recip", "ff", NULL, root_or_quotient, QUOTIENT},
    {"divide", "fff", NULL, root_or_quotient, QUOTIENT},
    {"exp", "ff", NULL, maths},
    {"exp2", "ff", NULL, maths},
    {"exp10", "ff", NULL, maths},
    {"log", "ff", NULL, maths},
    {"log2", "ff", NULL, maths},
    {"log10", "ff", NULL, maths},
    {"sin", "ff", NULL, maths},
    {"cos", "ff", NULL, maths},
    {"tan", "ff", NULL, maths},
    {"pow", "fff", NULL, maths},
    {"powr", "fff", NULL, maths},
    {"sincos", "ffp", NULL, sine_and_cosine},
    {"sincos", "vfpp", NULL, sine_and_cosine},
    {"degrees", "ff", NULL, change_unit, true},
    {"radians", "ff", NULL, change_unit, false},
    {"mix", "ffff", NULL, mix},
    {"step", "fff", NULL, step},
    {"smoothstep", "ffff", NULL, smooth_step},
    {"sign", "ff", NULL, sign},
    {"dot", "fff", .whole = dot},

    {"isequal", "iff", NULL, relation, HD_EQ},
    {"isnotequal", "iff", NULL, relation, HD_UNE},
    {"isgreater", "iff", NULL, relation, HD_GT},
    {"isgreaterequal", "iff", NULL, relation, HD_GE},
    {"isless", "iff", NULL, relation, HD_LT},
    {"islessequal", "iff", NULL, relation, HD_LE},
    {"islessgreater", "iff", NULL, relation, HD_NE},
    {"isordered", "iff", NULL, relation, HD_ORD},
    {"isunordered", "iff", NULL, relation, HD_U},
    {"isnan", "if", NULL, relation, HD_U},
    {"isinf", "if", NULL, against_infinity, HD_EQ},
    {"isfinite", "if", NULL, against_infinity, HD_LT},
    {"signbit", "if", NULL, sign_bit},
    {"select", "xxxi", NULL, choose},
    {"bitselect", "xxxx", NULL, choose_bits},
    {"any", "in", NULL, NULL, HD_OP_OR, any_or_all},
    {"all", "in", NULL, NULL, HD_OP_AND, any_or_all},
    {"convert", "??", NULL, convert},

    /* The rest of libm, under its C names. */
    {"*", "ff", NULL, maths},
    {"*", "fff", NULL, maths},
    {"*", "if", NULL, maths},
    {0},
};
