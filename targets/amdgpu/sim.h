/* What the files of the simulator model share. */
#ifndef HEDDLE_AMDGPU_SIM_H
#define HEDDLE_AMDGPU_SIM_H

#include "heddle/meanings.h"
#include "hooks.h"

/* Made-up values of the registers that locate scratch memory. An access is off by as much as the
 * base that the kernel has worked out differs from their sum. */
enum { AMD_SCRATCH_BASE = 0x40000000, AMD_SCRATCH_WAVE_OFFSET = 0x10000 };

/* Where gfx1030 keeps the low word of that base. */
static inline hd_ref hd_amd_scratch_hwreg(void)
{
    return hd_reg(HD_FILE_STATE, 1, 1);
}

/* The instruction whose meaning is wanted: l->I, or a half of it. */
typedef struct amd_lift {
    hd_lifter *l;
    hd_builder *b;
    const hd_instr *I;
    const amd_op *row;
    unsigned half;     /* of a packed operation */
    hd_ref other_lane; /* the first source's bits, with DPP */
    bool unknown;
} amd_lift;

/* A meaning returns the first result, before clamping, or HD_NONE if it has written all itself. */
typedef hd_ref amd_own(amd_lift *x);

typedef struct amd_meaning {
    uint16_t ops[2];
    hd_lane_function *integer, *real;
    amd_own *own;
} amd_meaning;

amd_meaning hd_amd_meaning(unsigned op);

/* Source s with its selects and modifiers. A 16-bit integer is extended to a word. */
hd_ref hd_amd_value(amd_lift *x, unsigned s);

/* A function of the sources as doubles, and its result in the type of the instruction's first. */
hd_ref hd_amd_apply_real(amd_lift *x, hd_lane_function *function, unsigned num_srcs);

/* The first source as DPP or `v_permlane16` finds it in another lane. Guards the instruction. */
hd_ref hd_amd_read_other_lane(amd_lift *x);

hd_type hd_amd_type_of(char letter);
bool hd_amd_lift_alu(hd_lifter *l, const hd_instr *I);
bool hd_amd_lift_memory(hd_lifter *l);

amd_own hd_amd_lift_barrier, hd_amd_lift_branch, hd_amd_lift_classify, hd_amd_lift_compare,
    hd_amd_lift_convert, hd_amd_lift_div_fixup, hd_amd_lift_div_fmas, hd_amd_lift_div_scale,
    hd_amd_lift_dual, hd_amd_lift_end, hd_amd_lift_fraction, hd_amd_lift_get_mode,
    hd_amd_lift_get_pc, hd_amd_lift_mixed, hd_amd_lift_move_indexed, hd_amd_lift_packed_move,
    hd_amd_lift_permute_lanes, hd_amd_lift_permute_rows, hd_amd_lift_read_lane, hd_amd_lift_segment,
    hd_amd_lift_select, hd_amd_lift_set_indexing, hd_amd_lift_set_mode, hd_amd_lift_set_pc,
    hd_amd_lift_swap, hd_amd_lift_swap_halves, hd_amd_lift_trap, hd_amd_lift_write_lane;

/* Which operands of a move are indexed by M0; 0 if none. */
unsigned hd_amd_indexing_mode(const hd_instr *I);

/* As frexp gives it, and 0 for what is not finite. */
int hd_amd_exponent(double x);

/* Argument i of a function of 64-bit integers. */
static inline uint64_t hd_amd_integer(const uint32_t *words, unsigned i)
{
    return words[(size_t)2 * i] | (uint64_t)words[(size_t)2 * i + 1] << 32;
}

/* Argument i of a function of doubles, and its result. */
static inline double hd_amd_real(const uint32_t *words, unsigned i)
{
    double x;
    memcpy(&x, words + (size_t)2 * i, sizeof x);
    return x;
}

static inline uint64_t hd_amd_real_bits(double x)
{
    uint64_t bits;
    memcpy(&bits, &x, sizeof bits);
    return bits;
}

/* ---- Timing ---- */

enum { AMD_SIM_VM, AMD_SIM_LDS, AMD_SIM_SMEM, AMD_SIM_FLAT_VM, AMD_SIM_FLAT_LDS };

/* What gfx11's wave64 rules, which concern three or four instructions, need to remember. */
typedef struct amd_history {
    uint32_t valu_count, drained, exec_writes;
    struct {
        uint32_t valu_count, exec_writes;
    } vgpr_writes[AMD_NUM_VGPRS];
    uint8_t mask_state[AMD_NULL];
} amd_history;

void hd_amd_time(hd_lifter *l);
const char *hd_amd_too_soon(const hd_func *f, const hd_access *earlier, const hd_access *now,
                            const uint32_t elapsed[HD_SIM_CLOCKS]);
hd_wave_function hd_amd_follow_history;

#endif
