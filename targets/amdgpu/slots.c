/* Work in place of the no-ops that gfx9 needs.
 *
 *    v1 = v_mov 0x42000000             s0 = v_cmp v2, v3
 *    s0 = v_cmp v2, v3          =>     v1 = v_mov 0x42000000
 *    v4 = v_cndmask 0, v1, s0          v5 = v_add v2, v3
 *    v5 = v_add v2, v3                 v4 = v_cndmask 0, v1, s0
 *
 * The scheduler fills most such slots, by the latencies given here. The pass sees to those that it
 * cannot: copies and registers are known only after allocation, and a wait for memory, which the
 * scheduler counts as time, is no distance. `insert-hazards` cures what stays open. Linear. */
#include "heddle/pass.h"
#include "hooks.h"

enum { REACH = 10 }; /* how far away work is looked for */

/* The wait states that rules.c asks for after a VALU's write to an SGPR. */
enum { SGPR_TO_VALU = 2, VCC_TO_DIV_FMAS = 4, SGPR_TO_VMEM = 5, LONGEST = SGPR_TO_VMEM };

/* An instruction takes as long to issue as its result takes to arrive, so only the rules count. */
unsigned hd_amd_gfx9_latency(const hd_func *f, const hd_instr *producer, const hd_instr *consumer,
                             unsigned s)
{
    if (hd_amd_unit(producer) >= AMD_UNIT_SMEM)
        return hd_info(f, producer)->latency;
    if (!hd_amd_is_valu(producer))
        return 1;

    const bool is_cdna = f->target->chip == AMD_GFX942, is_vgpr = hd_amd_is_vgpr(consumer->src[s]);
    /* An access that follows its address at once does not join a run; see breaks_run. */
    if (hd_amd_unit(consumer) == AMD_UNIT_VMEM)
        return is_vgpr ? 0 : 1 + SGPR_TO_VMEM;
    if (!hd_amd_is_valu(consumer))
        return 1;
    if (is_vgpr)
        return 1 + (is_cdna && (hd_amd_unit(producer) == AMD_UNIT_TRANS ||
                                hd_is(f, consumer, HD_IS_CONVERGENT)));
    if (hd_amd_op(consumer->op)->srcs[s] == 'C')
        return 1 + VCC_TO_DIV_FMAS;
    return 1 + (is_cdna ? SGPR_TO_VALU : 0);
}

static bool writes(const hd_instr *I, const hd_ref *regs, unsigned count)
{
    hd_foreach_dst(I, d)
        for (unsigned i = 0; i < count; i++)
            if (hd_regs_overlap(I->dst[d], regs[i]))
                return true;
    return false;
}

static bool feeds(const hd_instr *I, const hd_instr *reader)
{
    return writes(I, reader->src, reader->num_srcs);
}

static bool has_late_result(const hd_instr *I)
{
    return hd_amd_unit(I) == AMD_UNIT_TRANS ||
           (hd_amd_is_valu(I) && I->num_dsts && !hd_amd_is_vgpr(I->dst[I->num_dsts - 1]));
}

static bool is_wall(const hd_func *f, const hd_instr *I)
{
    return hd_amd_unit(I) == AMD_UNIT_NONE || hd_amd_unit(I) == AMD_UNIT_CONTROL ||
           hd_is(f, I, HD_IS_PINNED) || writes(I, HD_REFS(hd_amd_exec(f)));
}

/* Whether it is plain arithmetic that can pass all from `first` up to `end`. */
static bool can_pass(const hd_instr *filler, const hd_instr *first, const hd_instr *end)
{
    if ((hd_amd_unit(filler) != AMD_UNIT_SALU && !hd_amd_is_valu(filler)) ||
        hd_is(filler->block->func, filler, HD_IS_WRITES | HD_IS_CONVERGENT))
        return false;
    for (const hd_instr *I = first; I != end; I = I->next)
        if (feeds(I, filler) || feeds(filler, I) || writes(I, filler->dst, filler->num_dsts))
            return false;
    return true;
}

/* Moves an instruction from above `producer` to just below it, unless it fills a slot already. */
static bool sink_work(hd_instr *producer)
{
    hd_instr *filler = producer->prev;
    for (unsigned n = 0; n < REACH && filler && !filler->position; n++, filler = filler->prev) {
        if (is_wall(filler->block->func, filler))
            break;
        if (!has_late_result(filler) && can_pass(filler, filler->next, producer->next)) {
            hd_builder b = hd_before(producer->next);
            hd_move(&b, filler);
            return true;
        }
    }
    return false;
}

/* Moves a later one to just above `consumer`, but past no access, which its waits would delay. */
static bool raise_work(hd_instr *consumer)
{
    hd_instr *filler = consumer->next;
    for (unsigned n = 0; n < REACH && filler; n++, filler = filler->next) {
        if (is_wall(filler->block->func, filler) || hd_amd_unit(filler->prev) >= AMD_UNIT_SMEM)
            break;
        if (can_pass(filler, consumer, filler) && !feeds(consumer->prev, filler) &&
            !(consumer->prev->prev && feeds(consumer->prev->prev, filler))) {
            hd_builder b = hd_before(consumer);
            hd_move(&b, filler);
            return true;
        }
    }
    return false;
}

static unsigned distance_needed(const hd_instr *producer, const hd_instr *consumer)
{
    unsigned latency = 1;
    hd_foreach_src(consumer, s)
        if (writes(producer, &consumer->src[s], 1))
            latency =
                HD_MAX(latency, hd_amd_gfx9_latency(producer->block->func, producer, consumer, s));
    return latency - 1;
}

/* `position` marks the instructions that keep a distance. */
static void fill_after(hd_instr *producer)
{
    hd_instr *I = producer->next;
    for (unsigned distance = 0; I && distance < LONGEST; distance++, I = I->next) {
        const unsigned needed = distance_needed(producer, I);
        while (distance < needed && (sink_work(producer) || raise_work(I)))
            distance++;
        for (hd_instr *between = producer; needed && between != I; between = between->next)
            between->position = true;
    }
}

/* A page fault replays a run of accesses, so none of them may overwrite what one reads. */
static bool breaks_run(const hd_instr *I)
{
    const amd_unit unit = hd_amd_unit(I);
    if (unit != AMD_UNIT_SMEM && unit != AMD_UNIT_VMEM)
        return false;
    const hd_instr *earlier = I->prev;
    for (unsigned n = 0; n < REACH && earlier && hd_amd_unit(earlier) == unit; n++) {
        if (earlier->num_dsts &&
            (!I->num_dsts || feeds(I, I) || feeds(I, earlier) || feeds(earlier, earlier)))
            return true;
        earlier = earlier->prev;
    }
    return false;
}

static bool fill_slots(hd_func *f)
{
    if (!hd_amd_is_gfx9(f))
        return false;
    hd_foreach_block(f, B) {
        hd_foreach_in_block(B, I)
            I->position = false;
        for (hd_instr *I = B->first; I; I = I->next) {
            if (has_late_result(I))
                fill_after(I);
            else if (breaks_run(I) && sink_work(I->prev))
                I->prev->position = true;
        }
    }
    return true;
}

HD_PASS("amd-fill-slots", fill_slots, .summary = "put work where gfx9 would need no-ops",
        .only_for = hd_amd_op_infos, .stages = HD_AT_ALLOCATED, .keeps = HD_CFG);
