/* Reading and writing operands in the simulator: halves, constants, and registers by a0.x. */
#include "sim.h"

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

hd_ref hd_ir3_load_constant(hd_lifter *l, hd_ref address, unsigned words)
{
    return hd_load(&l->b, HD_PARAM, address, 4 * words, 4)->dst[0];
}

hd_ref hd_ir3_read_slot(hd_lifter *l, hd_ref r, hd_type type)
{
    if (r.kind != HD_SLOT)
        return r;
    if (r.value >= IR3_GROUP_ID_SLOT && r.value < IR3_GROUP_ID_SLOT + 3)
        return hd_read_sysval(&l->b, HD_GROUP_ID_X + r.value - IR3_GROUP_ID_SLOT);
    return hd_ir3_load_constant(l, hd_imm(4 * r.value), r.size);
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
        x = hd_ir3_load_constant(l, hd_i32(l, SHL, relative_index(l, r), hd_imm(2)), 1);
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
