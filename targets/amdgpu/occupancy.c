/* How many waves fit a SIMD, by their registers and their local memory. */
#include "hooks.h"

/* One SIMD: its VGPRs and the steps in which they are given out, both for waves of 64. */
static const struct simd {
    unsigned vgprs, granule, waves;
} simds[AMD_NUM_CHIPS] = {
    [AMD_GFX900] = {256, 4, 10},
    [AMD_GFX942] = {512, 8, 8},
    [AMD_GFX1030] = {512, 8, 16},
    [AMD_GFX1100] = {768, 12, 16},
};

enum { SIMDS_PER_GROUP = 4, GFX9_SGPR_FILE = 800 };

/* The local memory of those SIMDs together. */
enum { GFX9_LOCAL_BYTES = 64 << 10, RDNA_LOCAL_BYTES = 128 << 10, LOCAL_GRANULE = 512 };

static unsigned waves_per_group(const hd_func *f)
{
    return (hd_amd_max_group_size(f) + f->target->wave_size - 1) / f->target->wave_size;
}

/* All waves of a work-group must fit the SIMDs that it runs on. */
unsigned hd_amd_vgpr_limit(const hd_func *f)
{
    const struct simd *simd = &simds[f->target->chip];
    const unsigned waves = (waves_per_group(f) + SIMDS_PER_GROUP - 1) / SIMDS_PER_GROUP;
    const unsigned granules = simd->vgprs / simd->granule / waves;
    return HD_MIN(granules * simd->granule * (64 / f->target->wave_size), AMD_NUM_VGPRS);
}

unsigned hd_amd_waves_with(const hd_func *f, unsigned vgprs)
{
    const struct simd *simd = &simds[f->target->chip];
    const unsigned granule = simd->granule * (64 / f->target->wave_size);
    const unsigned granules = (HD_MAX(vgprs, 1) + granule - 1) / granule;
    return HD_MIN(simd->vgprs / simd->granule / granules, simd->waves);
}

unsigned hd_amd_occupancy(const hd_func *f)
{
    const amd_usage usage = hd_amd_usage(f);
    unsigned waves = hd_amd_waves_with(f, usage.vgprs);

    if (hd_amd_is_gfx9(f))
        waves = HD_MIN(waves, GFX9_SGPR_FILE / usage.all_sgprs);
    if (f->kernel.local_bytes) {
        const unsigned groups = (hd_amd_is_gfx9(f) ? GFX9_LOCAL_BYTES : RDNA_LOCAL_BYTES) /
                                hd_align_up(f->kernel.local_bytes, LOCAL_GRANULE);
        waves =
            HD_MIN(waves, (groups * waves_per_group(f) + SIMDS_PER_GROUP - 1) / SIMDS_PER_GROUP);
    }
    return waves;
}
