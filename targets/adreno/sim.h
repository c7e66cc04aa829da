/* What the files of the simulator's model share. */
#ifndef HEDDLE_ADRENO_SIM_H
#define HEDDLE_ADRENO_SIM_H

#include "adreno.h"

#include "heddle/meanings.h"

typedef struct launch_state {
    bool predicates, synchronises; /* whether the kernel ever does: tracking them costs time */
    const hd_instr *half_writer;   /* the last write to a half register that was lifted */
    hd_ref half_register, half_value;
} launch_state;

/* The nth register of an operand, or the nth word of a constant one. */
hd_ref hd_ir3_nth(hd_ref operand, unsigned n);

/* The bits of a one-register operand without its modifiers, a half one extended with zeros. */
hd_ref hd_ir3_read(hd_lifter *l, hd_ref operand);
void hd_ir3_write(hd_lifter *l, hd_ref operand, hd_ref value);

hd_ref hd_ir3_load_constant(hd_lifter *l, hd_ref address, unsigned words);

/* These return false where the meaning is not known. */
bool hd_ir3_lift_alu(hd_lifter *l);
bool hd_ir3_lift_access(hd_lifter *l);
bool hd_ir3_lift_constant_store(hd_lifter *l);

/* The model's hooks. */
hd_ref hd_ir3_read_slot(hd_lifter *l, hd_ref operand, hd_type type);
void hd_ir3_time(hd_lifter *l);
const char *hd_ir3_too_soon(const hd_func *f, const hd_access *earlier, const hd_access *now,
                            const uint32_t elapsed[HD_SIM_CLOCKS]);

#endif
