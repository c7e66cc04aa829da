/* What the files of NVIDIA's simulator model share. */
#ifndef HEDDLE_NVIDIA_SIM_H
#define HEDDLE_NVIDIA_SIM_H

#include "heddle/meanings.h"
#include "nvidia.h"

/* Says what an instruction of the ALUs means; false for any other. */
bool hd_nv_lift_arithmetic(hd_lifter *l);

#endif
