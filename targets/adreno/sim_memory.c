/* What loads, stores and atomics mean. */
#include "sim.h"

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

bool hd_ir3_lift_access(hd_lifter *l)
{
    return hd_ir3_row(l->I->op)->meaning == HD_OP_ATOMIC ? lift_atomic(l) : lift_transfer(l);
}

/* stsc copies push constants, which here are the parameters themselves. */
bool hd_ir3_lift_constant_store(hd_lifter *l)
{
    const hd_instr *I = l->I;
    if (element_bytes(I) != 4)
        return false;
    for (unsigned i = 0; i < hd_ir3_count(I); i++) {
        hd_ref value = I->op == IR3_STSC
                           ? hd_ir3_load_constant(l, hd_imm(4 * (I->src[0].value + i)), 1)
                           : hd_ir3_read(l, hd_ir3_nth(I->src[0], i));
        hd_store(&l->b, HD_PARAM, hd_imm(4 * (I->offset + i)), value, 4, 4);
    }
    return true;
}
