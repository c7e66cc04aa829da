/* What the files of NVIDIA's simulator model share. */
#ifndef HEDDLE_NVIDIA_SIM_H
#define HEDDLE_NVIDIA_SIM_H

#include "heddle/meanings.h"
#include "nvidia.h"

/* Says what an instruction of the ALUs means; false for any other. */
bool hd_nv_lift_arithmetic(hd_lifter *l);

void hd_nv_time(hd_lifter *l);
const char *hd_nv_too_soon(const hd_func *f, const hd_access *earlier, const hd_access *now,
                           const uint32_t elapsed[HD_SIM_CLOCKS]);

#endif
