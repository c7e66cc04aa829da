/* Pieces that several targets need to tell the simulator what an instruction means. */
#ifndef HEDDLE_MEANINGS_H
#define HEDDLE_MEANINGS_H

#include "heddle/expand.h"
#include "heddle/sim.h"

/* ---- Arithmetic ---- */

/* hd_i32(l, ADD, x, y) */
#define hd_i32(l, op, ...) hd_op(&(l)->b, HD_OP_##op, HD_I32, __VA_ARGS__)
#define hd_i64(l, op, ...) hd_op(&(l)->b, HD_OP_##op, HD_I64, __VA_ARGS__)
#define hd_f32(l, op, ...) hd_op(&(l)->b, HD_OP_##op, HD_F32, __VA_ARGS__)

hd_ref hd_lift_is_set(hd_lifter *l, hd_ref word); /* a boolean: whether it is not zero */
hd_ref hd_lift_abs(hd_lifter *l, hd_ref word);
hd_ref hd_lift_extend(hd_lifter *l, hd_ref word, bool is_signed); /* to two words */

/* An f32 clamped to 0..1, with 0 for a NaN. */
hd_ref hd_lift_saturate(hd_lifter *l, hd_ref x);

/* `word` with `width` bits, from bit `first` on, taken from the low ones of `part`. */
hd_ref hd_lift_insert(hd_lifter *l, hd_ref word, hd_ref part, unsigned first, unsigned width);

/* ---- Memory. The old value is the instruction's result. ---- */

hd_instr *hd_lift_atomic(hd_lifter *l, hd_space space, hd_ref address, hd_atomic atomic,
                         hd_type type, hd_ref value);

/* `both` holds the expected and the new value, each of one word or two. */
typedef enum hd_swap_order { HD_EXPECTED_FIRST, HD_NEW_FIRST } hd_swap_order;
hd_instr *hd_lift_cmpxchg(hd_lifter *l, hd_space space, hd_ref address, hd_ref both,
                          hd_swap_order order);

/* For `prepare`: makes HD_PARAM a file of so many words, which holds the parameters and, from word
 * `first_constant` on, the kernel's `constants`, as far as they fit. Returns the words. */
uint32_t *hd_sim_constant_file(hd_sim *sim, uint32_t words, uint32_t first_constant);

/* ---- For an hd_wave_function ---- */

/* Whether all active lanes hold the same word. */
bool hd_lanes_agree(const hd_wave *w, const uint32_t *row);

#endif
