/* Hints that make RDNA faster and change no result.
 *
 *                                      s_clause 1                       ; keep these together
 *    global_load_b32 v0, ...           global_load_b32 v0, ...
 *    global_load_b32 v1, ...    =>     global_load_b32 v1, ...
 *    v_mul_f32 v2, v3, v3              v_mul_f32 v2, v3, v3
 *    v_add_f32 v2, 1.0, v2             s_delay_alu instid0(VALU_DEP_1)  ; let another wave run
 *                                      v_add_f32 v2, 1.0, v2
 *
 * Runs after the waits are in. One sweep, which forgets all at the start of a block. */
#include "encoding.h"
#include "heddle/pass.h"
#include "heddle/regalloc.h"

enum { MAX_CLAUSE = 32 };

/* Loads of one kind may share a clause; 0 is none. */
static unsigned clause_kind(const hd_instr *I)
{
    const amd_op *row = hd_amd_op(I->op);
    if (row->access.op != HD_OP_LOAD || row->format == AMD_DS)
        return 0;
    return row->format == AMD_SCRATCH ? AMD_GLOBAL : row->format;
}

/* Returns how many loads it has; one alone gets no s_clause. */
static unsigned add_clause(hd_instr *first)
{
    const unsigned kind = clause_kind(first);
    hd_instr *last = first;
    unsigned length = 1;
    for (; last->next && clause_kind(last->next) == kind && length < MAX_CLAUSE; length++)
        last = last->next;
    if (length > 1) {
        hd_builder b = hd_before(first);
        hd_amd_emit(&b, AMD_S_CLAUSE, hd_none(), hd_imm(length - 1));
    }
    return length;
}

/* s_delay_alu names a producer by how many of its kind have issued since. */
typedef enum pipe { VALU, TRANS, SALU, NUM_PIPES } pipe;

static const struct {
    unsigned first_code; /* of the newest producer */
    unsigned depth;      /* how many can be named */
} pipes[NUM_PIPES] = {[VALU] = {1, 4}, [TRANS] = {5, 3}, [SALU] = {9, 1}};

enum { MAX_SKIP = 5, NUM_SCALARS = 128, NUM_UNITS = NUM_SCALARS + AMD_NUM_VGPRS };

typedef struct writer {
    uint32_t serial; /* in its pipe */
    pipe pipe;
} writer;

typedef struct delays {
    writer writers[NUM_UNITS];
    uint32_t issued[NUM_PIPES], landed[NUM_PIPES];
    hd_instr *open; /* an s_delay_alu whose second half is free */
    unsigned since_open;
} delays;

/* Those of the operand's registers, or null if it is not followed. */
static inline writer *writers_of(delays *d, hd_ref r)
{
    if (r.kind != HD_REG)
        return NULL;
    if (r.file == HD_FILE_LANE)
        return &d->writers[NUM_SCALARS + r.value];
    return r.file == HD_FILE_UNIFORM && r.value != AMD_NULL ? &d->writers[r.value] : NULL;
}

static void emit_delay(delays *d, hd_instr *I, unsigned code)
{
    if (d->open && d->since_open <= MAX_SKIP) {
        d->open->src[0].value |=
            d->since_open << AMD_DELAY_SKIP_SHIFT | code << AMD_DELAY_SECOND_SHIFT;
        d->open = NULL;
    } else {
        hd_builder b = hd_before(I);
        d->open = hd_amd_emit(&b, AMD_S_DELAY_ALU, hd_none(), hd_imm(code));
        d->since_open = 0;
    }
}

static void wait_for_sources(delays *d, hd_instr *I)
{
    uint32_t newest[NUM_PIPES] = {0};
    hd_foreach_src(I, s) {
        const hd_ref r = I->src[s];
        const writer *w = writers_of(d, r);
        for (unsigned word = 0; w && word < r.size; word++)
            newest[w[word].pipe] = HD_MAX(newest[w[word].pipe], w[word].serial);
    }
    for (pipe p = 0; p < NUM_PIPES; p++) {
        if (newest[p] > d->landed[p] && d->issued[p] - newest[p] < pipes[p].depth) {
            emit_delay(d, I, pipes[p].first_code + d->issued[p] - newest[p]);
            d->landed[p] = newest[p];
            return;
        }
    }
}

static void record_results(delays *d, const hd_instr *I)
{
    const amd_unit unit = hd_amd_unit(I);
    const pipe p = unit == AMD_UNIT_TRANS ? TRANS : hd_amd_is_valu(I) ? VALU : SALU;
    d->landed[SALU] = d->issued[SALU];
    if (unit >= AMD_UNIT_LDS || (I->op == AMD_S_WAITCNT_DEPCTR && !(I->src[0].value & AMD_VA_VDST)))
        memcpy(d->landed, d->issued, sizeof d->landed);
    if (unit >= AMD_UNIT_SMEM)
        return;

    const writer self = {++d->issued[p], p};
    hd_foreach_dst(I, i) {
        const hd_ref r = I->dst[i];
        writer *w = writers_of(d, r);
        for (unsigned word = 0; w && word < r.size; word++)
            w[word] = self;
    }
}

static void add_hints_to_block(delays *d, hd_block *B)
{
    const bool has_delays = hd_amd_has(B->func, AMD_S_DELAY_ALU);
    memcpy(d->landed, d->issued, sizeof d->landed);
    d->open = NULL;
    unsigned clause_left = 0;
    hd_foreach_in_block(B, I) {
        if (!clause_left && clause_kind(I)) {
            clause_left = add_clause(I);
            d->since_open += clause_left > 1;
        }
        clause_left -= clause_left > 0;
        if (!has_delays)
            continue;
        if (hd_amd_is_valu(I))
            wait_for_sources(d, I);
        record_results(d, I);
        d->since_open +=
            I->op == AMD_S_SEGMENT ? AMD_SEGMENT_LENGTH + hd_amd_segment_waits(B->func) : 1;
    }
}

/* Where VGPRs limit the number of waves, the next may start while this one's stores drain. Stores
 * to scratch memory must finish first. gfx11 wants a wait state before the message. */
static void release_registers_early(hd_func *f)
{
    const hd_register_model *model = f->target->registers;
    if (f->kernel.private_bytes ||
        model->waves(f, f->kernel.registers[HD_FILE_LANE]) == model->waves(f, 1))
        return;
    hd_foreach_block(f, B) {
        if (!B->last || B->last->op != AMD_S_ENDPGM)
            continue;
        hd_builder b = hd_before(B->last);
        hd_amd_emit(&b, AMD_S_NOP, hd_none(), hd_imm(0));
        hd_amd_emit(&b, AMD_S_SENDMSG, hd_none(), hd_imm(AMD_DEALLOC_VGPRS));
    }
}

static bool add_hints(hd_func *f)
{
    if (!hd_amd_has(f, AMD_S_CLAUSE))
        return false;
    delays *d = hd_new(&f->scratch, delays, 1);
    hd_foreach_block(f, B)
        add_hints_to_block(d, B);
    if (hd_amd_is_gfx11(f))
        release_registers_early(f);
    return true;
}

HD_PASS("amd-add-hints", add_hints,
        .summary = "add s_clause, s_delay_alu and the early release of VGPRs",
        .only_for = hd_amd_op_infos, .stages = HD_AT_FINAL, .keeps = HD_CFG);
