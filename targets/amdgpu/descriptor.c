/* The 64 bytes that tell the hardware how to start a kernel. */
#include "binary.h"

enum { USER_COUNT_SHIFT = 1, GROUP_ID_SHIFT = 7, LOCAL_ID_SHIFT = 11, KEEP_DENORMALS = 3 };

static void count_registers(const hd_func *f, amd_usage *usage, const hd_ref *refs, unsigned count)
{
    const unsigned sgpr_limit = hd_amd_num_sgprs(f);
    for (const hd_ref *r = refs; r < refs + count; r++) {
        if (r->kind == HD_REG && r->file == HD_FILE_LANE && r->value < AMD_FIRST_AGPR)
            usage->vgprs = HD_MAX(usage->vgprs, r->value + r->size);
        else if (r->kind == HD_REG && r->file == HD_FILE_UNIFORM && r->value < sgpr_limit)
            usage->sgprs = HD_MAX(usage->sgprs, r->value + r->size);
    }
}

amd_usage hd_amd_usage(const hd_func *f)
{
    amd_usage usage = {.vgprs = HD_MAX(f->kernel.registers[HD_FILE_LANE], 1),
                       .sgprs = hd_amd_preloaded_sgprs(f)};
    for (amd_preload id = AMD_LOCAL_ID_Y; id <= AMD_LOCAL_ID_Z; id++) {
        const hd_ref reg = hd_amd_preload_reg(f, id);
        count_registers(f, &usage, &reg, hd_amd_is_preloaded(f, id));
    }
    hd_foreach_instr(f, I) {
        count_registers(f, &usage, I->dst, I->num_dsts);
        count_registers(f, &usage, I->src, I->num_srcs);
    }
    /* gfx9 takes the XNACK mask and the scratch base from the file too. */
    usage.all_sgprs = usage.sgprs + (hd_amd_is_gfx9(f) ? 6 : 2);
    return usage;
}

unsigned hd_amd_vgpr_granule(const hd_func *f)
{
    return f->target->wave_size == 32 || f->target->chip == AMD_GFX942 ? 8 : 4;
}

/* Returns the value, in its place. */
static uint32_t directive(FILE *out, const char *name, unsigned shift, uint32_t value)
{
    if (out)
        fprintf(out, "\t\t.amdhsa_%s %u\n", name, value);
    return value << shift;
}

static void describe_preloads(const hd_func *f, amd_descriptor *d, FILE *out)
{
    static const char *const names[] = {"user_sgpr_private_segment_buffer",
                                        "user_sgpr_dispatch_ptr",
                                        "user_sgpr_queue_ptr",
                                        "user_sgpr_kernarg_segment_ptr",
                                        "user_sgpr_dispatch_id",
                                        "user_sgpr_flat_scratch_init",
                                        "user_sgpr_private_segment_size",
                                        "system_sgpr_workgroup_id_x",
                                        "system_sgpr_workgroup_id_y",
                                        "system_sgpr_workgroup_id_z",
                                        "system_sgpr_workgroup_info"};

    d->rsrc2 = directive(out, "user_sgpr_count", USER_COUNT_SHIFT, hd_amd_user_sgprs(f));
    for (amd_preload which = 0; which < AMD_WAVE_OFFSET; which++) {
        if (hd_amd_is_preloaded(f, which))
            *(which < AMD_GROUP_ID_X ? &d->properties : &d->rsrc2) |=
                directive(out, names[which], 0, 1) << which;
    }
    if (!hd_amd_is_preloaded(f, AMD_GROUP_ID_X))
        directive(out, names[AMD_GROUP_ID_X], 0, 0);
    if (hd_amd_has_architected_scratch(f))
        d->rsrc2 |= directive(out, "enable_private_segment", 0, f->kernel.private_bytes > 0);
    else
        d->rsrc2 |= directive(out, "system_sgpr_private_segment_wavefront_offset", 0,
                              hd_amd_is_preloaded(f, AMD_WAVE_OFFSET));

    const unsigned last_id =
        hd_amd_is_preloaded(f, AMD_LOCAL_ID_Z) ? 2 : hd_amd_is_preloaded(f, AMD_LOCAL_ID_Y);
    d->rsrc2 |= directive(out, "system_vgpr_workitem_id", LOCAL_ID_SHIFT, last_id);
}

_Static_assert((int)AMD_GROUP_ID_X == GROUP_ID_SHIFT,
               "a preload's number is its bit in the descriptor");

uint64_t hd_amd_described_abi(const hd_func *f, const amd_descriptor *d)
{
    const unsigned last_id = d->rsrc2 >> LOCAL_ID_SHIFT & 3;
    return (d->properties & hd_low_mask(AMD_GROUP_ID_X)) | (d->rsrc2 & 15 << GROUP_ID_SHIFT) |
           (d->rsrc2 & !hd_amd_has_architected_scratch(f)) << AMD_WAVE_OFFSET |
           hd_low_mask(HD_MIN(last_id, 2)) << AMD_LOCAL_ID_Y | 1 << AMD_DESCRIBED |
           (d->rsrc2 >> USER_COUNT_SHIFT & 31) << AMD_USER_SGPRS;
}

static void describe_registers(const hd_func *f, amd_descriptor *d, FILE *out)
{
    const amd_usage usage = hd_amd_usage(f);
    d->rsrc1 |= (directive(out, "next_free_vgpr", 0, usage.vgprs) - 1) / hd_amd_vgpr_granule(f);
    directive(out, "next_free_sgpr", 0, usage.sgprs);
    if (hd_amd_is_gfx9(f))
        d->rsrc1 |= (usage.all_sgprs - 1) / 8 << 6;
    if (f->target->chip == AMD_GFX942)
        d->rsrc3 = directive(out, "accum_offset", 0, hd_align_up(usage.vgprs, 4)) / 4 - 1;
}

amd_descriptor hd_amd_descriptor(const hd_func *f, uint32_t code_bytes, FILE *out)
{
    amd_descriptor d = {0};
    d.local_bytes = directive(out, "group_segment_fixed_size", 0, f->kernel.local_bytes);
    d.private_bytes =
        directive(out, "private_segment_fixed_size", 0, hd_align_up(f->kernel.private_bytes, 4));
    d.param_bytes = directive(out, "kernarg_size", 0, hd_align_up(f->kernel.param_bytes, 4));
    describe_preloads(f, &d, out);
    describe_registers(f, &d, out);

    d.rsrc1 |= directive(out, "float_denorm_mode_32", 16, KEEP_DENORMALS);
    d.rsrc1 |= directive(out, "float_denorm_mode_16_64", 18, KEEP_DENORMALS);
    d.rsrc1 |= directive(out, "dx10_clamp", 21, 1);
    d.rsrc1 |= directive(out, "ieee_mode", 23, 1);
    if (!hd_amd_is_gfx9(f)) {
        d.properties |=
            directive(out, "wavefront_size32", AMD_WAVE32_BIT, f->target->wave_size == 32);
        d.rsrc1 |= directive(out, "workgroup_processor_mode", 29, 1);
        d.rsrc1 |= directive(out, "memory_ordered", 30, 1);
        d.rsrc1 |= directive(out, "forward_progress", 31, 1);
    }
    if (hd_amd_is_gfx11(f))
        d.rsrc3 = directive(out, "inst_pref_size", 4, HD_MIN((code_bytes + 127) / 128, 63));
    return d;
}
