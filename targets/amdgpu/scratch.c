/* Points a wave at its scratch memory, on the chips that leave this to the kernel.
 *
 *                        s_add_u32 flat_scratch_lo, s2, s5     ; queue's base + wave's offset
 *    ...          =>     s_addc_u32 flat_scratch_hi, s3, 0
 *                        ...
 *
 * Runs after allocation, which may be the first to need such memory. It goes before all else, where
 * the preloaded registers are still whole. */
#include "binary.h"
#include "encoding.h"
#include "heddle/pass.h"

static bool set_up_scratch(hd_func *f)
{
    if (!f->kernel.private_bytes || hd_amd_has_architected_scratch(f))
        return false;

    hd_builder b = hd_at_start(f->blocks.at[0]);
    const unsigned base = hd_amd_preload_reg(f, AMD_FLAT_SCRATCH_INIT).value;
    const unsigned sum = hd_amd_is_gfx9(f) ? AMD_FLAT_SCRATCH_GFX9 : base;
    hd_instr *low = hd_amd_emit(&b, AMD_S_ADD_U32, hd_amd_sgpr(sum, 1), hd_amd_sgpr(base, 1),
                                hd_amd_preload_reg(f, AMD_WAVE_OFFSET));
    low->dst[1] = hd_amd_scc(); /* the carry is wanted */
    hd_amd_emit(&b, AMD_S_ADDC_U32, hd_amd_sgpr(sum + 1, 1), hd_amd_sgpr(base + 1, 1), hd_imm(0));

    for (unsigned word = 0; word < 2 && !hd_amd_is_gfx9(f); word++)
        hd_amd_emit(&b, AMD_S_SETREG_B32, hd_none(),
                    hd_imm(hd_amd_whole_hwreg(AMD_HWREG_SCRATCH_LO + word)),
                    hd_amd_sgpr(sum + word, 1));
    return true;
}

HD_PASS("amd-set-up-scratch", set_up_scratch, .summary = "point the wave at its scratch memory",
        .only_for = hd_amd_op_infos, .stages = HD_AT_ALLOCATED | HD_AT_FINAL, .keeps = HD_CFG,
        .required = true);
