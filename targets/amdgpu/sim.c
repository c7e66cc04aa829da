/* The simulator's model: how a wave starts, and which file knows each instruction's meaning. */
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
            ids = hd_lift_insert(l, ids, hd_read_sysval(b, HD_LOCAL_ID_X + i),
                                 AMD_LOCAL_ID_BITS * i, AMD_LOCAL_ID_BITS);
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
        return hd_imm64(&l->b, hd_amd_real_bits(0.15915494309189532));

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
    if (I->op != AMD_V_MOV_B32 || !hd_amd_is_gfx9(l->f) || !hd_amd_indexing_mode(I))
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
