/* Stalls and scoreboards, for the simulator's run-time checks. */
#include "sim.h"

/* Nothing can wait for an access that names no scoreboard. */
enum { NO_SCOREBOARD = 1 << NV_NUM_SCOREBOARDS };

static unsigned name_scoreboards(hd_ref *names, unsigned set)
{
    unsigned count = 0;
    for (; set; set &= set - 1)
        names[count++] = hd_reg(HD_FILE_STATE, __builtin_ctz(set), 1);
    return count;
}

/* Scoreboards are named like registers too, for the rule that a wait must not come at once. */
static void time_scoreboards(hd_lifter *l, unsigned waits, unsigned signals)
{
    hd_ref waited[NV_NUM_SCOREBOARDS], signalled[NV_NUM_SCOREBOARDS];
    if (waits || signals)
        hd_lift_issue(l, &(hd_issue){.srcs = waited,
                                     .dsts = signalled,
                                     .num_srcs = name_scoreboards(waited, waits),
                                     .num_dsts = name_scoreboards(signalled, signals)});
}

void hd_nv_time(hd_lifter *l)
{
    const hd_instr *I = l->I;
    unsigned write = hd_nv_signals(I, NV_WRITE), read = hd_nv_signals(I, NV_READ);
    hd_issue issue = {.waits = hd_nv_control(I, NV_WAIT), .ticks = {hd_nv_control(I, NV_STALL)}};

    /* Predicates and barriers are read at once. */
    hd_foreach_src(I, s)
        issue.early_srcs |= (I->src[s].file > HD_FILE_UNIFORM) << s;
    if (hd_nv_is_late(l->f, I)) {
        issue.writes_late = I->op == NV_BMOV_TO ? 0 : write ? write : NO_SCOREBOARD;
        issue.reads_late = write || read ? write | read : NO_SCOREBOARD;
    }
    time_scoreboards(l, issue.waits, write | read);
    hd_lift_issue(l, &issue);
}

const char *hd_nv_too_soon(const hd_func *f, const hd_access *earlier, const hd_access *now,
                           const uint32_t elapsed[HD_SIM_CLOCKS])
{
    if (now->reg.file == HD_FILE_STATE)
        return !now->writes && elapsed[0] < 2 ? "scoreboard-delay" : NULL;
    if (now->writes) {
        unsigned needed =
            hd_nv_overwrite_latency(f, earlier->I, earlier->writes, now->I, now->reg.file);
        if (earlier->I == now->I || elapsed[0] >= needed)
            return NULL;
        return earlier->writes ? "overtaken-result" : "overwritten-source";
    }
    if (elapsed[0] >= hd_nv_read_latency(f, earlier->I, now->I, now->operand))
        return NULL;
    return now->reg.file == HD_FILE_LANE   ? "register-latency"
           : now->reg.file == HD_FILE_PRED ? "predicate-latency"
                                           : "warp-register-latency";
}
