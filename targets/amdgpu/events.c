/* The part of a footprint that follows from the rest: which counters an instruction feeds. */
#include "encoding.h"
#include "hazards.h"

/* Orders of events within a counter; exports have one for each kind of target from EXPORTS on. */
enum { UNORDERED, IN_ORDER, GDS, PARAMETERS, EXPORTS };

static const struct {
    uint8_t counter;
    uint16_t mask;
} depctr_fields[] = {
    {AMD_SA_SDST_CNT, AMD_SA_SDST}, {AMD_SA_VCC_CNT, AMD_SA_SDST},  {AMD_VA_SDST_CNT, AMD_VA_SDST},
    {AMD_VA_VCC_CNT, AMD_VA_VCC},   {AMD_VA_VDST_CNT, AMD_VA_VDST}, {AMD_VM_VSRC_CNT, AMD_VM_VSRC},
};

void hd_amd_unpack_depctr(uint32_t bits, hd_waits *waits)
{
    for (size_t i = 0; i < HD_COUNT(depctr_fields); i++)
        if (!(bits & depctr_fields[i].mask))
            waits->count[depctr_fields[i].counter] = 0;
}

uint32_t hd_amd_pack_depctr(hd_waits waits)
{
    uint32_t bits = 0xffff;
    for (size_t i = 0; i < HD_COUNT(depctr_fields); i++)
        if (waits.count[depctr_fields[i].counter] != HD_NO_WAIT)
            bits &= ~depctr_fields[i].mask;
    return bits;
}

bool hd_amd_has_result(const hd_footprint *fp)
{
    hd_amd_foreach_span(fp, span)
        if (span->writes && span->roles)
            return true;
    return false;
}

/* Ties the event to the spans that are written, or else read, in one of these roles. */
static void add_event(hd_footprint *fp, hd_event event, bool writes, unsigned roles)
{
    uint8_t bit = hd_add_event(fp, event);
    for (hd_span *span = fp->spans; span < fp->spans + fp->num_spans; span++)
        if (span->writes == writes && span->roles & roles)
            span->late |= bit;
}

/* From gfx10 on, stores have a counter of their own, on which no register depends. */
static void add_vector_memory_events(const hd_func *f, hd_footprint *fp)
{
    const uint64_t is = fp->classes;
    const bool is_gcn = hd_amd_is_on(f, ON_GCN), is_gfx12 = hd_amd_is_on(f, ON_1200);
    const uint8_t order = is & AMD_IS_FLAT && is_gcn ? UNORDERED : IN_ORDER;
    if (is & AMD_IS_FLAT)
        add_event(fp, (hd_event){AMD_LGKMCNT, order}, true, AMD_AS_VECTOR);
    if (is & AMD_IS_UNCOUNTED || !(is_gcn || is & AMD_IS_COUNTED_LOAD || hd_amd_has_result(fp)))
        return;

    const uint8_t kind = is & AMD_IS_SAMPLE ? AMD_SAMPLECNT
                         : is & AMD_IS_BVH  ? AMD_BVHCNT
                                            : AMD_VMCNT;
    const hd_event event = {is_gfx12 ? kind : AMD_VMCNT, order,
                            .writes_in_order = is_gfx12 || !order ? 0 : kind + 1};
    add_event(fp, event, true, AMD_AS_VECTOR);
}

static void add_memory_events(const hd_func *f, const hd_instr *I, hd_footprint *fp)
{
    const uint64_t is = fp->classes;
    if (is & (AMD_IS_SMEM | AMD_IS_MESSAGE)) {
        add_event(fp, (hd_event){hd_amd_is_on(f, ON_1200) ? AMD_KMCNT : AMD_LGKMCNT}, true,
                  AMD_AS_SCALAR);
    } else if (is & AMD_IS_VMEM) {
        add_vector_memory_events(f, fp);
    } else if (is & AMD_IS_GDS) {
        add_event(fp, (hd_event){AMD_LGKMCNT, GDS}, true, AMD_AS_VECTOR);
        add_event(fp, (hd_event){AMD_EXPCNT, GDS}, false, AMD_AS_VECTOR);
    } else if (is & AMD_IS_DS && !(is & AMD_IS_UNCOUNTED)) {
        add_event(fp, (hd_event){AMD_LGKMCNT, IN_ORDER, .writes_in_order = 1}, true, AMD_AS_VECTOR);
    } else if (is & AMD_IS_LDS_DIRECT) {
        add_event(fp, (hd_event){AMD_EXPCNT, PARAMETERS, .writes_in_order = 1}, true,
                  AMD_AS_VECTOR);
    } else if (is & AMD_IS_EXPORT) {
        add_event(fp, (hd_event){AMD_EXPCNT, EXPORTS + I->variant}, false,
                  AMD_AS_VECTOR | AMD_AS_EXEC);
    }
}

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
static void add_marked_writes(const hd_func *f, const hd_instr *I, hd_footprint *fp)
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

static bool has_marks(const hd_func *f)
{
    return hd_amd_is_on(f, ON_1200) || (hd_amd_is_on(f, ON_1100) && f->target->wave_size == 64);
}

void hd_amd_complete(const hd_func *f, const hd_instr *I, hd_footprint *fp)
{
    const bool is_valu = fp->classes & AMD_IS_VALU;
    if (is_valu)
        fp->classes |= (fp->classes & AMD_IS_MFMA ? 0 : AMD_IS_PLAIN_VALU) |
                       (fp->classes & AMD_IS_TRANS ? 0 : AMD_IS_NOT_TRANS);
    hd_amd_foreach_span(fp, span) {
        if (span->first >= AMD_SCALAR_UNITS)
            continue;
        const bool is_exec = span->first >= AMD_EXEC;
        if (span->writes && is_valu)
            fp->classes |= AMD_VALU_WRITES_SCALAR | (is_exec ? AMD_VALU_WRITES_EXEC : 0);
        else if (is_exec && !is_valu)
            fp->classes |= span->writes ? AMD_SALU_WRITES_EXEC : AMD_READS_EXEC;
        fp->classes |= span->roles & AMD_AS_MASK ? AMD_READS_MASK : 0;
    }
    if (!is_valu)
        add_memory_events(f, I, fp);
    if (has_marks(f))
        add_marked_writes(f, I, fp);
}

/* ---- Marks. On gfx11 in wave64, reading SGPRs as a lane mask marks them: in LLVM's view until
 * they are written, and in ACO's until a VALU reads any SGPR. The compiler obeys both. On gfx12 any
 * read by a VALU marks the pair, until a run of ds_nop. ---- */

typedef unsigned __int128 marks __attribute__((aligned(8)));

/* What an instruction does to the marks. */
typedef struct mark_step {
    marks reads, writes, sets;
    uint64_t classes;
} mark_step;

static mark_step describe_marks(const hd_func *f, const hd_instr *I)
{
    hd_footprint fp = {0};
    f->target->hazards->describe(f, I, &fp);
    mark_step step = {.classes = fp.classes};
    const bool in_pairs = hd_amd_is_on(f, ON_1200);
    hd_amd_foreach_span(&fp, span) {
        if (span->first >= AMD_NULL)
            continue;
        const marks bits = (marks)hd_low_mask(span->count) << span->first;
        *(span->writes ? &step.writes : &step.reads) |= bits;
        if (!span->writes && fp.classes & AMD_IS_VALU && (in_pairs || span->roles & AMD_AS_MASK))
            step.sets |= in_pairs ? (marks)3 << (span->first & ~1) : bits;
    }
    return step;
}

static marks mark_block(hd_block *B, const mark_step *steps, marks marked, bool like_aco)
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
        const bool valu_reads = step->classes & AMD_IS_VALU && step->reads;
        if (!is_gfx12)
            marked = (like_aco ? (valu_reads ? 0 : marked) : marked & ~step->writes) | step->sets;
    }
    return marked;
}

void hd_amd_mark_scalars(hd_func *f, bool like_aco)
{
    if (!has_marks(f))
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
            const marks out =
                mark_block(B, steps.at + first_step[B->index], entry[B->index], like_aco);
            hd_foreach_succ(B, HD_WAVE_GRAPH, S) {
                again |= S->index <= B->index && out & ~entry[S->index];
                entry[S->index] |= out;
            }
        }
    }
}
