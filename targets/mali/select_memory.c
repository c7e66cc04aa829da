/* Selection of memory accesses. All memory is one 64-bit space: local and private addresses count
 * from a pointer in the FAU, and so do parameters that cannot be read from the FAU directly. */
#include "select.h"

static hd_ref window_of(hd_func *f, hd_space space)
{
    if (space != HD_PARAM)
        return hd_slot(space == HD_LOCAL ? MALI_LOCAL_POINTER : MALI_PRIVATE_POINTER, 2);
    f->kernel.abi |= MALI_ABI_PARAMS_POINTER;
    return hd_slot(MALI_PARAMS_POINTER, 2);
}

static hd_address match_address(mali_selector *sel, const hd_instr *I, mali_offset kind)
{
    /* Whether an atomic's offset has a sign is not known. */
    int32_t max = kind == MALI_ATOMIC_OFFSET ? INT8_MAX : hd_mali_offsets[kind].max;
    hd_address address = hd_match_address(&sel->base.b, I, hd_mali_offsets[kind].min, max);

    if (hd_address_size(I->space) == 2)
        return address;

    /* The base may lie before the window when the offset leads back into it, so it is signed. */
    hd_ref window = window_of(sel->f, I->space);
    address.base = hd_is_imm(address.base, 0)
                       ? window
                       : hd_mali_add_index(sel, hd_none(), window, address.base, 0, true);
    return address;
}

/* `data` may be HD_NONE. */
static void emit_message(mali_selector *sel, const hd_instr *I, unsigned op, uint64_t mode,
                         hd_ref dst, hd_ref data)
{
    hd_address address = match_address(sel, I, mali_row_of(op)->format->offset);
    bool no_data = data.kind == HD_NONE;
    hd_ref srcs[] = {data, address.base};
    hd_instr *message = hd_mali_build(sel, op, mode, dst, srcs + no_data, 2 - no_data);

    message->offset = address.offset;
    hd_copy_access(message, I);
    if (hd_is_update(I))
        message->order = HD_MAX(message->order, HD_RELAXED);
}

/* The load or store of this size, given that of a byte, which comes first in the table. */
static unsigned sized(unsigned op, unsigned bytes)
{
    while (mali_access_bytes(mali_row_of(op)) != bytes)
        op++;
    return op;
}

static bool select_narrow_param(mali_selector *sel, const hd_instr *I)
{
    uint32_t offset;
    bool is_signed = I->flags & HD_SIGNED;

    if (!hd_match_param(I, &offset) || I->bytes >= 4 || offset % I->bytes ||
        offset / 4 >= MALI_PARAMS_POINTER)
        return false;
    hd_ref word = hd_slot(offset / 4, 1);
    if (I->bytes == 1)
        emit_to(sel, I->dst[0], is_signed ? MALI_S8_TO_S32 : MALI_U8_TO_U32, 0,
                mali_swizzled(word, SWZ_b0 + offset % 4));
    else
        emit_to(sel, I->dst[0], is_signed ? MALI_S16_TO_S32 : MALI_U16_TO_U32, 0,
                mali_swizzled(word, offset % 4 ? SWZ_h11 : SWZ_h00));
    return true;
}

static void select_load(mali_selector *sel, const hd_instr *I)
{
    uint64_t mode = I->bytes < 4 && I->flags & HD_SIGNED ? 0 : MALI_ZERO_EXTEND;

    if (select_narrow_param(sel, I))
        return;
    if (I->bytes < 4) /* extended to a word */
        mode |= (uint64_t)(mali_load_lanes(I->bytes) - 2) << MALI_LOAD_LANE_AT;
    emit_message(sel, I, sized(MALI_LOAD_I8, I->bytes), mode, I->dst[0], hd_none());
}

static hd_ref atomic_operand(mali_selector *sel, const hd_instr *I)
{
    hd_ref x = I->src[1];

    if (I->op == HD_OP_CMPXCHG)
        return hd_collect(&sel->base.b, HD_FILE_LANE, HD_REFS(I->src[2], x));
    if (I->atomic != HD_ATOMIC_SUB)
        return x;
    return emit(sel, I->type == HD_I64 ? MALI_ISUB_U64 : MALI_ISUB_U32, 0, hd_imm(0), x);
}

static void select_atomic(mali_selector *sel, const hd_instr *I)
{
    static const uint8_t operations[] = {
        [HD_ATOMIC_XCHG] = MALI_AXCHG, [HD_ATOMIC_ADD] = MALI_AADD,  [HD_ATOMIC_SUB] = MALI_AADD,
        [HD_ATOMIC_AND] = MALI_AAND,   [HD_ATOMIC_OR] = MALI_AOR,    [HD_ATOMIC_XOR] = MALI_AXOR,
        [HD_ATOMIC_MIN] = MALI_ASMIN,  [HD_ATOMIC_MAX] = MALI_ASMAX, [HD_ATOMIC_UMIN] = MALI_AUMIN,
        [HD_ATOMIC_UMAX] = MALI_AUMAX,
    };
    bool wide = I->type == HD_I64, compares = I->op == HD_OP_CMPXCHG;
    unsigned operation = compares ? MALI_AXCHG : operations[I->atomic];
    uint64_t mode = (uint64_t)operation << MALI_ATOMIC_AT | (compares ? MALI_COMPARE_FIRST : 0);

    if (!compares && I->atomic == HD_ATOMIC_ADD && hd_is_imm(I->src[1], 1))
        emit_message(sel, I, MALI_ATOM1_RETURN_I32, 0, I->dst[0], hd_none());
    else if (operation != MALI_AXCHG && hd_is_unread(&sel->base, I->dst[0]))
        emit_message(sel, I, wide ? MALI_ATOM_I64 : MALI_ATOM_I32, mode, hd_none(),
                     atomic_operand(sel, I));
    else
        emit_message(sel, I, wide ? MALI_ATOM_RETURN_I64 : MALI_ATOM_RETURN_I32, mode, I->dst[0],
                     atomic_operand(sel, I));
}

void hd_mali_select_memory(mali_selector *sel, const hd_instr *I)
{
    hd_builder *b = &sel->base.b;

    switch (I->op) {
    case HD_OP_LOAD: select_load(sel, I); break;
    case HD_OP_STORE:
        emit_message(sel, I, sized(MALI_STORE_I8, I->bytes),
                     I->space == HD_PRIVATE ? MALI_FORCE : 0, hd_none(), I->src[1]);
        break;
    case HD_OP_FENCE:
        /* It only gives the hazard rules a place to wait, and is then merged away. */
        hd_emit(b, MALI_NOP, 0, 0)->order = HD_SEQ_CST;
        break;
    case HD_OP_BARRIER: {
        hd_instr *barrier = hd_emit(b, MALI_BARRIER, 0, 0);
        barrier->mode = (uint64_t)MALI_BARRIER_SLOT << MALI_SLOT_AT;
        break;
    }
    case HD_OP_TRAP: {
        /* There is no such instruction, but a store to address 0 faults. */
        hd_instr *store =
            hd_mali_build(sel, MALI_STORE_I32, 0, hd_none(), HD_REFS(hd_imm(0), hd_imm(0)));
        store->flags |= HD_VOLATILE;
        break;
    }
    default: select_atomic(sel, I); break;
    }
}
