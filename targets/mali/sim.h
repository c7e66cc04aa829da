/* What the files of the simulator's model share. */
#ifndef HEDDLE_MALI_SIM_H
#define HEDDLE_MALI_SIM_H

#include "heddle/meanings.h"
#include "mali.h"

/* The result of an arithmetic instruction, or HD_NONE if its meaning is not known. */
hd_ref hd_mali_lift_arithmetic(hd_lifter *l);

/* Source s without its modifiers: two words in a 64-bit place, unless a swizzle takes from one. */
hd_ref hd_mali_lift_bits(hd_lifter *l, unsigned s);

/* One lane of source s, with its modifiers, extended to a word or two as the type says. */
hd_ref hd_mali_lift_lane(hd_lifter *l, unsigned s, mali_type type, unsigned lane);

/* Whether source s is marked as the last use of its register. */
static inline bool mali_is_dropped(const hd_lifter *l, unsigned s)
{
    hd_ref r = l->I->src[s];
    return l->f->stage == HD_FINAL && r.kind == HD_REG && r.last && !mali_is_staging(l->I, s);
}

void hd_mali_time(hd_lifter *l);

#endif
