/* The counters and hazards that the simulator follows along the path that a wave takes. It shares
 * no logic with hazards.c and rules.c, so that each checks the other. Pages never fault here, so
 * nothing is replayed. */
#include "sim.h"

/* The first clock counts wait states on gfx9, and VALU instructions later. */
enum { MAIN_CLOCK, TRANS_CLOCK };
enum { FOR_EVER = 100, MAX_SRCS = 8 };

static bool is_trans(const hd_instr *I)
{
    return hd_amd_unit(I) == AMD_UNIT_TRANS || (I->op >= AMD_V_RCP_F64 && I->op <= AMD_V_SQRT_F64);
}

static bool accesses_lane(const hd_instr *I)
{
    return I->op >= AMD_V_READFIRSTLANE_B32 && I->op <= AMD_V_WRITELANE_B32;
}

static bool waits_for_alu(const hd_instr *I, uint32_t field)
{
    return I->op == AMD_S_WAITCNT_DEPCTR && !(I->src[0].value & field);
}

static bool drains_valu(const hd_instr *I)
{
    return hd_amd_unit(I) >= AMD_UNIT_LDS || waits_for_alu(I, AMD_VA_VDST);
}

static void time_wait(const hd_func *f, const hd_instr *I, hd_issue *issue)
{
    const amd_wait wait = hd_amd_unpack_wait(f, I->src[0].value);
    const amd_wait none = hd_amd_unpack_wait(f, AMD_NO_WAITS);
    issue->leaves[AMD_SIM_VM] = wait.vm;
    issue->leaves[AMD_SIM_LDS] = wait.lgkm;
    issue->waits = (wait.vm < none.vm) << AMD_SIM_VM | (wait.lgkm < none.lgkm) << AMD_SIM_LDS |
                   !wait.vm << AMD_SIM_FLAT_VM | !wait.lgkm << AMD_SIM_SMEM |
                   !wait.lgkm << AMD_SIM_FLAT_LDS;
}

static void time_memory(const hd_func *f, const hd_instr *I, hd_issue *issue)
{
    const amd_format format = hd_amd_op(I->op)->format;
    const bool counts_vm = format != AMD_CACHE && (I->num_dsts || hd_amd_is_gfx9(f));
    if (format == AMD_SMEM)
        issue->writes_late = 1 << AMD_SIM_SMEM;
    else if (format == AMD_FLAT && hd_amd_is_gfx9(f))
        issue->writes_late = 1 << AMD_SIM_FLAT_VM | 1 << AMD_SIM_FLAT_LDS;
    else if (format == AMD_FLAT)
        issue->writes_late = counts_vm << AMD_SIM_VM | 1 << AMD_SIM_LDS;
    else
        issue->overtakes = issue->writes_late =
            format == AMD_DS ? 1 << AMD_SIM_LDS : counts_vm << AMD_SIM_VM;
}

void hd_amd_time(hd_lifter *l)
{
    const hd_instr *I = l->I;
    const amd_unit unit = hd_amd_unit(I);
    hd_ref srcs[MAX_SRCS];
    hd_issue issue = {.srcs = srcs, .num_srcs = I->num_srcs};
    hd_foreach_src(I, s)
        srcs[s] = hd_amd_is_sgpr(I->src[s], AMD_NULL) ? hd_none() : I->src[s];

    if (hd_amd_is_gfx9(l->f)) {
        issue.ticks[MAIN_CLOCK] = I->op == AMD_S_NOP       ? I->src[0].value % 16 + 1
                                  : I->op == AMD_S_SEGMENT ? AMD_SEGMENT_LENGTH
                                                           : 1;
        if (unit == AMD_UNIT_VMEM || accesses_lane(I) || I->mode & AMD_DPP)
            srcs[issue.num_srcs++] = hd_amd_exec(l->f);
    } else {
        issue.ticks[MAIN_CLOCK] = drains_valu(I) ? FOR_EVER : hd_amd_is_valu(I);
    }
    issue.ticks[TRANS_CLOCK] = is_trans(I);

    if (I->op == AMD_S_WAITCNT)
        time_wait(l->f, I, &issue);
    else if (unit >= AMD_UNIT_SMEM)
        time_memory(l->f, I, &issue);
    hd_lift_issue(l, &issue);
}

/* gfx9: a VALU has written an SGPR, and `between` wait states later it is read. */
static const char *scalar_rule(const hd_func *f, const hd_access *now, unsigned between)
{
    const hd_instr *I = now->I;
    const bool is_added_exec = now->operand == I->num_srcs;
    if (hd_amd_unit(I) == AMD_UNIT_VMEM)
        return between < 5 ? "valu-sgpr-vmem" : NULL;
    if (is_added_exec && I->mode & AMD_DPP)
        return between < 5 ? "valu-exec-dpp" : NULL;
    if (!hd_amd_is_valu(I) || between >= 4)
        return NULL;
    if (is_added_exec)
        return f->target->chip == AMD_GFX942 ? "valu-exec-lane" : NULL;

    const char letter = hd_amd_op(I->op)->srcs[now->operand];
    if (letter == 'C')
        return "valu-vcc-div-fmas";
    if (accesses_lane(I) && now->operand == 1)
        return "valu-sgpr-lane-select";
    return f->target->chip == AMD_GFX942 && letter != 'm' && between < 2 ? "valu-sgpr-valu" : NULL;
}

/* gfx942: a VALU reads the VGPR that the one just before it wrote. */
static const char *forwarding_rule(const hd_access *earlier, const hd_access *now)
{
    if (is_trans(earlier->I) && !is_trans(now->I))
        return "trans-forward";
    if (earlier->reg.swizzle || earlier->I->op == AMD_V_FMA_MIXHI_F16)
        return "dst-sel-forward";
    return accesses_lane(now->I) && now->operand == 0 ? "valu-vgpr-readlane" : NULL;
}

static const char *overwrite_rule(const hd_func *f, const hd_access *earlier, const hd_access *now,
                                  const uint32_t *elapsed)
{
    if (earlier->writes || hd_amd_unit(earlier->I) != AMD_UNIT_VMEM)
        return NULL;
    const bool is_wide_data = earlier->reg.file == HD_FILE_LANE && earlier->reg.size > 2;
    const unsigned needed = f->target->chip == AMD_GFX942 ? 2 : 1;
    return is_wide_data && hd_amd_is_valu(now->I) && elapsed[MAIN_CLOCK] <= needed
               ? "wide-store-overwrite"
               : NULL;
}

const char *hd_amd_too_soon(const hd_func *f, const hd_access *earlier, const hd_access *now,
                            const uint32_t elapsed[HD_SIM_CLOCKS])
{
    if (now->writes)
        return hd_amd_is_gfx9(f) ? overwrite_rule(f, earlier, now, elapsed) : NULL;
    if (!hd_amd_is_valu(earlier->I))
        return NULL;

    const unsigned between = elapsed[MAIN_CLOCK] - 1;
    if (!hd_amd_is_gfx9(f)) {
        const bool is_early = is_trans(earlier->I) && between < 6 && elapsed[TRANS_CLOCK] - 1 < 2;
        return hd_amd_is_gfx11(f) && hd_amd_is_valu(now->I) && is_early ? "trans-use" : NULL;
    }
    if (now->reg.file == HD_FILE_UNIFORM)
        return scalar_rule(f, now, between);
    if (now->I->mode & AMD_DPP && now->operand == 0 && between < 2)
        return "valu-vgpr-dpp";
    return f->target->chip == AMD_GFX942 && !between && hd_amd_is_valu(now->I)
               ? forwarding_rule(earlier, now)
               : NULL;
}

/* ---- gfx11 in wave64 ---- */

/* The bits of an SGPR's `mask_state`. */
enum { READ_AS_MASK = 1, SALU_WROTE = 2, VALU_WROTE = 4 };

#define foreach_sgpr(r, n)                                                                         \
    for (unsigned n = (r).value; (r).kind == HD_REG && (r).file == HD_FILE_UNIFORM &&              \
                                 n < (r).value + (r).size && n < AMD_NULL;                         \
         n++)
#define foreach_vgpr(r, n)                                                                         \
    for (unsigned n = (r).value;                                                                   \
         (r).kind == HD_REG && (r).file == HD_FILE_LANE && n < (r).value + (r).size; n++)

static void clear_mask_states(amd_history *h, unsigned first, unsigned end, unsigned bits)
{
    for (unsigned n = first; n < end; n++)
        h->mask_state[n] &= ~bits;
}

static void follow_mask_reads(hd_wave *w, const hd_instr *I, amd_history *h)
{
    const bool is_valu = hd_amd_is_valu(I);
    bool reads_sgpr = false;
    hd_foreach_src(I, s) {
        foreach_sgpr(I->src[s], n) {
            if (h->mask_state[n] & (is_valu ? SALU_WROTE | VALU_WROTE : SALU_WROTE))
                hd_wave_fault(w,
                              "hazard: it reads source %u too soon after an earlier write: rule "
                              "mask-write-%s",
                              s, h->mask_state[n] & SALU_WROTE ? "salu" : "valu");
            reads_sgpr = true;
        }
    }
    if (!is_valu || !reads_sgpr)
        return;
    clear_mask_states(h, 0, AMD_NULL, READ_AS_MASK);
    const char last = hd_amd_op(I->op)->srcs[I->num_srcs - 1];
    foreach_sgpr(I->src[I->num_srcs - 1], n)
        h->mask_state[n] |= last == 'm' || last == 'C' ? READ_AS_MASK : 0;
}

static void check_forwarding(hd_wave *w, const hd_instr *I, const amd_history *h, unsigned early,
                             unsigned late)
{
    const uint32_t first = h->vgpr_writes[early].valu_count,
                   second = h->vgpr_writes[late].valu_count;
    if (first > h->drained && second > first && second - first <= 3 && h->valu_count - second < 5 &&
        h->vgpr_writes[early].exec_writes != h->vgpr_writes[late].exec_writes)
        hd_wave_fault(w, "hazard: it reads v%u and v%u too soon: rule valu-partial-forwarding",
                      early, late);
}

static void follow_vgprs(hd_wave *w, const hd_instr *I, amd_history *h)
{
    hd_foreach_src(I, first)
        hd_foreach_src(I, second)
            foreach_vgpr(I->src[first], early)
                foreach_vgpr(I->src[second], late)
                    check_forwarding(w, I, h, early, late);
    h->valu_count++;
    hd_foreach_dst(I, d) {
        foreach_vgpr(I->dst[d], n) {
            h->vgpr_writes[n].valu_count = h->valu_count;
            h->vgpr_writes[n].exec_writes = h->exec_writes;
        }
    }
}

void hd_amd_follow_history(hd_wave *w, const hd_instr *I, uint32_t *const *result,
                           const uint32_t *const *words)
{
    amd_history *h = w->state;
    const bool is_memory = hd_amd_unit(I) >= AMD_UNIT_SMEM;
    if (drains_valu(I))
        h->drained = h->valu_count;
    if (I->op == AMD_S_WAITCNT_DEPCTR) {
        clear_mask_states(h, 0, AMD_NULL, waits_for_alu(I, AMD_SA_SDST) ? SALU_WROTE : 0);
        clear_mask_states(h, 0, AMD_VCC, waits_for_alu(I, AMD_VA_SDST) ? VALU_WROTE : 0);
        clear_mask_states(h, AMD_VCC, AMD_NULL, waits_for_alu(I, AMD_VA_VCC) ? VALU_WROTE : 0);
    }
    if (!is_memory)
        follow_mask_reads(w, I, h);
    if (hd_amd_is_valu(I))
        follow_vgprs(w, I, h);

    const unsigned writer = is_memory ? 0 : hd_amd_is_valu(I) ? VALU_WROTE : SALU_WROTE;
    hd_foreach_dst(I, d) {
        h->exec_writes +=
            writer == SALU_WROTE && hd_regs_overlap(I->dst[d], hd_amd_sgpr(AMD_EXEC, 2));
        foreach_sgpr(I->dst[d], n)
            h->mask_state[n] = h->mask_state[n] & READ_AS_MASK ? READ_AS_MASK | writer : 0;
    }
}
