/* Valhall for the simulator: the launch, messages, control flow, and the checks of marks.
 * Lanes have their own program counters and the lowest runs, which stands in for the
 * hardware's unknown order. */
#include "sim.h"

/* ---- The launch ---- */

static void prepare(hd_sim *sim)
{
    const hd_kernel *kernel = &sim->f->kernel;
    bool has_pointer = kernel->abi & MALI_ABI_PARAMS_POINTER;
    uint64_t pointer =
        has_pointer ? hd_sim_map(sim, "the parameters", sim->params, sim->param_bytes) : 0;
    uint32_t *fau = hd_sim_constant_file(sim, MALI_FAU_WORDS, mali_first_constant(kernel));

    if (has_pointer)
        memcpy(fau + MALI_PARAMS_POINTER, &pointer, sizeof pointer);
}

static hd_ref preloaded(hd_lifter *l, unsigned reg)
{
    hd_builder *b = &l->b;

    if (reg == MALI_LOCAL_XY)
        return hd_lift_insert(l, hd_read_sysval(b, HD_LOCAL_ID_X), hd_read_sysval(b, HD_LOCAL_ID_Y),
                              16, 16);
    if (reg == MALI_LOCAL_Z)
        return hd_read_sysval(b, HD_LOCAL_ID_Z);
    if (reg < MALI_GLOBAL_X)
        return hd_read_sysval(b, HD_GROUP_ID_X + reg - MALI_GROUP_X);

    unsigned axis = reg - MALI_GLOBAL_X;
    hd_ref first = hd_i32(l, MUL, hd_read_sysval(b, HD_GROUP_ID_X + axis),
                          hd_read_sysval(b, HD_GROUP_SIZE_X + axis));
    return hd_i32(l, ADD, first, hd_read_sysval(b, HD_LOCAL_ID_X + axis));
}

static void start(hd_lifter *l)
{
    for (unsigned reg = MALI_LOCAL_XY; reg < MALI_PRELOADS_END; reg++) {
        if (l->f->kernel.abi >> (reg - MALI_LOCAL_XY) & 1)
            hd_lift_write(l, hd_reg(HD_FILE_LANE, reg, 1), preloaded(l, reg));
    }
}

/* ---- Operands ---- */

static bool is_known_slot(hd_ref r)
{
    unsigned pair = r.value & ~1U;
    return r.value < MALI_SPECIALS || r.value == MALI_LANE_ID || pair == MALI_LOCAL_POINTER ||
           pair == MALI_PRIVATE_POINTER;
}

static hd_ref read_slot(hd_lifter *l, hd_ref r, hd_type type)
{
    hd_builder *b = &l->b;

    if (r.kind != HD_SLOT)
        return r;
    if (!is_known_slot(r))
        return hd_undef(HD_FILE_LANE, r.size);
    if (r.value < MALI_SPECIALS)
        return hd_load(b, HD_PARAM, hd_imm(4 * r.value), 4 * r.size, 4)->dst[0];
    if (r.value == MALI_LANE_ID)
        return r.size == 1 ? hd_read_sysval(b, HD_LANE_ID)
                           : hd_pair(b, hd_read_sysval(b, HD_LANE_ID), hd_imm(0));

    hd_ref window = hd_read_sysval(b, r.value / 2 == MALI_LOCAL_POINTER / 2 ? HD_LOCAL_WINDOW
                                                                            : HD_PRIVATE_WINDOW);
    return r.size == 2 ? window : hd_word(b, window, r.value % 2);
}

/* Writes `width` bits of the result's register and keeps the others. */
static void write_part(hd_lifter *l, hd_ref part, unsigned at, unsigned width)
{
    hd_ref dst = hd_plain(l->I->dst[0]);
    hd_ref old = dst.kind == HD_REG ? hd_lift_read(l, dst, HD_I32) : hd_imm(0);
    hd_lift_write(l, dst, hd_lift_insert(l, old, part, at, width));
}

/* ---- Messages ---- */

static void check_private_piece(hd_wave *w, const hd_instr *I, uint32_t *const *result,
                                const uint32_t *const *words)
{
    uint32_t window = hd_sim_value(w->sim, HD_PRIVATE_WINDOW) >> 32;
    hd_foreach_lane(w->active, lane) {
        if (words[1][lane] == window &&
            (words[0][lane] + I->offset) % 16 + mali_access_bytes(mali_row_of(I->op)) > 16)
            hd_wave_fault(w, "a private access crosses a 16-byte boundary");
    }
}

/* A message's address is its last source. */
static hd_ref lift_address(hd_lifter *l)
{
    hd_ref address = hd_mali_lift_bits(l, l->I->num_srcs - 1);
    if (mali_access_bytes(mali_row_of(l->I->op)) > 4)
        hd_lift_call(l, check_private_piece, 0, &address, 1);
    return address;
}

static unsigned alignment(unsigned bytes)
{
    return HD_MIN(bytes & -bytes, 4);
}

static void lift_store(hd_lifter *l)
{
    unsigned bytes = mali_access_bytes(mali_row_of(l->I->op));
    hd_ref address = lift_address(l), data = hd_mali_lift_bits(l, 0);
    hd_instr *store = hd_store(&l->b, HD_FLAT, address, data, bytes, alignment(bytes));
    store->offset = l->I->offset;
    store->order = l->I->order;
}

static void lift_load(hd_lifter *l)
{
    unsigned bytes = mali_access_bytes(mali_row_of(l->I->op));
    unsigned lane = mali_field(l->I, MALI_LOAD_LANE_AT, 3);
    hd_instr *load = hd_load(&l->b, HD_FLAT, lift_address(l), bytes, alignment(bytes));
    hd_ref x = load->dst[0];
    bool is_signed = !(l->I->mode & MALI_ZERO_EXTEND);

    load->offset = l->I->offset;
    load->order = l->I->order;
    load->flags |= is_signed && bytes < 3 ? HD_SIGNED : 0;
    if (bytes < 3 && lane < 4 / bytes)
        write_part(l, x, 8 * bytes * lane, 8 * bytes);
    else if (bytes == 1 && lane < 6)
        write_part(l, x, 16 * (lane - 4), 16);
    else if (l->I->dst[0].size > x.size)
        hd_lift_dst(l, 0, hd_lift_extend(l, x, is_signed));
    else
        hd_lift_dst(l, 0, x);
}

static bool lift_atomic(hd_lifter *l)
{
    static const uint8_t with_one[16] = {HD_ATOMIC_ADD, HD_ATOMIC_SUB, HD_ATOMIC_UMAX,
                                         HD_ATOMIC_MAX, HD_ATOMIC_OR};
    static const uint8_t with_data[16] = {
        [MALI_AADD] = HD_ATOMIC_ADD,   [MALI_AUMIN] = HD_ATOMIC_UMIN, [MALI_AUMAX] = HD_ATOMIC_UMAX,
        [MALI_ASMIN] = HD_ATOMIC_MIN,  [MALI_ASMAX] = HD_ATOMIC_MAX,  [MALI_AXOR] = HD_ATOMIC_XOR,
        [MALI_AXCHG] = HD_ATOMIC_XCHG, [MALI_AAND] = HD_ATOMIC_AND,   [MALI_AOR] = HD_ATOMIC_OR,
    };
    const hd_instr *I = l->I;
    const mali_row *row = mali_row_of(I->op);
    unsigned operation = mali_field(I, MALI_ATOMIC_AT, 4);
    hd_type type = row->type == MALI_U64 ? HD_I64 : HD_I32;
    bool compares = I->mode & MALI_COMPARE_FIRST, is_one = row->meaning == DOES_ATOMIC1;

    if (compares && operation != MALI_AXCHG)
        return false;
    hd_ref address = lift_address(l);
    hd_ref data = is_one ? hd_imm_of(&l->b, type, 1) : hd_mali_lift_bits(l, 0);
    hd_atomic what = (is_one ? with_one : with_data)[operation];
    hd_instr *atomic = compares ? hd_lift_cmpxchg(l, HD_FLAT, address, data, HD_NEW_FIRST)
                                : hd_lift_atomic(l, HD_FLAT, address, what, type, data);
    atomic->offset = I->offset;
    if (I->num_dsts && I->dst[0].size)
        hd_lift_dst(l, 0, atomic->dst[0]);
    return true;
}

/* ---- Across lanes ---- */

static void permute(hd_wave *w, const hd_instr *I, uint32_t *const *result,
                    const uint32_t *const *words)
{
    static const uint32_t inactive[] = {
        0x00000000, 0xFFFFFFFF, 0x00000001, 0x00010001, 0x80000000, 0x7FFFFFFF,
        0x80008000, 0x7FFF7FFF, 0x80808080, 0x7F7F7F7F, 0x3F800000, 0x3C003C00,
        0xFF800000, 0x7F800000, 0xFC00FC00, 0x7C007C00,
    };
    unsigned within = (MALI_LANES >> mali_field(I, MALI_SUBGROUP_AT, 2)) - 1;
    bool relative = mali_field(I, MALI_LANE_OP_AT, 2) == MALI_LANE_XOR;

    if (!hd_lanes_agree(w, words[1]))
        hd_wave_fault(w, "the lane number differs between lanes");
    hd_foreach_lane(w->active, lane) {
        unsigned from = (lane & ~within) | (((relative ? lane : 0) ^ words[1][lane]) & within);
        result[0][lane] =
            w->active >> from & 1 ? words[0][from] : inactive[mali_field(I, MALI_INACTIVE_AT, 4)];
    }
}

static hd_ref is_nonzero(hd_lifter *l, hd_cond cond)
{
    return hd_cmp(&l->b, cond, HD_I32, hd_mali_lift_lane(l, 0, MALI_U32, 0), hd_imm(0));
}

static hd_ref lift_value(hd_lifter *l)
{
    const hd_instr *I = l->I;

    switch (mali_row_of(I->op)->meaning) {
    case DOES_WMASK: return I->mode ? hd_none() : hd_i32(l, BALLOT, is_nonzero(l, HD_NE));
    case DOES_CLPER:
        if (mali_field(I, MALI_LANE_OP_AT, 2) > MALI_LANE_XOR)
            return hd_none();
        return hd_lift_call(l, permute, 1,
                            HD_REFS(hd_mali_lift_bits(l, 0), hd_mali_lift_lane(l, 1, MALI_U8, 0)));
    default: return hd_mali_lift_arithmetic(l);
    }
}

/* ---- Instructions ---- */

static const char *broken_rule(const hd_sim *sim, const hd_instr *I)
{
    const hd_func *f = sim->f;
    uint64_t named = mali_read_by(I) | (I->num_dsts ? mali_registers_of(I->dst[0]) : 0);

    if (f->stage != HD_FINAL)
        return hd_mali_broken_rule(I);
    if (!(f->kernel.abi & MALI_ABI_ALL_REGISTERS) && named & MALI_OPTIONAL_REGISTERS)
        return "a kernel with 32 registers has only r0-r15 and r48-r63";
    if (mali_is_message(I) && (I->op == MALI_BARRIER) != (mali_wait_slot(I) == MALI_BARRIER_SLOT))
        return "slot 7 is for barriers, and the only one for them";
    if (I->op == MALI_BARRIER && I->control != MALI_WAIT_BARRIER && !sim->launch->ignores_hazards)
        return "a barrier must carry .wait";
    return hd_mali_broken_rule(I);
}

static void refuse(hd_wave *w, const hd_instr *I, uint32_t *const *result,
                   const uint32_t *const *words)
{
    hd_wave_fault(w, "%s", broken_rule(w->sim, I));
}

static bool lift_work(hd_lifter *l)
{
    const hd_instr *I = l->I;

    switch (mali_row_of(I->op)->meaning) {
    case DOES_NOP: return true;
    case DOES_BARRIER: hd_emit(&l->b, HD_OP_BARRIER, 0, 0); return true;
    case DOES_LOAD: lift_load(l); return true;
    case DOES_STORE: lift_store(l); return true;
    case DOES_ATOMIC:
    case DOES_ATOMIC1: return lift_atomic(l);
    case DOES_BRANCH:
        if (I->src[0].swizzle >= SWZ_and)
            return false;
        hd_lift_branch(l, mali_is_jump(I) ? hd_bool(true)
                                          : is_nonzero(l, I->mode & MALI_IF_ZERO ? HD_EQ : HD_NE));
        return I->control != MALI_END;
    default: break;
    }

    hd_ref value = lift_value(l);
    if (value.kind == HD_NONE)
        return false;
    if (I->dst[0].swizzle == SWZ_h1)
        write_part(l, hd_i32(l, LSHR, value, hd_imm(16)), 16, 16);
    else if (I->dst[0].swizzle)
        write_part(l, value, 0, 16);
    else
        hd_lift_dst(l, 0, value);
    return true;
}

static bool lift(hd_lifter *l)
{
    const hd_instr *I = l->I;

    if (broken_rule(l->sim, I)) {
        hd_lift_call(l, refuse, 0, HD_NO_REFS);
        return true;
    }
    hd_foreach_src(I, s) {
        if (I->src[s].kind == HD_SLOT && !is_known_slot(I->src[s]))
            return false;
        uint64_t dropped =
            mali_is_dropped(l, s) ? mali_registers_of(I->src[s]) & ~mali_overwritten_by(I) : 0;
        for (; dropped; dropped &= dropped - 1)
            hd_lift_write(l, hd_reg(HD_FILE_LANE, __builtin_ctzll(dropped), 1),
                          hd_undef(HD_FILE_LANE, 1));
    }
    if (!lift_work(l))
        return false;
    if (I->control == MALI_END)
        hd_lift_exit(l, hd_bool(true));
    return true;
}

/* Mesa leaves some jumps unmarked. */
static void check_reconverge(hd_wave *w, const hd_instr *from, const hd_instr *at)
{
    if (from->control != MALI_RECONVERGE && from->op != MALI_BARRIER && !hd_mali_stops(from))
        hd_wave_fault(w, "the active lanes change after an instruction without .reconverge");
}

const hd_sim_model hd_mali_sim = {
    .flow = HD_FLOW_LOWEST_FIRST,
    .lift = lift,
    .prepare = prepare,
    .start = start,
    .read = read_slot,
    .time = hd_mali_time,
    .counter_names = {"slot 0", "slot 1", "slot 2"},
    .parks = check_reconverge,
    .meets = check_reconverge,
};
