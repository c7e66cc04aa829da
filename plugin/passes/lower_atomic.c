/* Atomic operations from the few that the target has. */
#include "lower.h"

#include "heddle/select.h"

/* ---- A 64-bit cmpxchg from 32-bit atomics, under a lock that the whole module shares ---- */

static const char lock_name[] = "__heddle_lock";

static uint32_t lock_offset(hd_func *f)
{
    hd_module *m = hd_edit_module(f);
    hd_segment *data = &m->segments[HD_DATA_SEGMENT];
    hd_foreach(data->symbols, symbol) {
        if (strcmp(symbol->name, lock_name) == 0)
            return symbol->offset;
    }
    uint32_t offset = hd_align_up(data->bytes.count, 4);
    hd_append(&m->arena, &data->bytes, NULL, offset + 4 - data->bytes.count);
    hd_push(&m->arena, data->symbols, (hd_symbol){lock_name, offset, 4});
    data->align = HD_MAX(data->align, 4U);
    return offset;
}

typedef struct word {
    hd_space space;
    hd_ref address;
    int32_t offset;
} word;

static hd_ref update(hd_builder *b, word at, hd_atomic atomic, hd_ref operand, hd_order order)
{
    hd_ref old = hd_new_value(b->f, HD_FILE_LANE, 1);
    hd_instr *I = hd_build(b, HD_OP_ATOMIC, &old, 1, HD_REFS(at.address, operand));
    I->type = HD_I32;
    I->atomic = atomic;
    I->space = at.space;
    I->offset = at.offset;
    I->bytes = I->align = 4;
    I->order = order;
    return old;
}

/* Lanes of one wave compete for the lock, so the winner must give it back before the losers try
 * again, whichever lanes the hardware runs first. The loop therefore has no branch inside: every
 * lane does every step, and the losers change nothing because they xor with zero. */
static hd_ref swap_under_lock(hd_builder *b, const hd_instr *I)
{
    word lock = {HD_GLOBAL, hd_read_sysval(b, HD_DATA_BASE), (int32_t)lock_offset(b->f)};
    word halves[] = {{I->space, I->src[0], I->offset}, {I->space, I->src[0], I->offset + 4}};
    hd_ref change[2], old[2];
    hd_split(b, hd_op(b, HD_OP_XOR, HD_I64, I->src[1], I->src[2]), change);

    hd_construct loop = hd_begin_loop(b);
    hd_ref was_taken = update(b, lock, HD_ATOMIC_OR, hd_imm(1), HD_ACQ_REL);
    for (int i = 0; i < 2; i++)
        old[i] = update(b, halves[i], HD_ATOMIC_OR, hd_imm(0), HD_RELAXED);
    hd_ref found = hd_pair(b, old[0], old[1]);
    hd_ref swaps = hd_logic(b, HD_OP_AND, hd_test_imm(b, HD_EQ, was_taken, 0),
                            hd_cmp(b, HD_EQ, HD_I64, found, I->src[1]));
    for (int i = 0; i < 2; i++)
        update(b, halves[i], HD_ATOMIC_XOR, hd_choose(b, swaps, change[i], hd_imm(0)), HD_RELAXED);
    update(b, lock, HD_ATOMIC_AND, was_taken, HD_ACQ_REL);
    hd_end_loop(b, &loop, hd_test_imm(b, HD_NE, was_taken, 0));
    return found;
}

/* ---- The others, from cmpxchg ---- */

/* What an atomic or a cmpxchg leaves in memory. */
static hd_ref updated(hd_builder *b, const hd_instr *I, hd_ref old)
{
    hd_type type = hd_bits_type(I->type);
    hd_ref x = I->src[1];

    if (I->op == HD_OP_CMPXCHG)
        return hd_select(b, CMP(EQ, old, x), I->src[2], old);
    if (I->atomic == HD_ATOMIC_XCHG)
        return x;
    if (I->atomic == HD_ATOMIC_DEC) /* zero wraps to the largest number, and so becomes x */
        return OP(UMIN, OP(SUB, old, hd_imm_of(b, type, 1)), x);
    if (I->atomic == HD_ATOMIC_INC) {
        hd_ref next = OP(ADD, old, hd_imm_of(b, type, 1)), zero = hd_imm_of(b, type, 0);
        return hd_select(b, CMP(ULT, old, x), next, zero);
    }
    return hd_op(b, hd_atomic_opcode(I), I->type, old, x);
}

static hd_ref update_by_swapping(hd_builder *b, const hd_instr *I)
{
    hd_retry retry = hd_begin_retry(b, I, I->src[0]);
    hd_end_retry(b, &retry, updated(b, I, retry.old));
    return retry.old;
}

/* An adder that flushes denormals, which `afn` asks for, is exact for all but tiny operands: a
 * denormal is lost in the rounding anyway, and no sum is one. */
static hd_ref add_floats(hd_builder *b, const hd_instr *I)
{
    hd_instr flushing = *I;
    flushing.flags |= HD_AFN;
    if (!b->f->target->is_native(b->f, &flushing))
        return update_by_swapping(b, I);

    hd_ref size = hd_op(b, HD_OP_FABS, HD_F32, I->src[1]);
    hd_construct flow = hd_begin_if(b, hd_cmp(b, HD_GE, HD_F32, size, hd_imm_f32(0x1p-100F)));
    hd_ref added = hd_clone(b, &flushing)->dst[0];
    hd_begin_else(b, &flow);
    hd_ref swapped = update_by_swapping(b, I);
    hd_end_if(b, &flow);
    return hd_join(&flow, added, swapped);
}

hd_ref hd_lower_atomic(hd_builder *b, const hd_instr *I)
{
    if (I->space == HD_PRIVATE) { /* no other lane can see it */
        hd_ref address = hd_full_address(b, I);
        hd_ref old = hd_load(b, HD_PRIVATE, address, I->bytes, I->bytes)->dst[0];
        hd_store(b, HD_PRIVATE, address, updated(b, I, old), I->bytes, I->bytes);
        return old;
    }
    if (I->op == HD_OP_CMPXCHG)
        return I->type == HD_I64 ? swap_under_lock(b, I) : hd_none();
    bool adds_floats = I->type == HD_F32 && I->atomic == HD_ATOMIC_ADD;
    return adds_floats ? add_floats(b, I) : update_by_swapping(b, I);
}

/* An atomic load or store of 64 bits must not see or leave half a swap, so it becomes one. */
hd_ref hd_lower_whole_access(hd_builder *b, const hd_instr *I)
{
    bool loads = I->op == HD_OP_LOAD;
    hd_ref value = loads ? hd_imm64(b, 0) : I->src[1], old = hd_new_value(b->f, HD_FILE_LANE, 2);
    hd_instr *swap = hd_build(b, loads ? HD_OP_CMPXCHG : HD_OP_ATOMIC, &old, 1,
                              (hd_ref[]){I->src[0], value, value}, loads ? 3 : 2);
    hd_copy_access(swap, I);
    swap->type = HD_I64;
    swap->offset = I->offset;
    return old;
}
