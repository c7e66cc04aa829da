/* Instruction selection for AMD, a file for each family of instructions.
 *
 * A uniform value goes to SGPRs if the scalar unit can compute it from SGPRs. Every boolean is a
 * lane mask, whose bits for inactive lanes are undefined. SCC lives only from a comparison to the
 * instruction that reads it, and the comparison is repeated for each reader. */
#ifndef HEDDLE_AMDGPU_SELECT_H
#define HEDDLE_AMDGPU_SELECT_H

#include "amdgpu.h"
#include "heddle/known_bits.h"
#include "heddle/select.h"

typedef struct amd_selector {
    hd_selector shared;
    const hd_known_table *known;
    hd_ref preloads[AMD_NUM_PRELOADS];
    hd_instr *divisors[16]; /* the mantissas of recent ones, by their values' numbers */
    hd_instr *zero;         /* the latest VGPR that was cleared for an address */
} amd_selector;

/* The target's hooks. */
bool hd_amd_is_native(const hd_func *f, const hd_instr *I);
void hd_amd_select(hd_func *f);

/* Before selection: turns system values into preloads and a few wide loads of parameters. */
void hd_amd_gather_inputs(hd_func *f, amd_selector *sel);

/* Also before it: makes sure that no signalling NaN reaches a minimum or maximum. */
void hd_amd_quiet_nans(hd_func *f);

/* After it: makes the wave's graph, and sets EXEC for each block. */
void hd_amd_lower_divergence(hd_func *f, const hd_uniformity *u);

bool hd_amd_float_is_native(const hd_instr *I);
bool hd_amd_access_is_native(const hd_func *f, const hd_instr *I);
bool hd_amd_is_scalar_load(const hd_instr *I);

void hd_amd_select_sysval(amd_selector *sel, const hd_instr *I);
void hd_amd_select_integer(amd_selector *sel, const hd_instr *I);
void hd_amd_select_float(amd_selector *sel, const hd_instr *I);
void hd_amd_select_divide(amd_selector *sel, const hd_instr *I, hd_ref n, hd_ref d);
void hd_amd_select_boolean(amd_selector *sel, const hd_instr *I);
void hd_amd_select_choice(amd_selector *sel, const hd_instr *I);
void hd_amd_select_branch(amd_selector *sel, hd_instr *I);
void hd_amd_select_lanes(amd_selector *sel, const hd_instr *I);
void hd_amd_select_access(amd_selector *sel, const hd_instr *I);
void hd_amd_select_barrier(hd_builder *b);
void hd_amd_select_fence(amd_selector *sel, const hd_instr *I);

/* Emits a legal instruction, copying sources to the registers of its unit where it must. */
hd_instr *hd_amd_put_n(hd_builder *b, unsigned op, hd_ref dst, const hd_ref *srcs, size_t count);

#define put(b, op, dst, ...) hd_amd_put_n(b, op, dst, HD_REFS(__VA_ARGS__))

/* The same, giving a fresh result of one word. */
#define vector(b, op, ...) (put(b, op, hd_new_value((b)->f, HD_FILE_LANE, 1), __VA_ARGS__)->dst[0])
#define scalar(b, op, ...)                                                                         \
    (put(b, op, hd_new_value((b)->f, HD_FILE_UNIFORM, 1), __VA_ARGS__)->dst[0])

/* Emits it only if the chip has it and it is legal as it stands. */
bool hd_amd_try_n(hd_builder *b, unsigned op, hd_ref dst, const hd_ref *srcs, size_t count);

#define try_put(b, op, dst, ...) hd_amd_try_n(b, op, dst, HD_REFS(__VA_ARGS__))

/* hd_foldable, for work that would otherwise take a vector instruction of its own. */
const hd_instr *hd_amd_vector_def(const amd_selector *sel, hd_ref r, unsigned op);

/* A byte or half of a VGPR as that register with a swizzle; anything else as it is. */
hd_ref hd_amd_as_part(const amd_selector *sel, hd_ref r);

/* A source with its constant folded in where that is free, and for a float its sign modifiers. */
hd_ref hd_amd_source(const hd_func *f, hd_ref r, hd_type type);

hd_ref hd_amd_in_vgprs(hd_builder *b, hd_ref r);

/* The end of the block before the loops around I in which r does not change; or just before I. */
hd_builder hd_amd_outside_loops(hd_instr *I, hd_ref r);

static inline hd_ref hd_amd_new_mask(hd_func *f)
{
    return hd_new_value(f, HD_FILE_UNIFORM, hd_amd_mask_size(f));
}

/* A boolean operand as a mask: only constants need a change. */
static inline hd_ref hd_amd_mask(const hd_func *f, hd_ref r)
{
    if (r.kind == HD_SSA)
        return r;
    return (hd_ref){.kind = HD_IMM,
                    .value = r.kind == HD_IMM && r.value ? UINT32_MAX : 0,
                    .size = hd_amd_mask_size(f)};
}

static inline bool hd_amd_is_scalar(const hd_instr *I)
{
    return I->dst[0].file == HD_FILE_UNIFORM;
}

#endif
