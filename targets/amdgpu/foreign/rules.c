/* The rules for instructions that heddle itself never emits.
 *
 * An instruction here has its classes in `mode`, a number for its mnemonic in `offset` (a scalar
 * access has one for its address), and in `variant` an MFMA's passes or a load's wait_vdst. */
#include "foreign.h"

#define NEEDED(name)                                                                               \
    static unsigned name(const hd_func *f, const hd_instr *producer, hd_span produced,             \
                         const hd_instr *consumer, hd_span consumed)
#define COUNTS(name)                                                                               \
    static unsigned name(const hd_func *f, const hd_instr *I, const hd_footprint *fp)

static bool is(const hd_instr *I, uint64_t classes)
{
    return I && I->mode & classes;
}

static void insert(const hd_hazard *hazard, unsigned cure)
{
    hazard->consumer->block->func->target->hazards->insert(hazard->consumer, cure);
}

/* ---- MFMA on gfx90a, gfx942 and gfx950 ---- */

/* The table's columns. An f64 MFMA has 4 or 16 passes, by its shape. */
static unsigned by_kind(const hd_func *f, const hd_instr *mfma, unsigned on_90a, unsigned sgemm,
                        unsigned xdl, unsigned f64_small, unsigned f64_large)
{
    if (is(mfma, AMD_IS_DGEMM))
        return mfma->variant == 4 ? f64_small : f64_large;
    return hd_amd_is_on(f, ON_90A) ? on_90a : is(mfma, AMD_IS_XDL) ? xdl : sgemm;
}

static unsigned slower_on_950(const hd_func *f, const hd_instr *mfma)
{
    return hd_amd_is_on(f, ON_950) && mfma->variant != 2;
}

static unsigned result_distance(const hd_func *f, const hd_instr *mfma, unsigned f64_small,
                                unsigned f64_large)
{
    const unsigned p = mfma->variant;
    return by_kind(f, mfma, p + 3, p + 2, p + 3 + slower_on_950(f, mfma), f64_small, f64_large);
}

NEEDED(result_read)
{
    return result_distance(f, producer, 6, hd_amd_is_on(f, ON_950) ? 19 : 11);
}

NEEDED(result_stored)
{
    return result_distance(f, producer, 9, 18);
}

NEEDED(result_overwritten)
{
    return result_distance(f, producer, 6, 11);
}

static bool is_exactly(hd_span a, hd_span b)
{
    return a.first == b.first && a.count == b.count;
}

NEEDED(accumulate_chain)
{
    const unsigned short_one = producer->variant == 2 ? 2 : 0;
    const unsigned f64_small = producer->offset == consumer->offset ? 4 : 0;
    return is_exactly(produced, consumed)
               ? by_kind(f, producer, 0, short_one, short_one, f64_small, 0)
               : 0;
}

static unsigned overlap_distance(const hd_func *f, const hd_instr *producer,
                                 const hd_instr *consumer, unsigned sgemm_to_xdl)
{
    const unsigned p = producer->variant, late = hd_amd_is_on(f, ON_950);
    if (is(consumer, AMD_IS_XDL))
        return by_kind(f, producer, p, sgemm_to_xdl, p + 1 + late, 0, 0);
    return by_kind(f, producer, p + 1, p, p + 1 + slower_on_950(f, producer), 4, late ? 17 : 9);
}

NEEDED(addend_overlaps)
{
    return is_exactly(produced, consumed) ? 0 : overlap_distance(f, producer, consumer, 0);
}

/* The manual lets only equally long instructions chain, and gives an SGEMM no free pass to an XDL.
 */
NEEDED(addend_overlaps_by_manual)
{
    if (is_exactly(produced, consumed) && producer->variant == consumer->variant)
        return 0;
    return overlap_distance(f, producer, consumer, producer->variant);
}

NEEDED(addend_overwritten)
{
    return by_kind(f, producer, producer->variant - 1, 0, producer->variant - 1, 0, 0);
}

NEEDED(not_from_dot)
{
    return is(producer, AMD_IS_DOT) ? 0 : 2;
}

NEEDED(dgemm_between)
{
    return is(producer->next, AMD_IS_DGEMM) || is(consumer->prev, AMD_IS_DGEMM) ? 2 : 0;
}

/* ---- MFMA on gfx908 ---- */

NEEDED(only_vgprs)
{
    return consumed.first < AMD_ACCUMULATOR_UNITS ? 2 : 0;
}

NEEDED(overlap_908)
{
    return is_exactly(produced, consumed) ? 0 : 2;
}

NEEDED(result_read_908)
{
    return producer->variant + 2;
}

NEEDED(result_overwritten_908)
{
    return producer->variant - 1;
}

NEEDED(addend_overwritten_908)
{
    return producer->variant == 2 ? 0 : producer->variant - 3;
}

NEEDED(written_accumulator)
{
    return consumed.roles & AMD_AS_ADDEND ? 1 : 3;
}

NEEDED(accumulator_move_between)
{
    const uint64_t moves = AMD_IS_ACC_READ | AMD_IS_ACC_WRITE;
    return is(producer->next, moves) || (consumer->prev != producer && is(consumer->prev, moves))
               ? 2
               : 0;
}

/* ---- gfx10 and later. An instruction that counts at all cures. ---- */

static bool waits_for_everything(const hd_footprint *fp)
{
    const uint8_t *count = fp->waits.count;
    return !(count[AMD_VMCNT] | count[AMD_LGKMCNT] | count[AMD_EXPCNT]);
}

COUNTS(ends_source_reads)
{
    return fp->classes & AMD_IS_VALU || !fp->waits.count[AMD_VM_VSRC_CNT] ||
           waits_for_everything(fp);
}

COUNTS(ends_vector_source_reads)
{
    return fp->classes & AMD_IS_EXPORT || ends_source_reads(f, I, fp);
}

COUNTS(ends_scalar_load_reads)
{
    return fp->classes & AMD_IS_SALU_WORK || !fp->waits.count[AMD_LGKMCNT];
}

COUNTS(ends_exec_reads)
{
    return fp->classes & AMD_VALU_WRITES_SCALAR || !fp->waits.count[AMD_SA_SDST_CNT];
}

COUNTS(ends_scalar_stores)
{
    return !fp->waits.count[AMD_LGKMCNT];
}

COUNTS(valu_instructions)
{
    return (fp->classes & AMD_IS_VALU) != 0;
}

COUNTS(wait_states_or_a_cure)
{
    return fp->classes & (AMD_IS_VALU | AMD_IS_WAIT) ? 3 : f->target->hazards->cycles(f, I);
}

NEEDED(same_address)
{
    return producer->offset == consumer->offset && !is(consumer, AMD_IS_SCALAR_STORE);
}

/* The state says whether a branch has been passed. */
static bool visit_branch(hd_search *search, void *state, hd_instr *I)
{
    const uint64_t kinds = AMD_IS_VMEM | AMD_IS_DS;
    const amd_hunt *hunt = search->data;
    bool *branched = state;
    *branched |= is(I, AMD_IS_BRANCH);
    if (*branched && is(I, kinds & ~hunt->consumer->classes))
        return hd_amd_found(search, I, 0, 1);
    return !is(I, kinds | AMD_WAITS_FOR_STORES);
}

static bool find_branch_between(hd_hazard_engine *engine, hd_hazard *hazard)
{
    return hd_amd_hunt(engine, hazard, visit_branch, sizeof(bool));
}

typedef struct direct_path {
    uint8_t valu, trans;
} direct_path;

enum { MOST_VALU_IN_FLIGHT = 15 };

static bool visit_direct(hd_search *search, void *state, hd_instr *I)
{
    const amd_hunt *hunt = search->data;
    const hd_footprint *fp = hd_footprint_of(hunt->engine, I);
    const unsigned allowed = hunt->hazard->consumer->variant;
    direct_path *path = state;
    if (!(fp->classes & AMD_IS_VALU))
        return !hd_amd_drains(fp);

    /* A transcendental finishes out of turn, so then only a count of zero says anything. */
    path->trans |= (fp->classes & AMD_IS_TRANS) != 0;
    const unsigned safe = path->trans ? 0 : path->valu;
    hd_foreach_span(fp, span)
        if (hd_spans_overlap(*span, hunt->consumer->spans[0]))
            return allowed > safe && hd_amd_found(search, I, safe, allowed);
    return ++path->valu < MOST_VALU_IN_FLIGHT;
}

static bool find_direct_overwrite(hd_hazard_engine *engine, hd_hazard *hazard)
{
    return hd_amd_hunt(engine, hazard, visit_direct, sizeof(direct_path));
}

static bool always(hd_hazard_engine *engine, hd_hazard *hazard)
{
    return true;
}

#define CURE(name, action)                                                                         \
    static void name(const hd_hazard *hazard)                                                      \
    {                                                                                              \
        action;                                                                                    \
    }

CURE(wait_for_sources, hd_amd_wait_for(hazard->consumer, AMD_VM_VSRC_CNT))
CURE(wait_for_salu, hd_amd_wait_for(hazard->consumer, AMD_SA_SDST_CNT))
CURE(wait_for_scalar_memory, hd_amd_wait_for(hazard->consumer, AMD_LGKMCNT))
CURE(wait_for_stores, insert(hazard, AMD_CURE_STORE_WAIT))
CURE(move_to_null, insert(hazard, AMD_CURE_NULL_MOVE))
CURE(add_v_nop, insert(hazard, AMD_CURE_V_NOP))
CURE(give_up, insert(hazard, AMD_NO_CURE))

#define MEMORY (AMD_IS_VMEM | AMD_IS_DS)
#define RAW HD_READ_AFTER_WRITE
#define WAR HD_WRITE_AFTER_READ
#define WAW HD_WRITE_AFTER_WRITE
#define ANY HD_ANY_OPERANDS

/* clang-format off */
#define RESULT_READ "mfma-result-valu-read", "a VALU reads an MFMA's result before it is written"
#define RESULT_OVERWRITE "mfma-result-overwrite", "an MFMA's result would land after a later write"
#define RESULT_FACTOR "mfma-result-srcab", "an MFMA reads another's result as A or B before it is written"
#define ADDEND_OVERLAP "mfma-result-srcc-overlap", "an MFMA's C overlaps an earlier result, and cannot be forwarded"
#define ADDEND_OVERWRITE "mfma-srcc-overwrite", "an MFMA's C is overwritten before it has been read"
#define VALU_MFMA "valu-vgpr-mfma", "the matrix unit reads a register before a VALU's write to it has landed"
#define EXEC_MFMA "valu-exec-mfma", "the matrix unit runs before a VALU's write to EXEC has landed"
#define VMEM_DIRECT "vmem-lds-direct", "a load from LDS overwrites a VGPR that a memory instruction still uses"
#define DENORM_MODE "fp-atomic-denorm-mode", "s_denorm_mode would change the mode of an earlier float atomic"

const hd_rule hd_amd_more_rules[] = {
    {"setreg-vskip", "a vector instruction runs before s_setreg has changed MODE.vskip",
     ON_GCN | IF_UNLIKE_LLVM, AMD_SETS_VSKIP, AMD_IS_VALU | MEMORY | AMD_IS_EXPORT, ANY, .distance = 2},
    {"setreg-trapsts-rfe", "s_rfe runs before s_setreg has changed TRAPSTS",
     ON_GCN, AMD_IS_SALU, AMD_IS_RFE, RAW, 0, AMD_AS_ZERO_FLAG, .distance = 1},
    {"valu-zero-flag", "vccz or execz is read as data before a VALU's write has updated it",
     ON_GCN | IF_UNLIKE_LLVM, AMD_IS_VALU, AMD_IS_VALU, RAW, 0, AMD_AS_ZERO_FLAG, .distance = 5},
    {AMD_WIDE_STORE_RULE,
     ON_CDNA3 | IF_UNLIKE_LLVM, AMD_IS_STORE, AMD_IS_VALU, WAR, AMD_AS_WIDE_DATA_AT_SGPR, .distance = 1},
    {AMD_PART_FORWARD_RULE, ON_CDNA3 | IF_LIKE_LLVM, AMD_HAS_OP_SEL_HI, AMD_IS_VALU, RAW, 0, AMD_AS_VECTOR, .distance = 1},
    {AMD_PART_FORWARD_RULE, ON_CDNA3 | IF_LIKE_LLVM, AMD_WRITES_PART | AMD_HAS_OP_SEL_HI, AMD_IS_VALU, WAW, 0, AMD_AS_VECTOR,
     .distance = 1},
    {"vcmpx-permlane-swap", "lanes are swapped before v_cmpx's write to EXEC has landed",
     ON_950, AMD_VALU_WRITES_EXEC, AMD_IS_PERMLANE_SWAP, ANY, .distance = 4},
    {"valu-vgpr-permlane-swap", "lanes are swapped before a VALU's write to their register has landed",
     ON_950, AMD_IS_VALU, AMD_IS_PERMLANE_SWAP, RAW, .distance = 2},
    {"shift64-last-vgpr", "a 64-bit shift takes its amount from the last VGPR of the allocation; use another",
     ON_90A, 0, AMD_IS_FORBIDDEN, .find = always, .cure = give_up},

    {RESULT_READ, ON_CDNA2_UP, AMD_IS_MFMA, AMD_IS_PLAIN_VALU, RAW, .shadowed = true, 20, result_read},
    {"mfma-result-memory-read", "a memory instruction reads an MFMA's result before it is written",
     ON_CDNA2_UP, AMD_IS_MFMA, MEMORY | AMD_IS_EXPORT, RAW, .shadowed = true, 20, result_stored},
    {RESULT_OVERWRITE, ON_CDNA2_UP, AMD_IS_MFMA, AMD_IS_PLAIN_VALU | MEMORY, WAW, .shadowed = true, 20, result_overwritten},
    {RESULT_OVERWRITE, ON_950 | IF_UNLIKE_LLVM, AMD_IS_DGEMM, AMD_IS_PLAIN_VALU | MEMORY, WAW, .shadowed = true, 20, result_read},
    {RESULT_FACTOR, ON_CDNA2_UP, AMD_IS_MFMA, AMD_IS_MFMA, RAW, 0, AMD_AS_FACTOR, true, 20, result_read},
    {"mfma-accumulate-chain", "an MFMA adds to the result of one so short that it cannot be forwarded yet",
     ON_CDNA2_UP, AMD_IS_MFMA, AMD_IS_MFMA, RAW, 0, AMD_AS_ADDEND, true, 4, accumulate_chain},
    {ADDEND_OVERLAP, ON_CDNA2_UP, AMD_IS_MFMA, AMD_IS_MFMA, RAW, 0, AMD_AS_ADDEND, true, 18, addend_overlaps},
    {ADDEND_OVERLAP, ON_CDNA3 | IF_UNLIKE_LLVM, AMD_IS_MFMA, AMD_IS_MFMA, RAW, 0, AMD_AS_ADDEND, true, 18,
     addend_overlaps_by_manual},
    {ADDEND_OVERWRITE, ON_CDNA2_UP, AMD_IS_MFMA, AMD_IS_PLAIN_VALU | MEMORY, WAR, AMD_AS_ADDEND, 0, false, 15,
     addend_overwritten},
    {VALU_MFMA, ON_CDNA2_UP, AMD_IS_PLAIN_VALU, AMD_IS_MFMA, RAW, 0, AMD_AS_VECTOR, false, 2, not_from_dot},
    {EXEC_MFMA, ON_CDNA2_UP, AMD_VALU_WRITES_EXEC, AMD_IS_MFMA, ANY, .distance = 4},
    {"dgemm-fma64", "an f64 FMA starts while an f64 MFMA still has the unit",
     ON_CDNA2_UP, AMD_IS_DGEMM, AMD_IS_FMA64, ANY, .distance = 2},
    {"valu-dgemm-memory", "an f64 MFMA hides a VALU's write from the memory instruction after it",
     ON_90A, AMD_IS_PLAIN_VALU, MEMORY, RAW, 0, AMD_AS_VECTOR, false, 2, dgemm_between},

    {VALU_MFMA, ON_908, AMD_IS_PLAIN_VALU, AMD_IS_MFMA | AMD_IS_ACC_WRITE, RAW, 0, AMD_AS_VECTOR, false, 2, only_vgprs},
    {EXEC_MFMA, ON_908, AMD_VALU_WRITES_EXEC, AMD_IS_MFMA | AMD_IS_ACC_WRITE, ANY, .distance = 4},
    {ADDEND_OVERLAP, ON_908, AMD_IS_MFMA, AMD_IS_MFMA, RAW, 0, AMD_AS_ADDEND, false, 2, overlap_908},
    {RESULT_FACTOR, ON_908, AMD_IS_MFMA, AMD_IS_MFMA, RAW, 0, AMD_AS_FACTOR, .distance = 4},
    {RESULT_READ, ON_908, AMD_IS_MFMA, AMD_IS_ACC_READ, RAW, .shadowed = true, 18, result_read_908},
    {RESULT_OVERWRITE, ON_908, AMD_IS_MFMA, AMD_IS_ACC_WRITE, WAW, .shadowed = true, 15, result_overwritten_908},
    {ADDEND_OVERWRITE, ON_908, AMD_IS_MFMA, AMD_IS_ACC_WRITE, WAR, AMD_AS_ADDEND, 0, false, 13, addend_overwritten_908},
    {"accvgpr-write-read", "an AGPR is read before v_accvgpr_write has written it",
     ON_908, AMD_IS_ACC_WRITE, AMD_IS_MFMA | AMD_IS_ACC_READ, RAW, .distance = 3, .needed = written_accumulator},
    {"accvgpr-read-memory", "a memory instruction reads a VGPR before v_accvgpr_read has written it",
     ON_908, AMD_IS_ACC_READ, MEMORY, RAW, .distance = 2},
    {"valu-accvgpr-memory", "an AGPR move hides a VALU's write from the memory instruction after it",
     ON_908, AMD_IS_PLAIN_VALU, MEMORY, RAW, 0, AMD_AS_VECTOR, false, 2, accumulator_move_between},

    {"vmem-sgpr-scalar-overwrite", "a scalar instruction overwrites an SGPR that a memory instruction has yet to read",
     ON_1010, MEMORY, AMD_IS_SALU | AMD_IS_SMEM, WAR, .distance = 1, .counts = ends_source_reads, .cure = wait_for_sources},
    {"smem-sgpr-valu-overwrite", "a VALU overwrites an SGPR that a scalar load has yet to read",
     ON_1010, AMD_IS_SMEM, AMD_VALU_WRITES_SCALAR, WAR, .distance = 1, .counts = ends_scalar_load_reads, .cure = move_to_null},
    {"exec-read-vcmpx", "a VALU overwrites EXEC before another unit has read it",
     ON_1010, AMD_READS_EXEC, AMD_VALU_WRITES_EXEC, ANY, .distance = 1, .counts = ends_exec_reads, .cure = wait_for_salu},
    {"lds-branch-vmem", "LDS and vector memory instructions overtake each other across a branch",
     ON_1010, AMD_IS_DS, MEMORY, .find = find_branch_between, .cure = wait_for_stores},
    {"nsa-image-buffer", "a buffer instruction with this offset is misread after a long image instruction",
     ON_1010, AMD_IS_LONG_NSA, AMD_HAS_ODD_OFFSET, ANY, .distance = 1},
    {"writelane-nsa", "an image instruction with scattered addresses hangs after v_writelane",
     ON_1010 | IF_UNLIKE_LLVM, AMD_IS_WRITELANE, AMD_IS_NSA, ANY, .distance = 1},
    {"smem-store-load", "a scalar load may overtake a scalar store to its address",
     ON_1010 | IF_UNLIKE_LLVM, AMD_IS_SCALAR_STORE, AMD_IS_SMEM, ANY, .distance = 1, .needed = same_address,
     .counts = ends_scalar_stores, .cure = wait_for_scalar_memory},
    {"gfx1010-forbidden", "gfx1010 can hang on a branch by 63 words, s_inst_prefetch, or scattered image addresses in a clause",
     ON_1010 | IF_UNLIKE_LLVM, 0, AMD_IS_FORBIDDEN, .find = always, .cure = give_up},
    {DENORM_MODE, ON_1010, AMD_IS_FLOAT_ATOMIC, AMD_IS_DENORM_MODE, ANY, .distance = 3, .counts = wait_states_or_a_cure},
    {DENORM_MODE, ON_1030 | IF_LIKE_LLVM, AMD_IS_FLOAT_ATOMIC, AMD_IS_DENORM_MODE, ANY, .distance = 3,
     .counts = wait_states_or_a_cure},

    {"valu-lds-direct", "a load from LDS overwrites a VGPR that a VALU still uses",
     ON_1100 | ON_1200, AMD_IS_VALU, AMD_IS_LDS_DIRECT, .find = find_direct_overwrite, .cure = hd_amd_drain},
    {VMEM_DIRECT, ON_1100 | ON_1200, MEMORY, AMD_IS_EAGER_DIRECT, WAR, 0, AMD_AS_VECTOR, .distance = 1,
     .counts = ends_vector_source_reads, .cure = wait_for_sources},
    {VMEM_DIRECT, ON_1100 | ON_1200, MEMORY, AMD_IS_EAGER_DIRECT, WAW, 0, AMD_AS_VECTOR, .distance = 1,
     .counts = ends_vector_source_reads, .cure = wait_for_sources},
    {"wmma-result-srcab", "a WMMA reads another's result as a factor or index unless a VALU comes between",
     ON_1100 | ON_1200, AMD_IS_WMMA, AMD_IS_WMMA, RAW, 0, AMD_AS_FACTOR, .distance = 1, .counts = valu_instructions,
     .cure = add_v_nop},
};
/* clang-format on */

const unsigned hd_amd_num_more_rules = HD_COUNT(hd_amd_more_rules);
