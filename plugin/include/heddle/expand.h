/* Pieces for writing one generic operation as several. The importer and `lower` share them. */
#ifndef HEDDLE_EXPAND_H
#define HEDDLE_EXPAND_H

#include "heddle/builder.h"

/* Whether the target takes this operation on operands that it knows nothing about. It is shown
 * `second`, the second source, if that is an immediate; a bit field's width is one too. Without a
 * target everything is native. */
bool hd_has_native_with(const hd_func *f, unsigned op, hd_type type, hd_ref second);

static inline bool hd_has_native(const hd_func *f, unsigned op, hd_type type)
{
    return hd_has_native_with(f, op, type, hd_none());
}

/* ---- Words and booleans. These emit nothing where immediates settle the result. ---- */

hd_ref hd_int(hd_builder *b, unsigned op, hd_ref x, hd_ref y);
hd_ref hd_int_imm(hd_builder *b, unsigned op, hd_ref x, uint32_t y);
hd_ref hd_test(hd_builder *b, hd_cond cond, hd_ref x, hd_ref y);
hd_ref hd_test_imm(hd_builder *b, hd_cond cond, hd_ref x, uint32_t y);
hd_ref hd_logic(hd_builder *b, unsigned op, hd_ref x, hd_ref y);
hd_ref hd_choose(hd_builder *b, hd_ref condition, hd_ref if_true, hd_ref if_false);
hd_ref hd_one_if(hd_builder *b, hd_ref condition);
hd_ref hd_funnel(hd_builder *b, hd_ref high, hd_ref low, hd_ref count);

/* `width` bits from bit `first` on, extended to a word. */
hd_ref hd_bit_field(hd_builder *b, hd_ref x, unsigned first, unsigned width, bool is_signed);

/* ---- Integers of n words, low word first. `out` may not be a source. ---- */

void hd_add_words(hd_builder *b, unsigned op, hd_ref *out, const hd_ref *x, const hd_ref *y,
                  unsigned n);
void hd_mul_words(hd_builder *b, hd_ref *out, const hd_ref *x, const hd_ref *y, unsigned n);

/* The count is taken modulo the width, rounded up to a power of two. */
void hd_shift_words(hd_builder *b, unsigned op, hd_ref *out, const hd_ref *x, hd_ref count,
                    unsigned n);
hd_ref hd_compare_words(hd_builder *b, hd_cond cond, const hd_ref *x, const hd_ref *y, unsigned n);

/* ctlz, cttz or ctpop. */
hd_ref hd_count_words(hd_builder *b, unsigned op, const hd_ref *x, unsigned n);

/* ---- Floats ---- */

typedef struct hd_float_format {
    unsigned fraction_bits, exponent_bits;
    int bias;
} hd_float_format;

hd_float_format hd_format_of(hd_type type);

/* The bits of a number that the type holds exactly, and the same as an operand. */
uint64_t hd_float_bits(hd_type type, double x);
hd_ref hd_float(hd_builder *b, hd_type type, double x);

hd_ref hd_copysign(hd_builder *b, hd_type type, hd_ref magnitude, hd_ref sign);

/* exp2, log2, sqrt or rsq of an f32, with denormals scaled past the unit that would flush them. */
hd_ref hd_with_denormals(hd_builder *b, unsigned op, hd_ref x);

/* x + y - sum exactly, where `sum` is the f32 nearest to x + y; a NaN if that is not finite. */
hd_ref hd_sum_error(hd_builder *b, hd_ref sum, hd_ref x, hd_ref y);

/* These give an f32 that is rounded to odd: if it is inexact, its last bit is set. Rounding that
 * to a shorter format gives what rounding the exact value would. */
hd_ref hd_narrow_to_odd(hd_builder *b, hd_ref f64);
hd_ref hd_add_to_odd(hd_builder *b, hd_ref x, hd_ref y);

/* ---- Control flow at the cursor, which follows it ---- */

typedef struct hd_construct {
    hd_block *head; /* an `if`'s test, a loop's header */
    hd_block *rest; /* what follows */
} hd_construct;

hd_construct hd_begin_if(hd_builder *b, hd_ref condition);
void hd_begin_else(hd_builder *b, hd_construct *flow);
void hd_end_if(hd_builder *b, const hd_construct *flow);

/* After hd_end_if: the value from whichever way the lane came. */
hd_ref hd_join(const hd_construct *flow, hd_ref if_true, hd_ref if_false);

/* A loop that is tested at its end. */
hd_construct hd_begin_loop(hd_builder *b);
void hd_end_loop(hd_builder *b, const hd_construct *flow, hd_ref again);

/* A value that changes from round to round. Give it its next value after hd_end_loop. */
hd_ref hd_loop_value(const hd_construct *flow, hd_ref first);
void hd_set_next(hd_func *f, hd_ref loop_value, hd_ref next);

/* Whether a flat address lies in the window of local or private memory, and where in it. */
hd_ref hd_in_window(hd_builder *b, hd_ref flat, hd_space space, hd_ref *address);

/* ---- An atomic operation as a loop around `cmpxchg` ---- */

typedef struct hd_retry {
    hd_construct loop;
    hd_instr access; /* only its attributes count */
    hd_ref address, seen, shift;
    hd_ref old; /* what memory held */
} hd_retry;

/* Starts one with the attributes of `access`. For 1 or 2 bytes it works on the word around them. */
hd_retry hd_begin_retry(hd_builder *b, const hd_instr *access, hd_ref address);
void hd_end_retry(hd_builder *b, const hd_retry *retry, hd_ref new_value);

#endif
