/* What the parts of NVIDIA's instruction selection share. */
#ifndef HEDDLE_NVIDIA_SELECT_H
#define HEDDLE_NVIDIA_SELECT_H

#include "heddle/select.h"
#include "nvidia.h"

/* Emits a target instruction with one result, or with none if `dst` is HD_NONE. It puts a constant
 * second where the sources commute, and copies those that do not fit into registers. */
hd_instr *hd_nv_emit_n(hd_selector *sel, unsigned op, uint64_t mode, hd_ref dst, const hd_ref *srcs,
                       size_t count);
#define hd_nv_emit(sel, op, mode, dst, ...) hd_nv_emit_n(sel, op, mode, dst, HD_REFS(__VA_ARGS__))

/* The same with a fresh result of one word, which it returns. */
#define hd_nv_word(sel, op, mode, ...)                                                             \
    (hd_nv_emit(sel, op, mode, hd_nv_new(sel, 1), __VA_ARGS__)->dst[0])

static inline hd_ref hd_nv_new(hd_selector *sel, unsigned size)
{
    return hd_new_value(sel->b.f, HD_FILE_LANE, size);
}

static inline hd_ref hd_nv_new_predicate(hd_selector *sel)
{
    return hd_new_value(sel->b.f, HD_FILE_PRED, 1);
}

static inline void hd_nv_copy(hd_selector *sel, hd_ref dst, hd_ref src)
{
    hd_build(&sel->b, HD_OP_MOV, &dst, 1, &src, 1);
}

static inline void hd_nv_join(hd_selector *sel, hd_ref dst, hd_ref low, hd_ref high)
{
    hd_build(&sel->b, HD_OP_COLLECT, &dst, 1, HD_REFS(low, high));
}

/* A register that holds this immediate, and that other readers may share. */
hd_ref hd_nv_keep(hd_selector *sel, hd_ref number);

/* Where a constant bank holds a generic value, or HD_NONE. */
hd_ref hd_nv_slot_of(hd_selector *sel, hd_ref r);

/* Defines `dst` as a copy of its place in a constant bank, if it has one. */
bool hd_nv_copy_from_slot(hd_selector *sel, hd_ref dst);

/* Whether it is, or will become, an operand that only some places take: a constant but RZ. */
bool hd_nv_is_constant(hd_selector *sel, hd_ref r);

/* The words of a value of one or two, each with the value's modifiers. */
void hd_nv_split(hd_selector *sel, hd_ref r, hd_ref words[2]);

/* A boolean, with the `not`s that made it as a modifier. */
hd_ref hd_nv_predicate(hd_selector *sel, hd_ref r);

/* A float, with the fneg and fabs that made it as modifiers or applied to its constant. */
hd_ref hd_nv_float(hd_selector *sel, hd_ref r, hd_type type);

/* The value of an immediate, or -1. */
static inline int64_t hd_nv_number(hd_ref r)
{
    return r.kind == HD_IMM ? (int64_t)r.value : -1;
}

/* Each replaces the generic instructions of one family. */
void hd_nv_select_integer(hd_selector *sel, hd_instr *I);
void hd_nv_select_logic(hd_selector *sel, hd_instr *I);
void hd_nv_select_compare(hd_selector *sel, hd_instr *I);
void hd_nv_select_choice(hd_selector *sel, hd_instr *I);
void hd_nv_select_float(hd_selector *sel, hd_instr *I);
void hd_nv_select_memory(hd_selector *sel, hd_instr *I);
void hd_nv_select_lanes(hd_selector *sel, hd_instr *I);

/* The comparison's test, for an instruction that has one, combined with another boolean. */
void hd_nv_emit_float_test(hd_selector *sel, const hd_instr *cmp, hd_ref dst, unsigned combine,
                           hd_ref other);

/* The row whose meaning is this conversion, or 0. */
unsigned hd_nv_find_conversion(const hd_func *f, const hd_instr *I);

bool hd_nv_access_is_native(const hd_func *f, const hd_instr *I);

/* Lanes of one warp may wait for each other through memory, as for a lock: such a loop must let the
 * others run. Not so in code that uses the warp as a whole. For generic code. */
void hd_nv_place_yields(hd_func *f);

/* Whether B heads a loop that may be waiting for another lane's store. */
static inline bool hd_nv_polls(const hd_block *B)
{
    const hd_instr *I = B->last->prev;
    return I && I->op == NV_YIELD;
}

/* Makes lanes meet again after divergent branches. `u` is of the function before selection. */
void hd_nv_place_barriers(hd_func *f, const hd_uniformity *u);

#endif
