/* The 64 bytes that tell the hardware how to start a kernel. */
#include "binary.h"

/* In `rsrc2`. The enabling bits of the group ids start at their preload's own number. */
enum { USER_COUNT_SHIFT = 1, GROUP_ID_SHIFT = 7, LOCAL_ID_SHIFT = 11 };

enum { KEEP_DENORMALS = 3, SGPR_GRANULE = 8, SGPR_GRANULES_SHIFT = 6 };
enum { PREFETCH_LINE_BYTES = 128, MAX_PREFETCH_LINES = 63 };

unsigned hd_amd_vgpr_granule(const hd_func *f)
{
    return f->target->wave_size == 32 || f->target->chip == AMD_GFX942 ? 8 : 4;
}

/* Prints the assembler's name for a field, and returns its value shifted to its place. */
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
        uint32_t *word = which < AMD_GROUP_ID_X ? &d->properties : &d->rsrc2;
        if (hd_amd_is_preloaded(f, which))
            *word |= directive(out, names[which], which, 1);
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
    const uint64_t pointers = d->properties & hd_low_mask(AMD_GROUP_ID_X);
    const uint64_t group_ids =
        d->rsrc2 & hd_low_mask(AMD_WAVE_OFFSET) & ~hd_low_mask(AMD_GROUP_ID_X);
    const uint64_t has_offset =
        d->rsrc2 & AMD_HAS_PRIVATE_MEMORY && !hd_amd_has_architected_scratch(f);
    const uint64_t more_ids = hd_low_mask(HD_MIN(d->rsrc2 >> LOCAL_ID_SHIFT & 3, 2));
    const uint64_t user_sgprs = d->rsrc2 >> USER_COUNT_SHIFT & hd_low_mask(AMD_USER_SGPRS_BITS);
    return pointers | group_ids | has_offset << AMD_WAVE_OFFSET | more_ids << AMD_LOCAL_ID_Y |
           1 << AMD_DESCRIBED | user_sgprs << AMD_USER_SGPRS;
}

static void describe_registers(const hd_func *f, amd_usage usage, amd_descriptor *d, FILE *out)
{
    d->rsrc1 |= (directive(out, "next_free_vgpr", 0, usage.vgprs) - 1) / hd_amd_vgpr_granule(f);
    directive(out, "next_free_sgpr", 0, usage.sgprs);
    if (hd_amd_is_gfx9(f))
        d->rsrc1 |= (usage.all_sgprs - 1) / SGPR_GRANULE << SGPR_GRANULES_SHIFT;
    if (f->target->chip == AMD_GFX942)
        d->rsrc3 = directive(out, "accum_offset", 0, hd_align_up(usage.vgprs, 4)) / 4 - 1;
}

amd_descriptor hd_amd_descriptor(const hd_func *f, amd_usage usage, uint32_t code_bytes, FILE *out)
{
    amd_descriptor d = {0};
    d.local_bytes = directive(out, "group_segment_fixed_size", 0, f->kernel.local_bytes);
    d.private_bytes =
        directive(out, "private_segment_fixed_size", 0, hd_align_up(f->kernel.private_bytes, 4));
    d.param_bytes = directive(out, "kernarg_size", 0, hd_align_up(f->kernel.param_bytes, 4));
    describe_preloads(f, &d, out);
    describe_registers(f, usage, &d, out);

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
    if (hd_amd_is_gfx11(f)) {
        const uint32_t lines = hd_align_up(code_bytes, PREFETCH_LINE_BYTES) / PREFETCH_LINE_BYTES;
        d.rsrc3 = directive(out, "inst_pref_size", 4, HD_MIN(lines, MAX_PREFETCH_LINES));
    }
    return d;
}
