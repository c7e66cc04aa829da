/* The simulator's model: how a wave starts, and what control flow means. */
#include "sim.h"

/* The launch as a kernel may read it: an HSA dispatch packet. */
typedef struct packet {
    uint16_t header, dimensions, group_size[3], reserved0;
    uint32_t grid_size[3], private_bytes, local_bytes;
    uint64_t kernel, params, reserved1, signal;
} packet;

typedef struct launch_state {
    packet packet;
    uint64_t packet_address;
} launch_state;

static void prepare(hd_sim *sim)
{
    launch_state *state = sim->state = hd_new(&sim->arena, launch_state, 1);
    state->packet =
        (packet){.dimensions = hd_sim_value(sim, HD_WORK_DIM),
                 .private_bytes = sim->private_bytes,
                 .local_bytes = sim->local_bytes,
                 .params = hd_sim_map(sim, "the parameters", sim->params, sim->param_bytes)};
    for (unsigned i = 0; i < 3; i++) {
        state->packet.group_size[i] = sim->launch->local[i];
        state->packet.grid_size[i] = sim->launch->global[i];
    }
    state->packet_address =
        hd_sim_map(sim, "the dispatch packet", &state->packet, sizeof state->packet);
}

static hd_ref local_ids(hd_lifter *l, amd_preload which)
{
    hd_builder *b = &l->b;
    hd_ref ids = hd_read_sysval(b, HD_LOCAL_ID_X + (which - AMD_LOCAL_ID_X));
    for (unsigned i = 1; i < 3 && hd_amd_packs_local_ids(l->f); i++) {
        if (hd_amd_is_preloaded(l->f, AMD_LOCAL_ID_X + i))
            ids = hd_lift_insert(l, ids, hd_read_sysval(b, HD_LOCAL_ID_X + i), 10 * i, 10);
    }
    return ids;
}

static hd_ref preloaded_value(hd_lifter *l, amd_preload which)
{
    const launch_state *state = l->sim->state;
    switch (which) {
    case AMD_PRIVATE_BUFFER:
    case AMD_FLAT_SCRATCH_INIT: return hd_imm(AMD_SCRATCH_BASE);
    case AMD_WAVE_OFFSET: return hd_imm(AMD_SCRATCH_WAVE_OFFSET);
    case AMD_DISPATCH_PTR: return hd_imm64(&l->b, state->packet_address);
    case AMD_KERNARG_PTR: return hd_imm64(&l->b, state->packet.params);
    case AMD_PRIVATE_SIZE: return hd_imm(l->sim->private_bytes);
    case AMD_GROUP_ID_X:
    case AMD_GROUP_ID_Y:
    case AMD_GROUP_ID_Z: return hd_read_sysval(&l->b, HD_GROUP_ID_X + (which - AMD_GROUP_ID_X));
    default: return which >= AMD_LOCAL_ID_X ? local_ids(l, which) : hd_imm(0);
    }
}

static void start(hd_lifter *l)
{
    const amd_preload end = hd_amd_packs_local_ids(l->f) ? AMD_LOCAL_ID_Y : AMD_NUM_PRELOADS;
    for (amd_preload which = 0; which < end; which++) {
        if (hd_amd_is_preloaded(l->f, which))
            hd_lift_write(l, hd_amd_preload_reg(l->f, which), preloaded_value(l, which));
    }
}

static hd_ref read(hd_lifter *l, hd_ref operand, hd_type type)
{
    if (hd_amd_is_sgpr(operand, AMD_NULL))
        return hd_imm(0);
    if (operand.kind != HD_SLOT)
        return operand;
    if (operand.value == AMD_INVERSE_2PI)
        return hd_imm64(&l->b, 0x3fc45f306dc9c882);

    /* Read as one word, a window gives its high word on gfx9, and its low word later. */
    const hd_ref window = hd_read_sysval(
        &l->b, operand.value == AMD_LOCAL_WINDOW ? HD_LOCAL_WINDOW : HD_PRIVATE_WINDOW);
    return operand.size == 2 ? window : hd_word(&l->b, window, hd_amd_is_gfx9(l->f));
}

static hd_ref write(hd_lifter *l, hd_ref *operand, hd_ref value)
{
    if (hd_amd_is_sgpr(*operand, AMD_NULL))
        *operand = hd_none();
    return value;
}

/* ---- Control ---- */

hd_ref hd_amd_lift_branch(amd_lift *x)
{
    const unsigned op = x->I->op;
    const bool on_zero =
        op == AMD_S_CBRANCH_SCC0 || op == AMD_S_CBRANCH_VCCZ || op == AMD_S_CBRANCH_EXECZ;
    hd_ref taken = hd_bool(true);
    if (x->I->num_srcs) {
        const hd_type type = x->I->src[0].size == 2 ? HD_I64 : HD_I32;
        taken = hd_cmp(x->b, on_zero ? HD_EQ : HD_NE, type, hd_lift_src(x->l, 0, type),
                       hd_imm_of(x->b, type, 0));
    }
    hd_lift_branch(x->l, taken);
    return hd_none();
}

hd_ref hd_amd_lift_end(amd_lift *x)
{
    hd_lift_exit(x->l, hd_bool(true));
    return hd_none();
}

hd_ref hd_amd_lift_trap(amd_lift *x)
{
    x->l->scalar = true;
    hd_emit(x->b, HD_OP_TRAP, 0, 0);
    return hd_none();
}

hd_ref hd_amd_lift_barrier(amd_lift *x)
{
    hd_emit(x->b, HD_OP_BARRIER, 0, 0);
    return hd_none();
}

hd_ref hd_amd_lift_get_pc(amd_lift *x)
{
    return hd_imm64(x->b, hd_lift_address(x->l) + 4);
}

hd_ref hd_amd_lift_set_pc(amd_lift *x)
{
    hd_lift_jump_to(x->l, hd_amd_value(x, 0));
    return x->I->num_dsts ? hd_amd_lift_get_pc(x) : hd_none();
}

hd_ref hd_amd_lift_segment(amd_lift *x)
{
    hd_lift_dst(x->l, 0,
                hd_read_sysval(x->b, x->I->mode & AMD_DATA ? HD_DATA_BASE : HD_CONST_BASE));
    hd_lift_dst(x->l, 1, hd_undef(HD_FILE_STATE, 1));
    return hd_none();
}

/* Denormals are always kept, which is right wherever a kernel lets them be flushed. Any other
 * change of mode is unknown. */
enum { HWREG_MODE = 1, DENORMAL_BITS = 0xf0 };

static uint32_t hwreg_bits(uint32_t selector)
{
    return hd_low_mask((selector >> 11 & 31) + 1) << (selector >> 6 & 31);
}

hd_ref hd_amd_lift_set_mode(amd_lift *x)
{
    const uint32_t selector = x->I->src[0].value, id = selector & 63;
    if (x->I->op == AMD_S_ROUND_MODE || x->I->op == AMD_S_DENORM_MODE)
        x->unknown = x->I->op == AMD_S_ROUND_MODE && selector;
    else if (id == AMD_HWREG_SCRATCH_LO)
        hd_lift_write(x->l, hd_amd_scratch_hwreg(), hd_amd_value(x, 1));
    else
        x->unknown = id != AMD_HWREG_SCRATCH_HI &&
                     (id != HWREG_MODE || hwreg_bits(selector) & ~DENORMAL_BITS);
    return hd_none();
}

hd_ref hd_amd_lift_get_mode(amd_lift *x)
{
    const uint32_t selector = x->I->src[0].value;
    x->unknown = (selector & 63) != HWREG_MODE || hwreg_bits(selector) > 0xff;
    return hd_imm((DENORMAL_BITS & hwreg_bits(selector)) >> (selector >> 6 & 31));
}

/* ---- Registers by index ---- */

enum { INDEXES_SOURCE = 1, INDEXES_RESULT = 8 };

/* gfx9 indexes ordinary moves between s_set_gpr_idx_on and _off, which LLVM keeps close together.
 */
static unsigned indexing_mode(const hd_instr *I)
{
    if (I->op == AMD_S_MOVRELS_B32 || I->op == AMD_V_MOVRELS_B32)
        return INDEXES_SOURCE;
    if (I->op == AMD_S_MOVRELD_B32 || I->op == AMD_V_MOVRELD_B32)
        return INDEXES_RESULT;
    for (unsigned looked = 0; looked < 64 && I->prev && I->op != AMD_S_SET_GPR_IDX_OFF; looked++) {
        I = I->prev;
        if (I->op == AMD_S_SET_GPR_IDX_ON)
            return I->src[1].value;
    }
    return 0;
}

/* The words are the source and the index. */
static void move_indexed(hd_wave *w, const hd_instr *I, uint32_t *const *result,
                         const uint32_t *const *words)
{
    const unsigned mode = indexing_mode(I), index = words[1][0] & 0xff;
    const uint64_t lanes = hd_amd_is_valu(I) ? w->active : hd_low_mask(w->size);
    const uint32_t *from = mode & INDEXES_SOURCE
                               ? hd_wave_register(w, I->src[0].file, I->src[0].value + index)
                               : words[0];
    uint32_t *to =
        hd_wave_register(w, I->dst[0].file, I->dst[0].value + (mode & INDEXES_RESULT ? index : 0));
    hd_foreach_lane(lanes, lane)
        to[lane] = from[lane];
}

hd_ref hd_amd_lift_move_indexed(amd_lift *x)
{
    x->unknown = x->I->dst[0].kind != HD_REG ||
                 (indexing_mode(x->I) & INDEXES_SOURCE && x->I->src[0].kind != HD_REG);
    hd_lift_call(x->l, move_indexed, 0, HD_REFS(hd_amd_value(x, 0), hd_amd_sgpr(AMD_M0, 1)));
    return hd_none();
}

/* Only moves are known under indexing. */
hd_ref hd_amd_lift_set_indexing(amd_lift *x)
{
    const hd_instr *I = x->I;
    if (I->op == AMD_S_SET_GPR_IDX_OFF)
        return hd_none();
    unsigned looked = 0;
    for (I = I->next; I && I->op != AMD_S_SET_GPR_IDX_OFF && !x->unknown; I = I->next)
        x->unknown = ++looked == 64 || (hd_amd_is_valu(I) && I->op != AMD_V_MOV_B32);
    x->unknown |= !I;
    return hd_amd_value(x, 0);
}

/* ---- The model ---- */

hd_ref hd_amd_lift_dual(amd_lift *x)
{
    for (unsigned half = 0; half < 2; half++) {
        const hd_instr part = hd_amd_dual_half(x->I, half);
        x->unknown |= !hd_amd_lift_alu(x->l, &part);
    }
    return hd_none();
}

static bool lift(hd_lifter *l)
{
    const hd_instr *I = l->I;
    if (l->f->stage == HD_FINAL && hd_amd_is_gfx11(l->f) && l->f->target->wave_size == 64)
        hd_lift_call(l, hd_amd_follow_history, 0, HD_NO_REFS);
    if (hd_amd_op(I->op)->access.op)
        return hd_amd_lift_memory(l);
    if (I->op != AMD_V_MOV_B32 || !hd_amd_is_gfx9(l->f) || !indexing_mode(I))
        return hd_amd_lift_alu(l, I);

    amd_lift x = {l, &l->b, I, hd_amd_op(I->op)};
    hd_amd_lift_move_indexed(&x);
    return !x.unknown;
}

const hd_sim_model hd_amd_sim = {
    .flow = HD_FLOW_EXEC,
    .exec = AMD_SGPRS(AMD_EXEC, 1),
    .wave_state_bytes = sizeof(amd_history),
    .lift = lift,
    .prepare = prepare,
    .start = start,
    .read = read,
    .write = write,
    .time = hd_amd_time,
    .too_soon = hd_amd_too_soon,
    .horizon = 8,
    .times_overwrites = true,
    .counter_names = {"vmcnt", "lgkmcnt", "lgkmcnt(0)", "vmcnt(0)", "lgkmcnt(0)"},
};
