/* What finished code uses of the registers and of the module's data. */
#include "binary.h"

/* Beside VCC, gfx9 takes the XNACK mask and the scratch base from the file. */
enum { GFX9_SPECIAL_SGPRS = 6, RDNA_SPECIAL_SGPRS = 2 };

static inline void count_registers(amd_usage *usage, unsigned num_sgprs, const hd_ref *refs,
                                   unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        const hd_ref r = refs[i];
        if (r.kind == HD_REG && r.file == HD_FILE_LANE && r.value < AMD_FIRST_AGPR)
            usage->vgprs = HD_MAX(usage->vgprs, r.value + r.size);
        else if (r.kind == HD_REG && r.file == HD_FILE_UNIFORM && r.value < num_sgprs)
            usage->sgprs = HD_MAX(usage->sgprs, r.value + r.size);
    }
}

amd_usage hd_amd_usage(const hd_func *f)
{
    const unsigned num_sgprs = hd_amd_num_sgprs(f);
    amd_usage usage = {.vgprs = HD_MAX(f->kernel.registers[HD_FILE_LANE], 1),
                       .sgprs = hd_amd_preloaded_sgprs(f)};
    for (amd_preload id = AMD_LOCAL_ID_Y; id <= AMD_LOCAL_ID_Z; id++)
        if (hd_amd_is_preloaded(f, id))
            count_registers(&usage, num_sgprs, HD_REFS(hd_amd_preload_reg(f, id)));
    hd_foreach_instr(f, I) {
        count_registers(&usage, num_sgprs, I->dst, I->num_dsts);
        count_registers(&usage, num_sgprs, I->src, I->num_srcs);
        if (I->op == AMD_S_SEGMENT)
            usage.segments |= 1U << hd_amd_mode(I, AMD_DATA);
    }
    usage.all_sgprs = usage.sgprs + (hd_amd_is_gfx9(f) ? GFX9_SPECIAL_SGPRS : RDNA_SPECIAL_SGPRS);
    return usage;
}

const amd_usage *hd_amd_usages(hd_module *m)
{
    amd_usage *usages = hd_new(&m->arena, amd_usage, m->funcs.count);
    for (uint32_t i = 0; i < m->funcs.count; i++)
        usages[i] = hd_amd_usage(m->funcs.at[i]);
    return usages;
}

bool hd_amd_has_segment(const hd_module *m, const amd_usage *usages, hd_segment_id id)
{
    bool is_named = m->segments[id].bytes.count || m->segments[id].symbols.count;
    for (hd_segment_id from = 0; from < HD_NUM_SEGMENTS; from++) {
        hd_foreach(m->segments[from].relocs, reloc)
            is_named |= reloc->to == id;
    }
    for (uint32_t i = 0; i < m->funcs.count; i++)
        is_named |= usages[i].segments >> id & 1;
    return is_named;
}
