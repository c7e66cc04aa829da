/* The models that target.c hands to the shared parts. */
#ifndef HEDDLE_AMDGPU_HOOKS_H
#define HEDDLE_AMDGPU_HOOKS_H

#include "binary.h"
#include "encoding.h"
#include "heddle/hazards.h"
#include "heddle/regalloc.h"

/* hd_amd_sgpr for a static initialiser. */
#define AMD_SGPRS(first, count)                                                                    \
    {.kind = HD_REG, .value = (first), .file = HD_FILE_UNIFORM, .size = (count)}

extern const hd_register_model hd_amd_registers[AMD_NUM_CHIPS];
extern const hd_hazard_model hd_amd_hazards[AMD_NUM_CHIPS];
extern const struct hd_sim_model hd_amd_sim;

unsigned hd_amd_occupancy(const hd_func *f);
unsigned hd_amd_vgpr_limit(const hd_func *f);
unsigned hd_amd_waves_with(const hd_func *f, unsigned vgprs);
unsigned hd_amd_gfx9_latency(const hd_func *f, const hd_instr *producer, const hd_instr *consumer,
                             unsigned s);

#endif
