/* When messages finish, for the simulator's run-time checks. It is written apart from hazards.c, so
 * that each tests the other. */
#include "sim.h"

/* To the timing, memory is one more register, and so is each register's part in a message. They
 * borrow a per-lane file that Valhall lacks. */
static const hd_ref memory = {.kind = HD_REG, .file = HD_FILE_PRED, .size = 1};

static hd_ref as_staged(hd_ref r)
{
    return hd_reg(memory.file, 1 + r.value, r.size);
}

/* Dropping a register counts as overwriting what a message has yet to read of it. */
static void time_marks(hd_lifter *l)
{
    hd_ref marks[MALI_MAX_SOURCES];
    unsigned count = 0;

    hd_foreach_src(l->I, s) {
        if (mali_is_dropped(l, s))
            marks[count++] = as_staged(mali_part_read(l->I, s));
    }
    if (count)
        hd_lift_issue(l, &(hd_issue){.srcs = marks, .dsts = marks, .num_dsts = count});
}

void hd_mali_time(hd_lifter *l)
{
    const hd_instr *I = l->I;
    hd_ref srcs[MALI_MAX_SOURCES + 2], dsts[2];
    hd_issue issue = {.srcs = srcs, .dsts = dsts, .waits_after = mali_waits_after(I), .ticks = {1}};

    time_marks(l);
    hd_foreach_src(I, s)
        srcs[issue.num_srcs++] = mali_part_read(I, s);
    hd_foreach_dst(I, d)
        dsts[issue.num_dsts++] = hd_plain(I->dst[d]);
    issue.early_srcs = hd_low_mask(issue.num_srcs);

    if (mali_reads_memory(I))
        srcs[issue.num_srcs++] = memory;
    if (mali_writes_memory(I) || I->op == MALI_BARRIER)
        dsts[issue.num_dsts++] = memory;
    if (I->num_srcs && mali_is_staging(I, 0))
        srcs[issue.num_srcs++] = as_staged(I->src[0]);
    if (mali_is_message(I) && mali_wait_slot(I) < MALI_WAIT_SLOTS)
        issue.writes_late = issue.reads_late = 1 << mali_wait_slot(I);
    hd_lift_issue(l, &issue);
}
