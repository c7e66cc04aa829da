/* What the files of `lower` share. */
#ifndef HEDDLE_LOWER_H
#define HEDDLE_LOWER_H

#include "heddle/expand.h"
#include "heddle/pass.h"

/* Each emits the expansion of I at the cursor and returns its result, which is undefined for an
 * instruction that has none; or HD_NONE if it knows no expansion. What it emits is lowered in turn,
 * so it need only be simpler than I. */
hd_ref hd_lower_integer(hd_builder *b, const hd_instr *I);
hd_ref hd_lower_division(hd_builder *b, const hd_instr *I);
hd_ref hd_lower_float(hd_builder *b, const hd_instr *I);
hd_ref hd_lower_conversion(hd_builder *b, const hd_instr *I);
hd_ref hd_lower_fdiv(hd_builder *b, const hd_instr *I);
hd_ref hd_lower_fsqrt(hd_builder *b, const hd_instr *I);
hd_ref hd_lower_fma(hd_builder *b, const hd_instr *I);
hd_ref hd_lower_access(hd_builder *b, const hd_instr *I);
hd_ref hd_lower_atomic(hd_builder *b, const hd_instr *I);
hd_ref hd_lower_whole_access(hd_builder *b, const hd_instr *I);
hd_ref hd_lower_sysval(hd_builder *b, const hd_instr *I);

/* The address of an access, with its offset added. */
hd_ref hd_full_address(hd_builder *b, const hd_instr *I);

/* Two to the power of a word, which must be the exponent of a normal number. */
hd_ref hd_power_of_two(hd_builder *b, hd_type type, hd_ref exponent);

/* Shorthands for expansions, which keep the builder in `b` and the type in `type`. */
#define OP(op, ...) hd_op(b, HD_OP_##op, type, __VA_ARGS__)
#define CMP(cond, x, y) hd_cmp(b, HD_##cond, type, x, y)
#define IS_NAN(x) CMP(U, x, x)
#define INT(op, x, y) hd_int(b, HD_OP_##op, x, y)
#define IMM(op, x, y) hd_int_imm(b, HD_OP_##op, x, y)
#define FLOAT(x) hd_float(b, type, x)

static inline hd_type hd_bits_type(hd_type type)
{
    return hd_type_size(type) == 2 ? HD_I64 : HD_I32;
}

#endif
