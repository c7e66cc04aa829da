/* NVIDIA for the simulator: constant banks, memory, the warp and convergence barriers.
 *
 * In final code, lanes that part run in a random order and meet only at BSYNC. Before that stage
 * the barriers do nothing, and lanes meet as they do in generic code. */
#include "sim.h"

/* ---- Constant banks ---- */

/* Bank 0 as the driver fills it: facts of the launch, and then the parameters. */
static void prepare(hd_sim *sim)
{
    uint32_t base = hd_nv_param_base(sim->f->target), stack_top = hd_nv_frame_size(sim->f);
    uint8_t *bank = hd_alloc(&sim->arena, base + sim->param_bytes);
    if (sim->param_bytes)
        memcpy(bank + base, sim->params, sim->param_bytes);
    sim->params = bank;
    sim->param_bytes += base;

    for (unsigned i = 0; i < 3; i++) {
        uint32_t size = hd_sim_value(sim, HD_GROUP_SIZE_X + i);
        uint32_t count = hd_sim_value(sim, HD_NUM_GROUPS_X + i);
        memcpy(bank + NV_GROUP_SIZE + sizeof size * i, &size, sizeof size);
        memcpy(bank + NV_NUM_GROUPS + sizeof count * i, &count, sizeof count);
    }
    uint64_t windows[] = {hd_sim_value(sim, HD_LOCAL_WINDOW), hd_sim_value(sim, HD_PRIVATE_WINDOW)};
    memcpy(bank + NV_SHARED_WINDOW, windows, sizeof windows);
    memcpy(bank + NV_STACK_TOP, &stack_top, sizeof stack_top);
}

/* Final code sets up the frame for itself. */
static void start(hd_lifter *l)
{
    if (l->f->stage != HD_FINAL)
        hd_lift_write(l, hd_nv_frame(), hd_imm(0));
}

static hd_ref read_operand(hd_lifter *l, hd_ref r, hd_type type)
{
    if (r.kind != HD_SLOT)
        return r;
    unsigned bank = hd_nv_bank_of(r), word = hd_nv_offset_of(r) / 4;
    if (bank != NV_ADDRESS_BANK || word >= 2 * HD_NUM_SEGMENTS)
        return hd_load(&l->b, HD_PARAM, hd_imm(r.value), 4 * r.size, 4)->dst[0];
    hd_ref address = hd_read_sysval(&l->b, HD_CONST_BASE + word / 2);
    return r.size == 2 ? address : hd_word(&l->b, address, word % 2);
}

/* ---- Memory ---- */

/* Takes away the shared memory that lies ahead of the kernel's. */
static hd_ref lift_address(hd_lifter *l, hd_space space, int32_t *offset)
{
    hd_builder *b = &l->b;
    int32_t reserved = (int32_t)hd_nv_shared_base(l->f->target);
    hd_ref address = hd_lift_src(l, 0, hd_address_size(space) == 2 ? HD_I64 : HD_I32);
    *offset = l->I->offset - (space == HD_LOCAL ? reserved : 0) +
              (space == HD_PARAM ? (int32_t)l->I->src[1].value : 0);
    if (space == HD_PRIVATE)
        return hd_i32(l, ADD, address, hd_lift_src(l, 1, HD_I32));
    if (space != HD_FLAT || !reserved)
        return address;

    address = hd_i64(l, ADD, address, hd_imm64(b, *offset));
    *offset = 0;
    hd_ref is_shared = hd_cmp(b, HD_EQ, HD_I32, hd_word(b, address, 1),
                              hd_imm(hd_sim_value(l->sim, HD_LOCAL_WINDOW) >> 32));
    return hd_i64(l, SUB, address,
                  hd_pair(b, hd_select(b, is_shared, hd_imm(reserved), hd_imm(0)), hd_imm(0)));
}

static hd_instr *lift_plain_access(hd_lifter *l, const hd_nv_row *row, hd_ref address)
{
    const hd_instr *I = l->I;
    static const uint8_t bytes_of[8] = {[NV_U8] = 1,  [NV_S8] = 1,  [NV_U16] = 2,  [NV_S16] = 2,
                                        [NV_B32] = 4, [NV_B64] = 8, [NV_B128] = 16};
    unsigned size = hd_nv_field(I, NV_SIZE, 3), bytes = bytes_of[size];
    if (!I->num_dsts) {
        hd_ref data = hd_lift_src(l, strlen(row->srcs) - 1, bytes == 8 ? HD_I64 : HD_UNTYPED);
        if (bytes == 16 && data.size == 1) /* RZ */
            data = hd_collect(&l->b, HD_FILE_LANE, HD_REFS(data, data, data, data));
        return hd_store(&l->b, row->space, address, data, bytes, bytes);
    }
    hd_instr *load = hd_load(&l->b, row->space, address, bytes, bytes);
    load->flags |= size == NV_S8 || size == NV_S16 ? HD_SIGNED : 0;
    if (I->op == NV_LDG && hd_nv_field(I, NV_ORDER, 4) == hd_nv_orderings_of(l->f)->read_only)
        load->flags |= HD_INVARIANT;
    return load;
}

static hd_instr *lift_update(hd_lifter *l, const hd_nv_row *row, hd_ref address)
{
    const hd_instr *I = l->I;
    if (row->srcs[1] == 'W')
        return hd_lift_cmpxchg(l, row->space, address, hd_lift_src(l, 1, HD_UNTYPED),
                               HD_EXPECTED_FIRST);

    hd_type type = row->type;
    if (!type)
        type = hd_nv_operand_size(row, I, row->srcs[1]) == 2 ? HD_I64 : HD_I32;
    hd_atomic atomic = hd_nv_updates[hd_nv_field(I, NV_UPDATE, 4)];
    unsigned size = hd_nv_field(I, NV_SIZE, 3);
    bool is_unsigned = size == NV_ATOM_U32 || size == NV_ATOM_U64;
    if (is_unsigned && (atomic == HD_ATOMIC_MIN || atomic == HD_ATOMIC_MAX))
        atomic = atomic == HD_ATOMIC_MIN ? HD_ATOMIC_UMIN : HD_ATOMIC_UMAX;
    l->flushes = type == HD_F32;
    return hd_lift_atomic(l, row->space, address, atomic, type, hd_lift_src(l, 1, type));
}

static void lift_access(hd_lifter *l, const hd_nv_row *row)
{
    int32_t offset;
    hd_ref address = lift_address(l, row->space, &offset);
    bool updates = hd_is(l->f, l->I, HD_IS_READS) && hd_is(l->f, l->I, HD_IS_WRITES);
    hd_instr *access = (updates ? lift_update : lift_plain_access)(l, row, address);
    access->offset = offset;
    if (l->I->num_dsts)
        hd_lift_dst(l, 0, access->dst[0]);
}

/* ---- Convergence barriers ---- */

typedef struct barriers {
    uint32_t enrolled[NV_NUM_BARRIERS], waiting[NV_NUM_BARRIERS];
} barriers;

/* Gives the barrier's lanes as they were before. */
static void run_barrier(hd_wave *w, const hd_instr *I, uint32_t *const *result,
                        const uint32_t *const *words)
{
    barriers *all = w->state;
    unsigned number = (I->op == NV_BSSY || I->op == NV_BMOV_TO ? I->dst : I->src)->value;
    uint32_t *enrolled = &all->enrolled[number], *waiting = &all->waiting[number];
    for (unsigned lane = 0; lane < w->size; lane++)
        result[0][lane] = *enrolled;
    if (!w->active)
        return;

    if (I->op == NV_BSSY) {
        if (*enrolled & w->live & ~w->active)
            hd_wave_fault(w, "other lanes are still using barrier B%u", number);
        *enrolled = w->active;
    } else if (I->op == NV_BREAK) {
        *enrolled &= ~w->active;
    } else if (I->op == NV_BMOV_TO) {
        *enrolled = words[0][__builtin_ctzll(w->active)];
    } else if (I->op == NV_BMOV_CLEAR) {
        *enrolled = 0;
    } else if (I->op == NV_BSYNC) {
        *waiting |= w->active;
        bool some_are_missing = *enrolled & w->live & ~*waiting;
        if (some_are_missing || w->active & ~*enrolled)
            return;
        *waiting &= ~*enrolled;
        *enrolled = 0;
    }
}

static void lift_barrier(hd_lifter *l)
{
    const hd_instr *I = l->I;
    if (l->f->stage != HD_FINAL) {
        if (I->num_dsts)
            hd_lift_dst(l, 0, hd_imm(0));
        return;
    }
    hd_ref source = I->op == NV_BMOV_TO ? hd_lift_src(l, 0, HD_I32) : hd_imm(0);
    hd_ref lanes = hd_lift_call(l, run_barrier, 1, &source, 1);
    if (I->op == NV_BMOV_FROM || I->op == NV_BMOV_CLEAR)
        hd_lift_dst(l, 0, lanes);
    if (I->op == NV_BSYNC)
        hd_lift_gather(l, lanes);
}

/* ---- Instructions ---- */

static hd_ref lift_special(hd_lifter *l, unsigned number)
{
    switch (number) {
    case NV_SR_LANEID: return hd_read_sysval(&l->b, HD_LANE_ID);
    case NV_SR_TID ... NV_SR_TID + 2:
        return hd_read_sysval(&l->b, HD_LOCAL_ID_X + number - NV_SR_TID);
    case NV_SR_CTAID ... NV_SR_CTAID + 2:
        return hd_read_sysval(&l->b, HD_GROUP_ID_X + number - NV_SR_CTAID);
    default: return hd_imm(hd_sim_value(l->sim, HD_LOCAL_WINDOW) >> 32); /* NV_SR_SWINHI */
    }
}

static hd_ref lift_shuffle(hd_lifter *l)
{
    hd_ref lane = hd_lift_src(l, 1, HD_I32);
    if (l->I->mode == NV_BUTTERFLY)
        lane = hd_i32(l, XOR, lane, hd_read_sysval(&l->b, HD_LANE_ID));
    return hd_i32(l, SHUFFLE, hd_lift_src(l, 0, HD_I32), lane);
}

static bool lift(hd_lifter *l)
{
    const hd_instr *I = l->I;
    const hd_nv_row *row = hd_nv_row_of(l->f, I->op);
    switch (I->op) {
    case NV_S2R: hd_lift_dst(l, 0, lift_special(l, hd_nv_immediate(l->f, I))); break;
    case NV_ULDC:
        hd_lift_dst(l, 0, read_operand(l, hd_slot(I->src[0].value, I->dst[0].size), HD_UNTYPED));
        break;
    case NV_VOTE: hd_lift_dst(l, 0, hd_i32(l, BALLOT, hd_lift_src(l, 0, HD_BOOL))); break;
    case NV_SHFL:
    case NV_SHFL_IMM: hd_lift_dst(l, 0, lift_shuffle(l)); break;
    case NV_LDC ... NV_ATOMG_F64: lift_access(l, row); break;
    case NV_BAR: hd_emit(&l->b, HD_OP_BARRIER, 0, 0); break;
    case NV_TRAP: hd_emit(&l->b, HD_OP_TRAP, 0, 0); break;
    case NV_BRA: hd_lift_branch(l, hd_bool(true)); break;
    case NV_EXIT: hd_lift_exit(l, hd_bool(true)); break;
    case NV_BSSY ... NV_BMOV_TO: lift_barrier(l); break;
    case NV_WARPSYNC:
        if (l->f->stage == HD_FINAL)
            hd_lift_gather(l, hd_imm(UINT32_MAX));
        break;
    case NV_MEMBAR ... NV_CCTL:
    case NV_YIELD:
    case NV_NOP: break;
    default: return hd_nv_lift_arithmetic(l);
    }
    return true;
}

const hd_sim_model hd_nv_sim = {
    .flow = HD_FLOW_FREE,
    .wave_state_bytes = sizeof(barriers),
    .lift = lift,
    .prepare = prepare,
    .start = start,
    .read = read_operand,
    .time = hd_nv_time,
    .too_soon = hd_nv_too_soon,
    .horizon = NV_MAX_STALL + 1,
    .times_overwrites = true,
    .counter_names = {"scoreboard 0", "scoreboard 1", "scoreboard 2", "scoreboard 3",
                      "scoreboard 4", "scoreboard 5", "a scoreboard, and names none"},
    .run_on_device = hd_nv_run_on_device,
};
