/* The part of instruction selection that every target shares.
 *
 * Selection rewrites a function in place. First each value gets its register file. Then the generic
 * instructions are replaced from last to first, so that the definitions of an instruction's sources
 * are still generic and patterns can look at them; one whose results nobody reads any more is
 * dropped unseen. It runs after `structurize`. */
#ifndef HEDDLE_SELECT_H
#define HEDDLE_SELECT_H

#include "heddle/match.h"
#include "heddle/pass.h"

typedef struct hd_selector {
    hd_builder b;                    /* before the instruction being replaced */
    const hd_uniformity *uniformity; /* of the generic values */
    void *state;                     /* the target's */

    /* The file and size of I's results, given `shape`, a generic result. Sources have their files
     * already, but for those over a back edge, which start as HD_FILE_UNIFORM; it is asked again
     * until nothing changes, so an answer may only move away from the uniform files. Null leaves
     * each value in its generic file. */
    hd_ref (*place)(struct hd_selector *sel, const hd_instr *I, hd_ref shape);

    /* In place of `place`: every value gets per-lane registers, and a boolean is a 0 or a 1 there.
     */
    bool only_lane_registers;

    /* Emits code that defines I's results, and returns true for I to be removed. It sees pseudo-
     * instructions too, phis included, and may change them and return false; a `lane_copy` comes as
     * a `mov`. Generic instructions that it emits, other than pseudo ones, are replaced in turn;
     * their values need their files.
     */
    bool (*replace)(struct hd_selector *sel, hd_instr *I);

    uint32_t *num_uses; /* by generic value */
    uint32_t num_values;
} hd_selector;

/* Also marks divergent branches with HD_DIVERGES, and moves the function to the selected stage. */
void hd_select_func(hd_func *f, hd_selector *sel);

/* The definition of `r` if it has this opcode, lies in the current block and has no other reader,
 * so that folding it into the current instruction saves it. */
hd_instr *hd_foldable(const hd_selector *sel, hd_ref r, unsigned op);

/* Whether no instruction that was selected reads this result of the current one. */
static inline bool hd_is_unread(const hd_selector *sel, hd_ref r)
{
    return r.value < sel->num_values && !sel->num_uses[r.value];
}

/* The value that the launch left in a register. `*known` is HD_NONE at first, and then keeps it. */
hd_ref hd_preload(hd_func *f, hd_ref reg, hd_ref *known);

/* Makes a new target instruction legal by copying as few sources as it can into `file`. */
hd_instr *hd_legalize(hd_instr *I, hd_file file);

/* ---- After allocation: the last step to the final stage ---- */

/* Replaces `jump`, `branch` and `ret` by the target's instructions. It skips blocks that only jump
 * unless a label names them, and leaves out jumps to the next block. A block ends with at most one
 * branch. `emit` gets HD_OP_RET, HD_OP_JUMP, or HD_OP_BRANCH with a condition that may be inverted,
 * and returns the branch, whose `target` and flags are then set. */
void hd_lower_branches(hd_func *f, hd_instr *(*emit)(hd_builder *b, unsigned op, hd_ref condition));

#endif
