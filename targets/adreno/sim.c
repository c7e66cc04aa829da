/* The simulator's model: the launch, flow, operations between lanes, and the way to the rest. */
#include "sim.h"

/* Whether predication lets a lane work. No instruction can name this predicate. */
static const hd_ref enabled = {.kind = HD_REG, .file = HD_FILE_PRED, .value = 4, .size = 1};

/* How a0.x counts half registers is not known. */
static bool indexes_halves(const hd_instr *I)
{
    for (unsigned i = 0; i < I->num_dsts + I->num_srcs; i++) {
        hd_ref r = *hd_ir3_operand(I, i);
        if (r.kind == HD_REG && r.swizzle & IR3_RELATIVE && hd_ir3_is_half(r))
            return true;
    }
    return false;
}

/* ---- Between lanes ---- */

static hd_ref lane_id(hd_lifter *l)
{
    return hd_read_sysval(&l->b, HD_LANE_ID);
}

static hd_ref rotate(hd_lifter *l, hd_ref value, hd_ref distance)
{
    return hd_i32(l, SHUFFLE, value, hd_i32(l, ADD, lane_id(l), distance));
}

static void require_uniform(hd_wave *w, const hd_instr *I, uint32_t *const *result,
                            const uint32_t *const *words)
{
    if (!hd_lanes_agree(w, words[0]))
        hd_wave_fault(w, "the distance of a shfl must be the same in all lanes");
}

static void lift_shfl(hd_lifter *l)
{
    unsigned pattern = hd_get_bits(l->I->mode, IR3_PATTERN);
    hd_ref value = hd_ir3_read(l, l->I->src[0]), distance = hd_ir3_read(l, l->I->src[1]);
    hd_lift_call(l, require_uniform, 0, &distance, 1);
    bool reads_above = pattern == IR3_SHFL_DOWN || pattern == IR3_SHFL_RDOWN;
    unsigned op = pattern == IR3_SHFL_XOR ? HD_OP_XOR : reads_above ? HD_OP_ADD : HD_OP_SUB;
    hd_ref from = hd_op(&l->b, op, HD_I32, lane_id(l), distance);
    hd_ir3_write(l, l->I->dst[0], hd_i32(l, SHUFFLE, value, from));
}

static uint64_t cluster_of(unsigned lane, unsigned size)
{
    return hd_low_mask(size) << (lane & -size);
}

/* The upper half of each cluster gets the value of the last active lane of the lower half. */
static void broadcast(hd_wave *w, const hd_instr *I, uint32_t *const *result,
                      const uint32_t *const *words)
{
    unsigned half = 1 << hd_get_bits(I->mode, IR3_BROADCAST_CLUSTER);
    hd_foreach_lane(w->active, lane) {
        uint64_t givers = lane & half ? w->active & cluster_of(lane - half, half) : 0;
        result[0][lane] = givers ? words[0][63 - __builtin_clzll(givers)] : words[1][lane];
    }
}

/* The lanes of the first cluster of eight that has any, but for its last. */
static void find_not_last(hd_wave *w, const hd_instr *I, uint32_t *const *result,
                          const uint32_t *const *words)
{
    hd_foreach_lane(w->active, lane) {
        uint64_t first = w->active & cluster_of(__builtin_ctzll(w->active), 8);
        result[0][lane] = first >> lane & 1 && first >> lane != 1;
    }
}

static hd_ref ballot(hd_lifter *l, hd_ref condition)
{
    return hd_op(&l->b, HD_OP_BALLOT, HD_I64, condition);
}

static void write_mask(hd_lifter *l, hd_ref mask)
{
    hd_ref dst = l->I->dst[0], words[4] = {hd_imm(0), hd_imm(0), hd_imm(0), hd_imm(0)};
    hd_split(&l->b, mask, words);
    hd_lift_write(l, dst, hd_collect(&l->b, HD_FILE_LANE, words, dst.size));
}

/* ---- Flow ---- */

static hd_ref branch_condition(hd_lifter *l)
{
    hd_builder *b = &l->b;
    unsigned op = l->I->op;
    switch (op) {
    case IR3_JUMP: return hd_bool(true);
    case IR3_SHPS: return hd_bool(false); /* every wave runs the preamble, to the same end */
    case IR3_GETONE: return hd_cmp(b, HD_NE, HD_I32, lane_id(l), hd_i32(l, READ_FIRST, lane_id(l)));
    case IR3_GETLAST: return hd_lift_is_set(l, hd_lift_call(l, find_not_last, 1, HD_NO_REFS));
    case IR3_BRAO:
    case IR3_BRAA:
        return hd_op(b, op == IR3_BRAO ? HD_OP_OR : HD_OP_AND, HD_BOOL, hd_lift_src(l, 0, HD_BOOL),
                     hd_lift_src(l, 1, HD_BOOL));
    case IR3_BANY:
    case IR3_BALL: {
        hd_ref all = op == IR3_BALL ? ballot(l, hd_bool(true)) : hd_imm64(b, 0);
        return hd_cmp(b, op == IR3_BALL ? HD_EQ : HD_NE, HD_I64,
                      ballot(l, hd_lift_src(l, 0, HD_BOOL)), all);
    }
    default: return hd_lift_src(l, 0, HD_BOOL);
    }
}

static bool lift_predication(hd_lifter *l)
{
    const hd_instr *I = l->I;
    hd_ref value = hd_bool(true);
    if (I->op != IR3_PREDE)
        value = hd_lift_read(l, I->op == IR3_PREDF ? hd_inv(I->src[0]) : I->src[0], HD_BOOL);
    hd_lift_write(l, enabled, value);
    return true;
}

static void require_flags(hd_wave *w, const hd_instr *I, uint32_t *const *result,
                          const uint32_t *const *words)
{
    if (~I->control & (IR3_SS | IR3_SY))
        hd_wave_fault(w, "shpe and lock must carry (sy)(ss)");
}

static bool lift_own(hd_lifter *l)
{
    const hd_instr *I = l->I;
    switch (I->op) {
    case IR3_END: hd_lift_exit(l, hd_bool(true)); return true;
    case IR3_SHPE:
    case IR3_LOCK: hd_lift_call(l, require_flags, 0, HD_NO_REFS); return true;
    case IR3_MOVMSK: write_mask(l, ballot(l, hd_bool(true))); return true;
    case IR3_BALLOT: write_mask(l, ballot(l, hd_lift_src(l, 0, HD_BOOL))); return true;
    case IR3_READ_LANE:
    case IR3_SHUFFLE:
        hd_lift_dst(l, 0, rotate(l, hd_lift_src(l, 0, HD_I32), hd_lift_src(l, 1, HD_I32)));
        return true;
    case IR3_SHFL: lift_shfl(l); return true;
    case IR3_BRCST:
        hd_lift_dst(l, 0,
                    hd_lift_call(l, broadcast, 1,
                                 HD_REFS(hd_ir3_read(l, I->src[0]), hd_ir3_read(l, I->dst[0]))));
        return true;
    case IR3_STC:
    case IR3_STSC: return hd_ir3_lift_constant_store(l);
    case IR3_BAR: hd_emit(&l->b, HD_OP_BARRIER, 0, 0); return true;
    case IR3_FENCE: hd_emit(&l->b, HD_OP_FENCE, 0, 0)->order = HD_ACQ_REL; return true;
    default: return hd_ir3_row(I->op)->meaning == IR3_OWN; /* the rest change nothing here */
    }
}

static bool lift(hd_lifter *l)
{
    const hd_instr *I = l->I;
    const hd_ir3_op *row = hd_ir3_row(I->op);
    if (hd_ir3_predicates(I))
        return lift_predication(l);
    if (((const launch_state *)l->sim->state)->predicates)
        hd_lift_guard(l, hd_lift_read(l, enabled, HD_BOOL));
    if (indexes_halves(I))
        return false;
    if (hd_is(l->f, I, HD_IS_BRANCH)) {
        hd_lift_branch(l, branch_condition(l));
        return true;
    }
    if (row->category >= IR3_MOVES && row->category <= IR3_SFU && I->op != IR3_MOVMSK)
        return hd_ir3_lift_alu(l);
    if (row->format->space)
        return hd_ir3_lift_access(l);
    return lift_own(l);
}

static void parks(hd_wave *w, const hd_instr *from, const hd_instr *at)
{
    if (!(at->control & IR3_JP))
        hd_wave_fault(w, "lanes are parked at offset 0x%x, which has no (jp)", at->position);
}

/* ---- The launch ---- */

/* The hardware gives a wave only the registers that the description asks for, in fours. */
static void check_registers(const hd_func *f, const hd_instr *I)
{
    uint64_t granted = hd_align_up(f->kernel.registers[HD_FILE_LANE], 4);
    for (unsigned i = 0; i < I->num_dsts + I->num_srcs && granted; i++) {
        hd_ref r = *hd_ir3_operand(I, i);
        if (r.kind == HD_REG && r.file == HD_FILE_LANE && !(r.swizzle & IR3_RELATIVE) &&
            r.value + r.size > granted)
            hd_fail_at(f, I, "the kernel uses more than the %u registers that it asks for",
                       f->kernel.registers[HD_FILE_LANE]);
    }
}

static void prepare(hd_sim *sim)
{
    const hd_func *f = sim->f;
    launch_state *state = sim->state = hd_new(&sim->arena, launch_state, 1);
    hd_foreach_instr(f, I) {
        if (f->stage == HD_FINAL)
            check_registers(f, I);
        state->predicates |= hd_ir3_predicates(I);
        state->synchronises |= hd_ir3_synchronises(I);
        sim->params_change |= I->op == IR3_STC || I->op == IR3_STSC;
    }
    if ((uint64_t)hd_ir3_first_literal(f) + f->kernel.constants.count > IR3_SLOTS)
        hd_fail_at(f, NULL, "the parameters and constants do not fit the constant file");
    hd_sim_constant_file(sim, IR3_SLOTS, hd_ir3_first_literal(f));
    sim->lane_files |= 1 << HD_FILE_STATE;
}

static void start(hd_lifter *l)
{
    uint64_t abi = l->f->kernel.abi;
    for (unsigned axis = 0; axis < 3; axis++) {
        hd_lift_write(l, hd_ir3_register(hd_get_bits(abi, IR3_LOCAL_ID) + axis, false, 1),
                      hd_read_sysval(&l->b, HD_LOCAL_ID_X + axis));
        hd_lift_write(l, hd_ir3_register(hd_get_bits(abi, IR3_GROUP_ID) + axis, false, 1),
                      hd_read_sysval(&l->b, HD_GROUP_ID_X + axis));
    }
    hd_lift_write(l, enabled, hd_bool(true));
}

const hd_sim_model hd_ir3_sim = {
    .flow = HD_FLOW_LOWEST_FIRST,
    .rounds_products = true,
    .lift = lift,
    .prepare = prepare,
    .start = start,
    .read = hd_ir3_read_slot,
    .time = hd_ir3_time,
    .too_soon = hd_ir3_too_soon,
    .horizon = 8,
    .counter_names = {"(sy)", "(ss)", "(ss)"},
    .parks = parks,
};
