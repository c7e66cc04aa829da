/* What loads, stores and atomics mean. */
#include "sim.h"

static hd_ref word_or_zero(hd_lifter *l, unsigned s)
{
    return l->I->src[s].kind == HD_NONE ? hd_imm(0) : hd_lift_src(l, s, HD_I32);
}

static hd_ref add(hd_lifter *l, hd_ref a, hd_ref b)
{
    return hd_op(&l->b, HD_OP_ADD, HD_I32, a, b);
}

static hd_ref base_plus_word(hd_lifter *l, unsigned base, unsigned word)
{
    return hd_op(&l->b, HD_OP_ADD, HD_I64, hd_lift_src(l, base, HD_I64),
                 hd_pair(&l->b, word_or_zero(l, word), hd_imm(0)));
}

static hd_ref base_error(hd_lifter *l, hd_ref base)
{
    return add(l, base, hd_imm(-(AMD_SCRATCH_BASE + AMD_SCRATCH_WAVE_OFFSET)));
}

/* The hardware does not let an offset bring a negative address back, so here it stays far out. Only
 * a finished kernel has the code that sets up its base. */
static hd_ref scratch_address(hd_lifter *l)
{
    const hd_func *kernel = l->sim->f;
    const hd_ref sum = add(l, word_or_zero(l, 0), word_or_zero(l, 1));
    const hd_ref address = hd_op(&l->b, HD_OP_UMIN, HD_I32, sum, hd_imm(1U << 31));
    if (hd_amd_has_architected_scratch(kernel) || !(kernel->kernel.abi >> AMD_DESCRIBED & 1))
        return address;
    return add(l, address,
               base_error(l, hd_amd_is_gfx9(kernel) ? hd_amd_sgpr(AMD_FLAT_SCRATCH_GFX9, 1)
                                                    : hd_amd_scratch_hwreg()));
}

/* The lanes' memories are interleaved, so the scalar offset counts bytes of the whole wave. */
static hd_ref buffer_address(hd_lifter *l)
{
    const hd_ref base = hd_word(&l->b, hd_lift_src(l, l->I->num_srcs - 1, HD_UNTYPED), 0);
    const hd_ref of_wave = add(l, base_error(l, base), word_or_zero(l, 1));
    return add(
        l, word_or_zero(l, 0),
        hd_op(&l->b, HD_OP_ASHR, HD_I32, of_wave, hd_imm(__builtin_ctz(l->f->target->wave_size))));
}

typedef struct place {
    hd_space space;
    hd_ref address;
    int32_t offset;
} place;

static place place_of(hd_lifter *l, amd_format format)
{
    const int32_t offset = l->I->offset;
    switch (format) {
    case AMD_SMEM: return (place){HD_GLOBAL, base_plus_word(l, 0, 1), offset};
    case AMD_DS: return (place){HD_LOCAL, hd_lift_src(l, 0, HD_I32), offset};
    case AMD_FLAT: return (place){HD_FLAT, hd_lift_src(l, 0, HD_I64), offset};
    case AMD_SCRATCH: return (place){HD_PRIVATE, scratch_address(l), offset};
    case AMD_BUFFER: return (place){HD_PRIVATE, buffer_address(l), offset};
    default:
        return (place){HD_GLOBAL,
                       l->I->src[1].kind == HD_NONE ? hd_lift_src(l, 0, HD_I64)
                                                    : base_plus_word(l, 1, 0),
                       offset};
    }
}

static unsigned num_elements(const amd_op *row)
{
    return row->access.how & (AMD_PAIR | AMD_STRIDED) ? 2 : 1;
}

static int32_t element_offset(const hd_instr *I, const amd_op *row, unsigned element)
{
    return (int32_t)(hd_amd_mode(I, element ? AMD_OFFSET1 : AMD_OFFSET0) * row->access.bytes *
                     (row->access.how & AMD_STRIDED ? 64 : 1));
}

static void lift_load(hd_lifter *l, const amd_op *row, place at)
{
    const unsigned how = row->access.how;
    hd_ref elements[2];
    l->scalar = l->overreads = row->format == AMD_SMEM;
    for (unsigned i = 0; i < num_elements(row); i++) {
        hd_instr *load = hd_load(&l->b, at.space, at.address, row->access.bytes, l->scalar ? 4 : 1);
        load->offset = at.offset + element_offset(l->I, row, i);
        load->flags |= how & AMD_SIGNED ? HD_SIGNED : 0;
        elements[i] = load->dst[0];
    }

    hd_ref value = hd_collect(&l->b, HD_FILE_LANE, elements, num_elements(row));
    if (how & (AMD_LOW | AMD_HIGH))
        value = hd_lift_insert(l, hd_lift_read(l, l->I->dst[0], HD_I32), value,
                               how & AMD_HIGH ? 16 : 0, 16);
    hd_lift_dst(l, 0, value);
}

static void lift_store(hd_lifter *l, const amd_op *row, place at, unsigned first_data)
{
    for (unsigned i = 0; i < num_elements(row); i++) {
        hd_ref value = hd_lift_src(l, first_data + i, HD_UNTYPED);
        if (row->access.how & AMD_HIGH)
            value = hd_op(&l->b, HD_OP_LSHR, HD_I32, value, hd_imm(16));
        hd_store(&l->b, at.space, at.address, value, row->access.bytes, 1)->offset =
            at.offset + element_offset(l->I, row, i);
    }
}

static void lift_atomic(hd_lifter *l, const amd_op *row, place at, unsigned first_data)
{
    hd_ref data = hd_lift_src(l, first_data, HD_UNTYPED);
    if (first_data + 1 < l->I->num_srcs)
        data = hd_collect(&l->b, HD_FILE_LANE,
                          HD_REFS(data, hd_lift_src(l, first_data + 1, HD_UNTYPED)));
    hd_instr *atomic =
        row->access.op == HD_OP_CMPXCHG
            ? hd_lift_cmpxchg(l, at.space, at.address, data, HD_NEW_FIRST)
            : hd_lift_atomic(l, at.space, at.address, row->access.atomic, row->access.type, data);
    atomic->offset = at.offset;
    if (l->I->num_dsts)
        hd_lift_dst(l, 0, atomic->dst[0]);
}

bool hd_amd_lift_memory(hd_lifter *l)
{
    const amd_op *row = hd_amd_op(l->I->op);
    const unsigned first_data = row->format == AMD_DS ? 1 : 2;

    /* The only buffer that is known is the one for scratch memory. */
    if (row->format == AMD_BUFFER && !hd_amd_is_preloaded(l->sim->f, AMD_PRIVATE_BUFFER))
        return false;
    const place at = place_of(l, row->format);
    if (row->access.op == HD_OP_LOAD)
        lift_load(l, row, at);
    else if (row->access.op == HD_OP_STORE)
        lift_store(l, row, at, first_data);
    else
        lift_atomic(l, row, at, first_data);
    return true;
}
