/* The simulator's model: operands, the constant file, memory, flow and operations between lanes. */
#include "sim.h"

/* Whether predication lets a lane work. No instruction can name this predicate. */
static const hd_ref enabled = {.kind = HD_REG, .file = HD_FILE_PRED, .value = 4, .size = 1};

/* ---- Operands ---- */

hd_ref hd_ir3_nth(hd_ref r, unsigned n)
{
    if (n == 0) {
        r.size = 1;
        return r;
    }
    if (r.kind == HD_REG && !(r.swizzle & IR3_RELATIVE)) {
        hd_ref reg = hd_ir3_register(hd_ir3_number(r) + n, hd_ir3_is_half(r), 1);
        r.swizzle = reg.swizzle;
        return hd_apply_mods(hd_plain(reg), r);
    }
    r.value += r.kind == HD_SLOT || r.kind == HD_REG ? n : 0;
    return r;
}

static hd_ref load_constant(hd_lifter *l, hd_ref address, unsigned words)
{
    return hd_load(&l->b, HD_PARAM, address, 4 * words, 4)->dst[0];
}

static hd_ref read_slot(hd_lifter *l, hd_ref r, hd_type type)
{
    if (r.kind != HD_SLOT)
        return r;
    if (r.value >= IR3_GROUP_ID_SLOT && r.value < IR3_GROUP_ID_SLOT + 3)
        return hd_read_sysval(&l->b, HD_GROUP_ID_X + r.value - IR3_GROUP_ID_SLOT);
    return load_constant(l, hd_imm(4 * r.value), r.size);
}

static hd_ref relative_index(hd_lifter *l, hd_ref r)
{
    hd_ref a0 = hd_lift_read(l, hd_ir3_register(IR3_A0, false, 1), HD_I32);
    return hd_i32(l, ADD, a0, hd_imm(hd_sign_extend(r.value, 10)));
}

static void read_indexed(hd_wave *w, const hd_instr *I, uint32_t *const *result,
                         const uint32_t *const *words)
{
    hd_foreach_lane(w->active, lane)
        result[0][lane] = hd_wave_register(w, HD_FILE_LANE, words[0][lane])[lane];
}

static void write_indexed(hd_wave *w, const hd_instr *I, uint32_t *const *result,
                          const uint32_t *const *words)
{
    hd_foreach_lane(w->active, lane)
        hd_wave_register(w, HD_FILE_LANE, words[0][lane])[lane] = words[1][lane];
}

hd_ref hd_ir3_read(hd_lifter *l, hd_ref r)
{
    hd_ref x;
    if (!(r.swizzle & IR3_RELATIVE))
        x = hd_lift_read(l, hd_plain(r), HD_I32);
    else if (r.kind == HD_SLOT)
        x = load_constant(l, hd_i32(l, SHL, relative_index(l, r), hd_imm(2)), 1);
    else
        x = hd_lift_call(l, read_indexed, 1, HD_REFS(relative_index(l, r)));
    if (!hd_ir3_is_half(r))
        return x;
    return hd_i32(l, UBFE, x, hd_imm(r.swizzle & IR3_HIGH ? 16 : 0), hd_imm(16));
}

void hd_ir3_write(hd_lifter *l, hd_ref r, hd_ref value)
{
    if (r.swizzle & IR3_RELATIVE) {
        hd_lift_call(l, write_indexed, 0, HD_REFS(relative_index(l, r), value));
        return;
    }
    if (hd_ir3_is_half(r) && r.kind == HD_REG && r.file <= HD_FILE_UNIFORM) {
        /* Writes wait for the end of the instruction, which may have written the other half. */
        launch_state *state = l->sim->state;
        bool follows = state->half_writer == l->I && hd_same(state->half_register, hd_plain(r));
        hd_ref old = follows ? state->half_value : hd_lift_read(l, hd_plain(r), HD_I32);
        value = hd_lift_insert(l, old, value, r.swizzle & IR3_HIGH ? 16 : 0, 16);
        state->half_writer = l->I;
        state->half_register = hd_plain(r);
        state->half_value = value;
    }
    hd_lift_write(l, hd_plain(r), value);
}

static bool indexes_halves(const hd_instr *I)
{
    for (unsigned i = 0; i < I->num_dsts + I->num_srcs; i++) {
        hd_ref r = *hd_ir3_operand(I, i);
        if (r.kind == HD_REG && r.swizzle & IR3_RELATIVE && hd_ir3_is_half(r))
            return true;
    }
    return false;
}

/* ---- Memory ---- */

static unsigned element_bytes(const hd_instr *I)
{
    hd_ir3_type type = hd_get_bits(I->mode, IR3_TYPE);
    return type >= IR3_U8 ? 1 : hd_ir3_type_is_half(type) ? 2 : 4;
}

/* Operand 1 of every memory format is the address. The a630's index counts elements. */
static hd_ref lift_address(hd_lifter *l, int32_t *offset)
{
    const hd_instr *I = l->I;
    const hd_ir3_format *format = hd_ir3_row(I->op)->format;
    hd_ref base = hd_lift_read(l, *hd_ir3_operand(I, 1), HD_UNTYPED);
    *offset = I->offset;
    if (!format->chip)
        return base;
    unsigned scale = 1;
    if (format->chip == IR3_A6XX) {
        *offset *= (int)element_bytes(I);
        scale = element_bytes(I) << hd_get_bits(I->mode, IR3_INDEX_SHIFT);
    }
    hd_ref index = hd_ir3_read(l, *hd_ir3_operand(I, 2));
    return hd_op(&l->b, HD_OP_UMAD_WIDE, HD_I64, index, hd_imm(scale), base);
}

static bool lift_transfer(hd_lifter *l)
{
    const hd_instr *I = l->I;
    hd_space space = hd_ir3_row(I->op)->format->space;
    unsigned bytes = element_bytes(I), count = hd_ir3_count(I);
    if (count < 1 || count > 4)
        return false;
    int32_t offset;
    hd_ref address = lift_address(l, &offset), data = *hd_ir3_operand(I, 0);
    /* Words move together; each half register moves alone. */
    unsigned step = bytes == 4 ? count : 1;
    for (unsigned i = 0; i < count; i += step) {
        hd_ref part = step == 1 ? hd_ir3_nth(data, i) : data;
        hd_instr *access;
        if (I->num_dsts) {
            access = hd_load(&l->b, space, address, step * bytes, bytes);
            hd_ir3_write(l, part, access->dst[0]);
        } else {
            hd_ref value = step == 1 ? hd_ir3_read(l, part) : hd_lift_read(l, part, HD_UNTYPED);
            access = hd_store(&l->b, space, address, value, step * bytes, bytes);
        }
        access->offset = offset + (int32_t)(i * bytes);
        access->order = I->order;
    }
    return true;
}

static bool lift_atomic(hd_lifter *l)
{
    static const uint8_t atomics[] = {
        [IR3_ATOMIC_ADD] = HD_ATOMIC_ADD,   [IR3_ATOMIC_SUB] = HD_ATOMIC_SUB,
        [IR3_ATOMIC_XCHG] = HD_ATOMIC_XCHG, [IR3_ATOMIC_MIN] = HD_ATOMIC_UMIN,
        [IR3_ATOMIC_MAX] = HD_ATOMIC_UMAX,  [IR3_ATOMIC_AND] = HD_ATOMIC_AND,
        [IR3_ATOMIC_OR] = HD_ATOMIC_OR,     [IR3_ATOMIC_XOR] = HD_ATOMIC_XOR,
    };
    const hd_instr *I = l->I;
    unsigned operation = hd_get_bits(I->mode, IR3_OPERATION), size = I->dst[0].size;
    hd_ir3_type type = hd_get_bits(I->mode, IR3_TYPE);
    if (operation == IR3_ATOMIC_INC || operation == IR3_ATOMIC_DEC ||
        (size == 1 && type != IR3_U32 && type != IR3_S32))
        return false;

    hd_ref address = hd_lift_src(l, 0, HD_UNTYPED), data = hd_lift_src(l, 1, HD_UNTYPED);
    hd_space space = hd_ir3_row(I->op)->format->space;
    hd_atomic atomic = atomics[operation];
    if (type == IR3_S32 && (operation == IR3_ATOMIC_MIN || operation == IR3_ATOMIC_MAX))
        atomic = operation == IR3_ATOMIC_MIN ? HD_ATOMIC_MIN : HD_ATOMIC_MAX;
    const hd_instr *update =
        operation == IR3_ATOMIC_CMPXCHG
            ? hd_lift_cmpxchg(l, space, address, data, HD_NEW_FIRST)
            : hd_lift_atomic(l, space, address, atomic, size == 2 ? HD_I64 : HD_I32, data);
    hd_lift_dst(l, 0, update->dst[0]);
    return true;
}

/* stsc copies push constants, which here are the parameters themselves. */
static bool lift_constant_store(hd_lifter *l)
{
    const hd_instr *I = l->I;
    if (element_bytes(I) != 4)
        return false;
    for (unsigned i = 0; i < hd_ir3_count(I); i++) {
        hd_ref value = I->op == IR3_STSC ? load_constant(l, hd_imm(4 * (I->src[0].value + i)), 1)
                                         : hd_ir3_read(l, hd_ir3_nth(I->src[0], i));
        hd_store(&l->b, HD_PARAM, hd_imm(4 * (I->offset + i)), value, 4, 4);
    }
    return true;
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
    unsigned op = pattern == IR3_SHFL_XOR ? HD_OP_XOR : pattern % 2 ? HD_OP_ADD : HD_OP_SUB;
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
    case IR3_STSC: return lift_constant_store(l);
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
        return row->meaning == HD_OP_ATOMIC ? lift_atomic(l) : lift_transfer(l);
    return lift_own(l);
}

static void parks(hd_wave *w, const hd_instr *from, const hd_instr *at)
{
    if (!(at->control & IR3_JP))
        hd_wave_fault(w, "lanes are parked at offset 0x%x, which has no (jp)", at->position);
}

/* ---- The launch ---- */

static void prepare(hd_sim *sim)
{
    const hd_func *f = sim->f;
    launch_state *state = sim->state = hd_new(&sim->arena, launch_state, 1);
    hd_foreach_instr(f, I) {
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
    .read = read_slot,
    .time = hd_ir3_time,
    .too_soon = hd_ir3_too_soon,
    .horizon = 8,
    .counter_names = {"(sy)", "(ss)", "(ss)"},
    .parks = parks,
};
