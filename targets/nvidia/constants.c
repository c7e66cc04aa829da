/* sm_90 reads constant banks through uniform registers, as NVIDIA's own code for it does.
 *
 *                                        ULDC.64 UR6, c[0x0][0x210]        ; at the start
 *    FMUL R0, R1, c[0x0][0x214]    =>    FMUL R0, R1, UR7
 *
 * A uniform register belongs to the whole warp, so each is set once, while all lanes are together.
 * When they run out, a constant is loaded just before its reader. Two sweeps. */
#include "nvidia.h"

/* Uniform registers: pairs that are set at the start, and two more that are used in turn. */
enum {
    FIRST_RESIDENT = 6,
    FIRST_PASSING = 58,
    NUM_RESIDENT = (FIRST_PASSING - FIRST_RESIDENT) / 2
};

typedef struct residents {
    uint32_t pairs[NUM_RESIDENT]; /* the slot of each pair of registers */
    unsigned count, passed;
} residents;

static hd_ref load(hd_builder *b, unsigned first, hd_ref slot)
{
    hd_ref reg = hd_reg(HD_FILE_UNIFORM, first, slot.size);
    hd_build(b, NV_ULDC, &reg, 1, HD_REFS(hd_slot(slot.value, 1)))->mode =
        (slot.size == 2 ? NV_B64 : NV_B32) << NV_SIZE;
    return reg;
}

static hd_ref register_for(residents *r, hd_instr *reader, hd_ref slot)
{
    uint32_t pair = slot.value & ~7U;
    unsigned i = 0;
    while (i < r->count && r->pairs[i] != pair)
        i++;
    if (i == NUM_RESIDENT) {
        hd_builder b = hd_before(reader);
        return load(&b, FIRST_PASSING + r->passed++ % 2 * 2, slot);
    }
    r->pairs[i] = pair;
    r->count = HD_MAX(r->count, i + 1);
    return hd_reg(HD_FILE_UNIFORM, FIRST_RESIDENT + 2 * i + slot.value / 4 % 2, slot.size);
}

static bool load_constants(hd_func *f)
{
    if (!hd_nv_is_target(f) || hd_nv_sm(f) < 90)
        return false;
    residents r = {0};
    hd_foreach_instr(f, I) {
        hd_foreach_src(I, s)
            if (I->src[s].kind == HD_SLOT && I->op != NV_LDC && I->op != NV_ULDC)
                I->src[s] = hd_apply_mods(register_for(&r, I, I->src[s]), I->src[s]);
    }
    hd_builder b = hd_at_start(f->blocks.at[0]);
    for (unsigned i = 0; i < r.count; i++) {
        /* The bank ends with the parameters. */
        bool is_last_word =
            r.pairs[i] + 4 == hd_nv_param_base(f->target) + hd_align_up(f->kernel.param_bytes, 4);
        load(&b, FIRST_RESIDENT + 2 * i, hd_slot(r.pairs[i], is_last_word ? 1 : 2));
    }
    return r.count;
}

HD_PASS("load-constants", load_constants,
        .summary = "read sm_90's constant banks through uniform registers", .stages = HD_AT_FINAL,
        .keeps = HD_CFG);
