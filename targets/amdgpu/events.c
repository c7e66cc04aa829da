/* The counters, and the part of a footprint that follows from the rest: which of them it feeds. */
#include "encoding.h"
#include "hazards.h"

/* clang-format off */
#define VECTOR_LOAD "a vector load's result is not there until a wait says so"
#define LOCAL_LOAD "a local or scalar load's result is not there until a wait says so"
#define EXPCNT {"expcnt", "an export's sources, or a parameter's register, are in use until a wait says so", 6}
#define MASK_WRITE(unit) "a" unit "'s write to an SGPR that was read as a lane mask is not waited for"
#define MARKED_WRITE(unit) "a" unit "'s write to an SGPR that a VALU has read is not waited for"

const hd_counter hd_amd_gfx9_counters[AMD_NUM_COUNTERS] = {
    {"vmcnt", VECTOR_LOAD, 62}, {"lgkmcnt", LOCAL_LOAD, 14}, EXPCNT,
};

const hd_counter hd_amd_rdna_counters[AMD_NUM_COUNTERS] = {
    {"vmcnt", VECTOR_LOAD, 62}, {"lgkmcnt", LOCAL_LOAD, 62}, EXPCNT,
    [AMD_SA_SDST_CNT] = {"mask-write-salu", MASK_WRITE("n SALU")}, {"mask-write-salu", MASK_WRITE("n SALU")},
    {"mask-write-valu", MASK_WRITE(" VALU")}, {"mask-write-valu", MASK_WRITE(" VALU")},
};

const hd_counter hd_amd_gfx12_counters[AMD_NUM_COUNTERS] = {
    {"loadcnt", VECTOR_LOAD, 62}, {"dscnt", LOCAL_LOAD, 62}, EXPCNT, {"samplecnt", VECTOR_LOAD, 62},
    {"bvhcnt", VECTOR_LOAD, 6}, {"kmcnt", LOCAL_LOAD, 30},
    {"sgpr-read-salu-write", MARKED_WRITE("n SALU")}, {"sgpr-read-salu-write", MARKED_WRITE("n SALU")},
    {"sgpr-read-valu-write", MARKED_WRITE(" VALU")}, {"vcc-read-valu-write", MARKED_WRITE(" VALU")},
};
/* clang-format on */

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
    uint32_t bits = AMD_NO_WAITS;
    for (size_t i = 0; i < HD_COUNT(depctr_fields); i++)
        if (waits.count[depctr_fields[i].counter] != HD_NO_WAIT)
            bits &= ~depctr_fields[i].mask;
    return bits;
}

bool hd_amd_has_result(const hd_footprint *fp)
{
    hd_foreach_span(fp, span)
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

/* The classes that follow from touching this scalar register. */
static uint64_t scalar_classes(hd_span span, bool is_valu)
{
    const bool is_exec = span.first >= AMD_EXEC;
    const uint64_t mask = span.roles & AMD_AS_MASK ? AMD_READS_MASK : 0;
    if (!is_valu)
        return mask | (!is_exec ? 0 : span.writes ? AMD_SALU_WRITES_EXEC : AMD_READS_EXEC);
    return mask | (span.writes ? AMD_VALU_WRITES_SCALAR | (is_exec ? AMD_VALU_WRITES_EXEC : 0) : 0);
}

void hd_amd_complete(const hd_func *f, const hd_instr *I, hd_footprint *fp)
{
    uint64_t classes = fp->classes;
    const bool is_valu = classes & AMD_IS_VALU;
    if (is_valu)
        classes |= (classes & AMD_IS_MFMA ? 0 : AMD_IS_PLAIN_VALU) |
                   (classes & AMD_IS_TRANS ? 0 : AMD_IS_NOT_TRANS);
    hd_foreach_span(fp, span)
        if (span->first < AMD_SCALAR_UNITS)
            classes |= scalar_classes(*span, is_valu);
    fp->classes = classes;
    if (!is_valu)
        add_memory_events(f, I, fp);
    if (hd_amd_has_marks(f))
        hd_amd_add_marked_writes(f, I, fp);
}
