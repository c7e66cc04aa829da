/* SGPRs that a VALU's read has marked. A later write to one must be waited for, before an ALU reads
 * it again. Forward data flow finds those writes, and the counters then follow them.
 *
 * On gfx11 in wave64, reading SGPRs as a lane mask marks them: in LLVM's view until they are
 * written, and in ACO's until a VALU reads any SGPR. The compiler obeys both. On gfx12 any read by
 * a VALU marks the pair, until a run of ds_nop. */
#include "hazards.h"

typedef unsigned __int128 marks __attribute__((aligned(8)));

/* What an instruction does to the marks. */
typedef struct mark_step {
    marks reads, writes, sets;
    uint64_t classes;
} mark_step;

static mark_step describe_marks(const hd_func *f, const hd_instr *I)
{
    hd_footprint fp;
    hd_clear_footprint(&fp);
    f->target->hazards->describe(f, I, &fp);
    mark_step step = {.classes = fp.classes};
    const bool in_pairs = hd_amd_is_on(f, ON_1200);
    hd_foreach_span(&fp, span) {
        if (span->first >= AMD_NULL)
            continue;
        const marks bits = (marks)hd_low_mask(span->count) << span->first;
        *(span->writes ? &step.writes : &step.reads) |= bits;
        if (!span->writes && fp.classes & AMD_IS_VALU && (in_pairs || span->roles & AMD_AS_MASK))
            step.sets |= in_pairs ? (marks)3 << (span->first & ~1) : bits;
    }
    return step;
}

/* On gfx11. */
static marks unmarked_by(const mark_step *step, amd_marks_view view)
{
    if (view == AMD_MARKS_OF_LLVM)
        return step->writes;
    return step->classes & AMD_IS_VALU && step->reads ? ~(marks)0 : 0;
}

static marks mark_block(hd_block *B, const mark_step *steps, marks marked, amd_marks_view view)
{
    const hd_func *f = B->func;
    const bool is_gfx12 = hd_amd_is_on(f, ON_1200);
    const marks vcc = (marks)3 << AMD_VCC;
    unsigned nops = 0;
    hd_foreach_in_block(B, I) {
        const mark_step *step = steps++;
        nops = step->classes & AMD_IS_DS_NOP ? nops + 1 : 0;
        if (is_gfx12 && nops >= f->target->wave_size / 8)
            marked = 0;
        if (is_gfx12 && step->classes & (AMD_IS_ENTRY | AMD_IS_CALL))
            marked = ~(marks)0;
        I->control |= (step->reads & marked & ~vcc ? AMD_READS_MARKED_SGPR : 0) |
                      (step->reads & marked & vcc ? AMD_READS_MARKED_VCC : 0);
        marked |= is_gfx12 ? step->sets : 0;
        I->control |= step->writes & marked ? AMD_WRITES_MARKED : 0;
        if (!is_gfx12)
            marked = (marked & ~unmarked_by(step, view)) | step->sets;
    }
    return marked;
}

void hd_amd_mark_scalars(hd_func *f, amd_marks_view view)
{
    if (!hd_amd_has_marks(f))
        return;
    hd_vec(mark_step) steps = {0};
    uint32_t *first_step = hd_new(&f->scratch, uint32_t, f->blocks.count);
    hd_foreach_block(f, B) {
        first_step[B->index] = steps.count;
        hd_foreach_in_block(B, I)
            hd_push(&f->scratch, steps, describe_marks(f, I));
    }

    marks *entry = hd_new(&f->scratch, marks, f->blocks.count);
    for (bool again = steps.count; again;) {
        again = false;
        hd_foreach_block(f, B) {
            const marks out = mark_block(B, steps.at + first_step[B->index], entry[B->index], view);
            hd_foreach_succ(B, HD_WAVE_GRAPH, S) {
                again |= S->index <= B->index && out & ~entry[S->index];
                entry[S->index] |= out;
            }
        }
    }
}

/* ---- What the marks add to a footprint ---- */

/* gfx12 has more ways than a wait to settle writes to marked registers. */
static void add_implied_waits(const hd_instr *I, hd_footprint *fp, bool writes_vcc)
{
    uint8_t *count = fp->waits.count;
    if (fp->classes & (AMD_IS_SMEM | AMD_IS_BUFFER))
        memset(count + AMD_SA_SDST_CNT, 0, AMD_VA_VDST_CNT - AMD_SA_SDST_CNT);
    if (fp->classes & AMD_IS_CALL)
        return;
    if (fp->classes & AMD_IS_SALU && I->control & AMD_READS_MARKED_SGPR)
        count[AMD_VA_SDST_CNT] = 0;
    if (fp->classes & AMD_IS_SALU && I->control & AMD_READS_MARKED_VCC)
        count[AMD_VA_VCC_CNT] = 0;
    if (writes_vcc)
        fp->waits_after.count[fp->classes & AMD_IS_SALU ? AMD_VA_VCC_CNT : AMD_SA_VCC_CNT] = 0;
}

/* A write to a marked SGPR stays pending, for ALU readers only, so it has units of its own. */
void hd_amd_add_marked_writes(const hd_func *f, const hd_instr *I, hd_footprint *fp)
{
    const bool is_valu = fp->classes & AMD_IS_VALU, is_call = fp->classes & AMD_IS_CALL;
    bool writes_vcc = false;
    const unsigned count = fp->classes & (AMD_IS_SALU | AMD_IS_VALU) ? fp->num_spans : 0;
    for (unsigned i = 0; i < count; i++) {
        const hd_span span = fp->spans[i];
        if (span.first >= AMD_NULL)
            continue;
        if (!span.writes) {
            hd_touch(fp, (hd_span){AMD_SALU_WRITE_UNITS + span.first, span.count});
            if (is_valu)
                hd_touch(fp, (hd_span){AMD_VALU_WRITE_UNITS + span.first, span.count});
        } else if (I->control & AMD_WRITES_MARKED && !is_call) {
            const bool is_vcc = span.first / 2 == AMD_VCC / 2;
            const hd_event event = {(is_valu ? AMD_VA_SDST_CNT : AMD_SA_SDST_CNT) + is_vcc,
                                    .writes_in_order = 1};
            const unsigned first =
                (is_valu ? AMD_VALU_WRITE_UNITS : AMD_SALU_WRITE_UNITS) + span.first;
            hd_touch(fp, (hd_span){first, span.count, true, hd_add_event(fp, event)});
            writes_vcc |= is_vcc;
        }
    }
    if (is_call) {
        hd_touch(fp, (hd_span){AMD_SALU_WRITE_UNITS, AMD_NULL});
        if (hd_amd_is_on(f, ON_1200))
            hd_touch(fp, (hd_span){AMD_VALU_WRITE_UNITS, AMD_NULL});
    }
    if (hd_amd_is_on(f, ON_1200))
        add_implied_waits(I, fp, writes_vcc);
}
