/* The hazard model of heddle's own instructions: what each touches, and the cures. */
#include "hazards.h"
#include "encoding.h"
#include "hooks.h"

enum { LONGEST_NOP = 16 }; /* in wait states */

/* An SGPR that has no other role is read or written as data. */
static inline void touch(hd_footprint *fp, hd_ref r, bool writes, unsigned roles)
{
    if (r.kind != HD_REG)
        return;
    if (r.file == HD_FILE_LANE)
        hd_touch(fp, (hd_span){AMD_VECTOR_UNITS + r.value, r.size, writes,
                               .roles = roles | AMD_AS_VECTOR});
    else if (r.file == HD_FILE_UNIFORM && r.value != AMD_NULL)
        hd_touch(fp, (hd_span){r.value, r.size, writes, .roles = roles ? roles : AMD_AS_SCALAR});
}

static void describe_wait(const hd_func *f, const hd_instr *I, hd_footprint *fp)
{
    const uint32_t bits = I->src[0].value;
    if (I->op == AMD_S_WAITCNT) {
        const amd_wait wait = hd_amd_unpack_wait(f, bits),
                       none = hd_amd_unpack_wait(f, AMD_NO_WAITS);
        fp->waits.count[AMD_VMCNT] = wait.vm == none.vm ? HD_NO_WAIT : wait.vm;
        fp->waits.count[AMD_LGKMCNT] = wait.lgkm == none.lgkm ? HD_NO_WAIT : wait.lgkm;
    } else {
        hd_amd_unpack_depctr(bits, &fp->waits);
    }
}

static void describe_scalar(const hd_func *f, const hd_instr *I, hd_footprint *fp)
{
    fp->classes = AMD_IS_SALU;
    hd_foreach_dst(I, d)
        touch(fp, I->dst[d], true, 0);
    hd_foreach_src(I, s)
        touch(fp, I->src[s], false, 0);

    switch (I->op) {
    case AMD_S_WAITCNT:
    case AMD_S_WAITCNT_DEPCTR: describe_wait(f, I, fp); break;
    case AMD_S_BARRIER: hd_touch(fp, (hd_span){AMD_BARRIER_UNIT, 1, .writes = true}); break;
    case AMD_S_SENDMSG:
    case AMD_S_MOVRELS_B32:
    case AMD_S_MOVRELD_B32: hd_touch(fp, (hd_span){AMD_M0, 1, .roles = AMD_AS_M0}); break;
    case AMD_S_SETREG_B32:
    case AMD_S_SETREG_IMM32_B32:
    case AMD_S_GETREG_B32:
        hd_touch(fp, (hd_span){AMD_HWREG_UNITS + hd_amd_hwreg_id(I->src[0].value), 1,
                               I->op != AMD_S_GETREG_B32, .roles = AMD_AS_HWREG});
        break;
    default: break;
    }
}

static uint64_t vector_classes(const hd_instr *I)
{
    switch (I->op) {
    case AMD_V_NOP: return AMD_IS_NOP;
    case AMD_V_READFIRSTLANE_B32:
    case AMD_V_READLANE_B32:
    case AMD_V_WRITELANE_B32: return AMD_IS_LANE_ACCESS;
    case AMD_V_PERMLANE16_B32:
    case AMD_V_PERMLANEX16_B32:
    case AMD_V_PERMLANE64_B32: return AMD_IS_PERMLANE;
    case AMD_V_DIV_FMAS_F32:
    case AMD_V_DIV_FMAS_F64: return AMD_IS_DIV_FMAS;
    case AMD_V_DOT4_U32_U8 ... AMD_V_DOT4_I32_IU8: return AMD_IS_DOT;
    case AMD_V_FMA_MIXHI_F16: return AMD_WRITES_PART;
    case AMD_V_RCP_F64:
    case AMD_V_RSQ_F64:
    case AMD_V_SQRT_F64: return AMD_IS_TRANS;
    default: return hd_amd_unit(I) == AMD_UNIT_TRANS ? AMD_IS_TRANS : 0;
    }
}

static unsigned source_roles(const amd_op *row, uint64_t classes, unsigned s)
{
    if (row->srcs[s] == 'm' || row->srcs[s] == 'C')
        return AMD_AS_MASK;
    if (classes & AMD_IS_LANE_ACCESS && s == 1)
        return AMD_AS_LANE | AMD_AS_SCALAR;
    return classes & AMD_IS_DOT && s == 2 ? AMD_AS_ADDEND : 0;
}

/* Whether some lanes or bits of the result's register may stay as they were. */
static bool keeps_part(const hd_instr *I, const amd_op *row)
{
    return I->mode & (AMD_UNUSED | AMD_DPP) ||
           (hd_amd_is_half(row->dsts[0]) && row->format != AMD_VOP3P);
}

/* I stands for the instruction, or for a half of a pair. */
static void describe_vector(const hd_instr *I, hd_footprint *fp)
{
    const amd_op *row = hd_amd_op(I->op);
    const uint64_t classes = AMD_IS_VALU | vector_classes(I) |
                             (I->mode & AMD_DPP ? AMD_IS_DPP : 0) |
                             (I->num_dsts && I->dst[0].swizzle ? AMD_WRITES_PART : 0);
    fp->classes |= classes;
    hd_foreach_dst(I, d)
        touch(fp, I->dst[d], true, 0);
    if (keeps_part(I, row))
        hd_touch(fp, (hd_span){AMD_VECTOR_UNITS + I->dst[0].value, 1, .roles = AMD_AS_KEPT});
    hd_foreach_src(I, s) {
        const hd_ref r = I->src[s];
        if (r.kind == HD_REG)
            touch(fp, r, false, source_roles(row, classes, s));
    }
}

static void describe_memory(const hd_func *f, const hd_instr *I, hd_footprint *fp)
{
    const amd_op *row = hd_amd_op(I->op);
    const bool stores = row->access.op && row->access.op != HD_OP_LOAD;
    const bool is_vmem = row->unit == AMD_UNIT_VMEM;

    fp->classes = row->unit == AMD_UNIT_SMEM ? AMD_IS_SMEM : is_vmem ? AMD_IS_VMEM : AMD_IS_DS;
    fp->classes |= (stores ? AMD_IS_STORE : 0) | (row->format == AMD_FLAT ? AMD_IS_FLAT : 0) |
                   (row->format == AMD_CACHE ? AMD_IS_UNCOUNTED : 0);
    if (I->num_dsts)
        touch(fp, I->dst[0], true, 0);
    hd_foreach_src(I, s) {
        const bool is_wide_data = is_vmem && stores && s == 2 && I->src[s].size > 2;
        touch(fp, I->src[s], false, is_wide_data ? AMD_AS_WIDE_DATA : 0);
    }
    if (is_vmem && hd_amd_is_gfx9(f))
        touch(fp, hd_amd_exec(f), false, AMD_AS_EXEC);
}

/* What the compiler knows of memory, and assembly does not show. */
static void order_memory(const hd_func *f, const hd_instr *I, hd_footprint *fp)
{
    const amd_format format = hd_amd_op(I->op)->format;
    const uint8_t events = hd_low_mask(fp->num_events);

    /* A store could overtake a scalar load, which takes another way to memory. */
    if (format == AMD_SMEM && I->space == HD_GLOBAL && !(I->flags & HD_INVARIANT))
        hd_touch(fp, (hd_span){AMD_MEMORY_UNIT, 1, .late = events});
    if (fp->classes & AMD_IS_STORE && (format == AMD_GLOBAL || format == AMD_FLAT))
        hd_touch(fp, (hd_span){AMD_MEMORY_UNIT, 1, .writes = true});
    /* A gfx900 wave cannot leave a barrier to replay an access that faulted. */
    if (f->target->chip == AMD_GFX900)
        hd_touch(fp, (hd_span){AMD_BARRIER_UNIT, 1, .late = events});
}

static void describe(const hd_func *f, const hd_instr *I, hd_footprint *fp)
{
    if (I->op == AMD_V_DUAL) {
        for (unsigned half = 0; half < 2; half++) {
            const hd_instr part = hd_amd_dual_half(I, half);
            describe_vector(&part, fp);
        }
    } else if (hd_amd_is_valu(I)) {
        describe_vector(I, fp);
    } else if (hd_amd_unit(I) >= AMD_UNIT_SMEM) {
        describe_memory(f, I, fp);
    } else {
        describe_scalar(f, I, fp);
    }
    hd_amd_complete(f, I, fp);
    if (hd_amd_unit(I) >= AMD_UNIT_SMEM)
        order_memory(f, I, fp);
}

static unsigned cycles(const hd_func *f, const hd_instr *I)
{
    if (I->op == AMD_S_NOP)
        return I->src[0].value % LONGEST_NOP + 1;
    return I->op == AMD_S_SEGMENT ? AMD_SEGMENT_LENGTH : 1;
}

/* The immediate of such an instruction just before I, which is added if there is none. */
static uint32_t *immediate_before(hd_instr *I, unsigned op, uint32_t neutral)
{
    if (!I->prev || I->prev->op != op) {
        hd_builder b = hd_before(I);
        hd_amd_emit(&b, op, hd_none(), hd_imm(neutral));
    }
    return &I->prev->src[0].value;
}

static void wait(hd_instr *I, hd_waits waits)
{
    const hd_func *f = I->block->func;
    if (waits.count[AMD_VMCNT] != HD_NO_WAIT || waits.count[AMD_LGKMCNT] != HD_NO_WAIT) {
        uint32_t *bits = immediate_before(I, AMD_S_WAITCNT, AMD_NO_WAITS);
        amd_wait wait = hd_amd_unpack_wait(f, *bits);
        wait.vm = HD_MIN(wait.vm, waits.count[AMD_VMCNT]);
        wait.lgkm = HD_MIN(wait.lgkm, waits.count[AMD_LGKMCNT]);
        *bits = hd_amd_pack_wait(f, wait);
    }
    const uint32_t fields = hd_amd_pack_depctr(waits);
    if (fields != AMD_NO_WAITS)
        *immediate_before(I, AMD_S_WAITCNT_DEPCTR, AMD_NO_WAITS) &= fields;
}

/* The other cures belong to rules for instructions that heddle has no opcode for. */
static void insert_self_move(hd_instr *I, unsigned cure)
{
    hd_builder b = hd_before(I);
    hd_amd_emit(&b, AMD_V_MOV_B32, I->src[0], I->src[0]);
}

static void delay(hd_instr *I, unsigned wait_states)
{
    hd_builder b = hd_before(I);
    if (I->prev && I->prev->op == AMD_S_NOP && I->prev->src[0].value + wait_states < LONGEST_NOP)
        I->prev->src[0].value += wait_states;
    else
        hd_amd_emit(&b, AMD_S_NOP, hd_none(), hd_imm(wait_states - 1));
}

static void mark_scalars(hd_func *f)
{
    hd_amd_mark_scalars(f, AMD_MARKS_OF_LLVM);
    hd_amd_mark_scalars(f, AMD_MARKS_OF_ACO);
}

#define MODEL(counter_list)                                                                        \
    {.describe = describe,                                                                         \
     .cycles = cycles,                                                                             \
     .counters = (counter_list),                                                                   \
     .num_counters = AMD_NUM_COUNTERS,                                                             \
     .rules = hd_amd_rules,                                                                        \
     .num_rules = AMD_NUM_RULES,                                                                   \
     .wait = wait,                                                                                 \
     .delay = delay,                                                                               \
     .insert = insert_self_move,                                                                   \
     .prepare = mark_scalars}

const hd_hazard_model hd_amd_hazards[AMD_NUM_CHIPS] = {
    [AMD_GFX900] = MODEL(hd_amd_gfx9_counters),
    [AMD_GFX942] = MODEL(hd_amd_gfx9_counters),
    [AMD_GFX1030] = MODEL(hd_amd_rdna_counters),
    [AMD_GFX1100] = MODEL(hd_amd_rdna_counters),
};
