/* Short sequences of generic operations that the instructions of several targets amount to. */
#include "heddle/meanings.h"

hd_ref hd_lift_is_set(hd_lifter *l, hd_ref word)
{
    return hd_cmp(&l->b, HD_NE, HD_I32, word, hd_imm(0));
}

hd_ref hd_lift_abs(hd_lifter *l, hd_ref word)
{
    return hd_i32(l, SMAX, word, hd_i32(l, SUB, hd_imm(0), word));
}

hd_ref hd_lift_extend(hd_lifter *l, hd_ref word, bool is_signed)
{
    return hd_pair(&l->b, word, is_signed ? hd_i32(l, ASHR, word, hd_imm(31)) : hd_imm(0));
}

hd_ref hd_lift_saturate(hd_lifter *l, hd_ref x)
{
    return hd_f32(l, FMIN, hd_f32(l, FMAX, x, hd_imm_f32(0)), hd_imm_f32(1));
}

hd_ref hd_lift_insert(hd_lifter *l, hd_ref word, hd_ref part, unsigned first, unsigned width)
{
    uint32_t mask = hd_put_bits(UINT32_MAX, first, width);
    hd_ref placed = hd_i32(l, AND, hd_i32(l, SHL, part, hd_imm(first)), hd_imm(mask));
    return hd_is_imm(word, 0) ? placed : hd_i32(l, OR, hd_i32(l, AND, word, hd_imm(~mask)), placed);
}

static hd_instr *as_update(hd_lifter *l, hd_ref old, hd_space space)
{
    hd_instr *update = hd_def(l->b.f, old);
    update->space = space;
    update->bytes = update->align = 4 * old.size;
    update->order = HD_RELAXED;
    return update;
}

hd_instr *hd_lift_atomic(hd_lifter *l, hd_space space, hd_ref address, hd_atomic atomic,
                         hd_type type, hd_ref value)
{
    hd_instr *update = as_update(l, hd_op(&l->b, HD_OP_ATOMIC, type, address, value), space);
    update->atomic = atomic;
    return update;
}

hd_instr *hd_lift_cmpxchg(hd_lifter *l, hd_space space, hd_ref address, hd_ref both,
                          hd_swap_order order)
{
    unsigned size = both.size / 2;
    hd_ref words[4];
    hd_split(&l->b, both, words);
    hd_ref low = hd_collect(&l->b, HD_FILE_LANE, words, size);
    hd_ref high = hd_collect(&l->b, HD_FILE_LANE, words + size, size);
    hd_ref expected = order == HD_EXPECTED_FIRST ? low : high;
    hd_ref value = order == HD_EXPECTED_FIRST ? high : low;
    hd_type type = size == 2 ? HD_I64 : HD_I32;
    return as_update(l, hd_op(&l->b, HD_OP_CMPXCHG, type, address, expected, value), space);
}

uint32_t *hd_sim_constant_file(hd_sim *sim, uint32_t words, uint32_t first_constant)
{
    const hd_indices *constants = &sim->f->kernel.constants;
    uint32_t *file = hd_new(&sim->arena, uint32_t, words);
    if (sim->param_bytes)
        memcpy(file, sim->params, HD_MIN(sim->param_bytes, 4 * words));
    for (uint32_t i = 0; i < constants->count && first_constant + i < words; i++)
        file[first_constant + i] = constants->at[i];
    sim->params = (uint8_t *)file;
    sim->param_bytes = 4 * words;
    return file;
}

bool hd_lanes_agree(const hd_wave *w, const uint32_t *row)
{
    hd_foreach_lane(w->active, lane)
        if (row[lane] != row[__builtin_ctzll(w->active)])
            return false;
    return true;
}
