/* The hazards that the hardware leaves to software. On gfx9 they fade with wait states; from gfx10
 * on most stay open until a certain kind of instruction comes between. */
#include "hazards.h"

bool hd_amd_hunt(hd_hazard_engine *engine, hd_hazard *hazard,
                 bool (*visit)(hd_search *, void *, hd_instr *), size_t state_size)
{
    amd_hunt hunt = {engine, hazard, hd_footprint_of(engine, hazard->consumer)};
    hd_search search = {HD_WAVE_GRAPH, state_size, visit, .data = &hunt};
    hd_search_backwards(&search, hazard->consumer, (uint64_t[2]){0});
    return hazard->producer;
}

bool hd_amd_found(hd_search *search, hd_instr *producer, unsigned distance, unsigned needed)
{
    hd_hazard *hazard = ((amd_hunt *)search->data)->hazard;
    if (!hazard->producer) {
        hazard->producer = producer;
        hazard->found = distance;
        hazard->needed = needed;
        hazard->path = hd_search_path(search, &producer->block->func->scratch);
    }
    return false;
}

void hd_amd_wait_for(hd_instr *I, unsigned counter)
{
    hd_waits waits = hd_no_waits();
    waits.count[counter] = 0;
    I->block->func->target->hazards->wait(I, waits);
}

/* A bit for each word that `reader` reads in one of these roles and that `writer` writes. Words
 * past the 31st share the last bit. */
static uint32_t words_fed(const hd_footprint *writer, const hd_footprint *reader, unsigned roles)
{
    uint32_t fed = 0;
    hd_foreach_span(writer, written) {
        if (!written->writes)
            continue;
        unsigned word = 0;
        hd_foreach_span(reader, read) {
            if (read->writes || !(read->roles & roles))
                continue;
            for (unsigned i = 0; i < read->count; i++, word++)
                if (hd_spans_overlap(*written, (hd_span){read->first + i, 1}))
                    fed |= 1U << HD_MIN(word, 31);
        }
    }
    return fed;
}

/* ---- gfx9 ---- */

static unsigned wide_store_distance(const hd_func *f, const hd_instr *store, hd_span data,
                                    const hd_instr *I, hd_span result)
{
    return hd_amd_is_on(f, ON_CDNA3) ? 2 : 1;
}

/* A chain of one opcode passes its sum on without the register file. Other people's code tells
 * opcodes apart by `offset`. */
static unsigned dot_distance(const hd_func *f, const hd_instr *dot, hd_span result,
                             const hd_instr *I, hd_span use)
{
    const bool chains = dot->op == I->op && dot->offset == I->offset;
    return chains && (use.writes || use.roles & AMD_AS_ADDEND) ? 0 : 3;
}

/* The state says whether any of the run so far has a result. */
static bool visit_clause(hd_search *search, void *state, hd_instr *I)
{
    const amd_hunt *h = search->data;
    const hd_footprint *fp = hd_footprint_of(h->engine, I), *last = h->consumer;
    const unsigned any = AMD_AS_SCALAR | AMD_AS_VECTOR;
    bool *has_results = state;

    if (!(fp->classes & last->classes & (AMD_IS_SMEM | AMD_IS_VMEM)))
        return false;
    *has_results |= hd_amd_has_result(fp);
    if (*has_results &&
        (last->classes & AMD_IS_STORE || words_fed(fp, last, any) || words_fed(last, fp, any) ||
         words_fed(fp, fp, any) || words_fed(last, last, any)))
        return hd_amd_found(search, I, 0, 1);
    /* A store follows no load, so nothing before one matters. */
    return *has_results;
}

static bool find_replay(hd_hazard_engine *engine, hd_hazard *hazard)
{
    return hd_amd_hunt(engine, hazard, visit_clause, sizeof(bool));
}

/* ---- gfx11 ---- */

void hd_amd_drain(const hd_hazard *hazard)
{
    hd_amd_wait_for(hazard->consumer, AMD_VA_VDST_CNT);
}

enum { TRANS_VALU_LIMIT = 6, TRANS_LIMIT = 2 };

typedef struct trans_path {
    uint8_t valu, trans;
} trans_path;

static bool visit_trans(hd_search *search, void *state, hd_instr *I)
{
    const amd_hunt *h = search->data;
    const hd_footprint *fp = hd_footprint_of(h->engine, I);
    trans_path *path = state;

    if (fp->classes & AMD_IS_TRANS && words_fed(fp, h->consumer, AMD_AS_VECTOR))
        return hd_amd_found(search, I, path->valu, TRANS_VALU_LIMIT);
    path->valu += (fp->classes & AMD_IS_VALU) != 0;
    path->trans += (fp->classes & AMD_IS_TRANS) != 0;
    return !hd_amd_drains(fp) && path->valu < TRANS_VALU_LIMIT && path->trans < TRANS_LIMIT;
}

static bool find_trans_use(hd_hazard_engine *engine, hd_hazard *hazard)
{
    return hd_amd_hunt(engine, hazard, visit_trans, sizeof(trans_path));
}

enum { FORWARD_READ_LIMIT = 5, FORWARD_WRITE_LIMIT = 3 };

typedef struct forwarding_path {
    uint32_t written;    /* the consumer's sources whose writes have been passed */
    uint8_t since_read;  /* VALU instructions */
    uint8_t since_write; /* the same since the last such write that is near enough to the read */
    uint8_t exec_changed;
    uint8_t unused;
} forwarding_path;

static bool visit_forwarding(hd_search *search, void *state, hd_instr *I)
{
    const amd_hunt *h = search->data;
    const hd_footprint *fp = hd_footprint_of(h->engine, I);
    forwarding_path *path = state;

    path->exec_changed |= path->written && fp->classes & AMD_SALU_WRITES_EXEC;
    if (!(fp->classes & AMD_IS_VALU))
        return !hd_amd_drains(fp);

    const uint32_t fed = words_fed(fp, h->consumer, AMD_AS_VECTOR) & ~path->written;
    if (fed && path->exec_changed && path->since_write < FORWARD_WRITE_LIMIT)
        return hd_amd_found(search, I, path->since_write, FORWARD_WRITE_LIMIT);
    path->written |= fed;
    if (fed && path->since_read < FORWARD_READ_LIMIT)
        path->since_write = path->exec_changed = 0;
    else
        path->since_write++;
    path->since_read++;
    return path->since_read < FORWARD_READ_LIMIT ||
           (path->written && path->since_write < FORWARD_WRITE_LIMIT);
}

static bool find_partial_forwarding(hd_hazard_engine *engine, hd_hazard *hazard)
{
    return hazard->consumer->block->func->target->wave_size == 64 &&
           hd_amd_hunt(engine, hazard, visit_forwarding, sizeof(forwarding_path));
}

static unsigned counts_real_valu(const hd_func *f, const hd_instr *I, const hd_footprint *fp)
{
    return fp->classes & AMD_IS_VALU && !(fp->classes & AMD_IS_NOP);
}

static void move_source_to_itself(const hd_hazard *hazard)
{
    hazard->consumer->block->func->target->hazards->insert(hazard->consumer, AMD_CURE_SELF_MOVE);
}

/* clang-format off */
#define DPP_SOURCE "valu-vgpr-dpp", "DPP reads a VGPR before a write to it has landed"

const hd_rule hd_amd_rules[] = {
    {DPP_SOURCE, ON_GCN, AMD_IS_VALU, AMD_IS_DPP, HD_READ_AFTER_WRITE, 0, AMD_AS_SHUFFLED, .distance = 2},
    {DPP_SOURCE, ON_GCN | IF_LIKE_LLVM, 0, AMD_IS_DPP, HD_READ_AFTER_WRITE, 0, AMD_AS_VECTOR | AMD_AS_KEPT, .distance = 2},
    {"valu-exec-dpp", "DPP runs before a VALU's write to EXEC has landed",
     ON_GCN, AMD_VALU_WRITES_EXEC, AMD_IS_DPP, HD_ANY_OPERANDS, .distance = 5},
    {"valu-sgpr-vmem", "a memory instruction reads an SGPR before a VALU's write to it has landed",
     ON_GCN, AMD_IS_VALU, AMD_IS_VMEM, .consumer_roles = AMD_AS_SCALAR, .distance = 5},
    {"valu-exec-vmem", "a memory instruction runs before a VALU's write to EXEC has landed",
     ON_GCN | IF_LIKE_LLVM, AMD_VALU_WRITES_EXEC, AMD_IS_VMEM, .consumer_roles = AMD_AS_EXEC, .distance = 5},
    {"valu-sgpr-lane-select", "a lane is selected by an SGPR before a VALU's write to it has landed",
     ON_GCN, AMD_IS_VALU, AMD_IS_LANE_ACCESS, .consumer_roles = AMD_AS_LANE, .distance = 4},
    {"valu-vcc-div-fmas", "v_div_fmas reads VCC before a VALU's write to it has landed",
     ON_GCN, AMD_IS_VALU, AMD_IS_DIV_FMAS, .consumer_roles = AMD_AS_MASK, .distance = 4},
    {"setreg-getreg", "a hardware register is read before s_setreg has changed it",
     ON_GCN, AMD_IS_SALU, AMD_IS_SALU, .consumer_roles = AMD_AS_HWREG, .distance = 2},
    {"setreg-setreg", "a hardware register is set again before s_setreg has changed it",
     ON_GCN, AMD_IS_SALU, AMD_IS_SALU, HD_WRITE_AFTER_WRITE, AMD_AS_HWREG, AMD_AS_HWREG, .distance = 2},
    {"salu-m0", "M0 is read implicitly before an SALU's write to it has landed",
     ON_GCN, AMD_IS_SALU, .consumer_roles = AMD_AS_M0, .distance = 1},
    {"wide-store-overwrite", "a VALU overwrites data of more than 64 bits that a store has yet to read",
     ON_GCN, AMD_IS_STORE, AMD_IS_VALU, HD_WRITE_AFTER_READ, AMD_AS_WIDE_DATA, .distance = 2,
     .needed = wide_store_distance},
    {AMD_WIDE_STORE_RULE,
     ON_GCN | IF_UNLIKE_LLVM, AMD_IS_STORE, AMD_IS_VMEM | AMD_IS_DS, HD_WRITE_AFTER_READ, AMD_AS_WIDE_DATA, .distance = 1},
    {"dot-read", "a dot product's result is read before it has landed",
     ON_CDNA2_UP, AMD_IS_DOT, AMD_IS_PLAIN_VALU | AMD_IS_VMEM | AMD_IS_DS, HD_READ_AFTER_WRITE, .distance = 3, .needed = dot_distance},
    {"dot-overwrite", "a dot product's result would land after a later write",
     ON_CDNA2_UP, AMD_IS_DOT, AMD_IS_PLAIN_VALU | AMD_IS_VMEM | AMD_IS_DS, HD_WRITE_AFTER_WRITE, .distance = 3, .needed = dot_distance},
    {"xnack-smem-clause", "a page fault would replay a run of scalar loads that has overwritten its own sources",
     ON_GCN | ON_1010 | IF_XNACK, AMD_IS_SMEM, AMD_IS_SMEM, .find = find_replay},
    {"xnack-vmem-clause", "a page fault would replay a run of accesses that has overwritten its own sources",
     ON_GCN | IF_XNACK, AMD_IS_VMEM, AMD_IS_VMEM, .find = find_replay},
    {"trans-forward", "a transcendental's result is not forwarded to other VALU instructions",
     ON_CDNA3, AMD_IS_TRANS, AMD_IS_NOT_TRANS, .consumer_roles = AMD_AS_VECTOR, .distance = 1},
    {AMD_PART_FORWARD_RULE,
     ON_CDNA3, AMD_WRITES_PART, AMD_IS_VALU, .consumer_roles = AMD_AS_VECTOR | AMD_AS_KEPT, .distance = 1},
    {"valu-sgpr-valu", "a VALU reads an SGPR before another's write to it has landed",
     ON_CDNA3, AMD_IS_VALU, AMD_IS_VALU, .consumer_roles = AMD_AS_SCALAR, .distance = 2},
    {"valu-sgpr-mask", "a VALU reads a lane mask that another has just written",
     ON_CDNA3 | IF_LIKE_LLVM, AMD_IS_VALU, AMD_READS_MASK, .consumer_roles = AMD_AS_MASK, .distance = 2},
    {"valu-vgpr-readlane", "a lane of a VGPR is read before a VALU's write to it has landed",
     ON_CDNA3, AMD_IS_VALU, AMD_IS_LANE_ACCESS, .consumer_roles = AMD_AS_VECTOR, .distance = 1},
    {"valu-exec-lane", "a single lane is read or written before a VALU's write to EXEC has landed",
     ON_CDNA3, AMD_VALU_WRITES_EXEC, AMD_IS_LANE_ACCESS, HD_ANY_OPERANDS, .distance = 4},
    {"vcmpx-permlane", "v_permlane sees the EXEC from before v_cmpx unless another VALU comes between",
     ON_1010 | ON_1100 | ON_1200, AMD_VALU_WRITES_EXEC, AMD_IS_PERMLANE, HD_ANY_OPERANDS, .distance = 1,
     .counts = counts_real_valu, .cure = move_source_to_itself},
    {"trans-use", "a VALU reads a transcendental's result before it has landed",
     ON_1100, AMD_IS_TRANS, AMD_IS_VALU, .find = find_trans_use, .cure = hd_amd_drain, .fades = true},
    {"valu-partial-forwarding", "two sources were written under different EXEC masks, and one is forwarded under the other's",
     ON_1100, AMD_SALU_WRITES_EXEC, AMD_IS_VALU, .find = find_partial_forwarding, .cure = hd_amd_drain},
};

_Static_assert(HD_COUNT(hd_amd_rules) == AMD_NUM_RULES, "the model counts the rules");
/* clang-format on */
