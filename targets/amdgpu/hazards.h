/* What the hazard rules know of an instruction: classes, units and roles. hazards.c tells them of
 * heddle's own instructions, and foreign/ of anybody's, on more chips than heddle compiles for. */
#ifndef HEDDLE_AMDGPU_HAZARDS_H
#define HEDDLE_AMDGPU_HAZARDS_H

#include "amdgpu.h"
#include "heddle/hazards.h"

/* Sets of chips, for hd_rule.chips. */
enum {
    ON_803 = 1 << AMD_GFX803,
    ON_908 = 1 << AMD_GFX908,
    ON_90A = 1 << AMD_GFX90A,
    ON_950 = 1 << AMD_GFX950,
    ON_1010 = 1 << AMD_GFX1010,
    ON_1030 = 1 << AMD_GFX1030,
    ON_1100 = 1 << AMD_GFX1100,
    ON_1200 = 1 << AMD_GFX1200,
    ON_CDNA3 = 1 << AMD_GFX942 | ON_950,
    ON_CDNA2_UP = ON_90A | ON_CDNA3,
    ON_GFX9 = 1 << AMD_GFX900 | 1 << AMD_GFX906 | ON_908 | ON_CDNA2_UP,
    ON_GCN = ON_803 | ON_GFX9,

    /* Conditions that `check` applies. The compiler obeys every rule of its chip. */
    IF_XNACK = 1 << 28,
    IF_LIKE_LLVM = 1 << 29,   /* only LLVM asks for it */
    IF_UNLIKE_LLVM = 1 << 30, /* the manual or a report of corruption does, and LLVM does not */
};

static inline bool hd_amd_is_on(const hd_func *f, uint32_t chips)
{
    return chips >> f->target->chip & 1;
}

/* Counters. gfx12 calls the first two loadcnt and dscnt. Those from AMD_SA_SDST_CNT on are fields
 * of s_waitcnt_depctr; the SALU's writes to VCC share the first of them, but end in a way of their
 * own. */
enum {
    AMD_VMCNT,
    AMD_LGKMCNT,
    AMD_EXPCNT,
    AMD_SAMPLECNT,
    AMD_BVHCNT,
    AMD_KMCNT,
    AMD_SA_SDST_CNT,
    AMD_SA_VCC_CNT,
    AMD_VA_SDST_CNT,
    AMD_VA_VCC_CNT,
    AMD_VA_VDST_CNT,
    AMD_VM_VSRC_CNT,
    AMD_NUM_COUNTERS
};

/* Units. The scalar registers are the first, by their numbers. */
enum {
    AMD_SCALAR_UNITS = 128,
    AMD_MEMORY_UNIT = AMD_SCALAR_UNITS, /* global memory, as scalar loads read it */
    AMD_BARRIER_UNIT,
    AMD_HWREG_UNITS = 192,
    AMD_VECTOR_UNITS = 256,
    AMD_ACCUMULATOR_UNITS = 512,
    AMD_SALU_WRITE_UNITS = 768, /* the scalar registers again, as marked writes leave them */
    AMD_VALU_WRITE_UNITS = 896,
};

/* clang-format off */
#define AMD_CLASSES(X)                                                                             \
    X(IS_SALU) X(IS_SALU_WORK) /* not a branch, wait or other control */                           \
    X(IS_VALU) X(IS_PLAIN_VALU) /* not an MFMA */ X(IS_TRANS) X(IS_NOT_TRANS) X(IS_NOP)            \
    X(IS_SMEM) X(IS_VMEM) X(IS_DS) X(IS_EXPORT) X(IS_LDS_DIRECT) X(IS_MESSAGE)                     \
    X(IS_STORE) X(IS_FLAT) X(IS_BUFFER) /* or an image */ X(IS_SAMPLE) X(IS_BVH) X(IS_GDS)         \
    X(IS_COUNTED_LOAD) /* though it has no result */ X(IS_UNCOUNTED) X(IS_FLOAT_ATOMIC)            \
    X(IS_SCALAR_STORE) X(IS_NSA) X(IS_LONG_NSA) X(HAS_ODD_OFFSET) X(IS_DS_NOP)                     \
    X(IS_LANE_ACCESS) /* v_readlane, v_readfirstlane, v_writelane */ X(IS_WRITELANE)               \
    X(IS_PERMLANE) X(IS_PERMLANE_SWAP) X(IS_DIV_FMAS) X(IS_DPP) X(IS_DOT) X(IS_FMA64)              \
    X(IS_MFMA) X(IS_DGEMM) X(IS_XDL) X(IS_WMMA) X(IS_ACC_READ) X(IS_ACC_WRITE)                     \
    X(IS_BRANCH) X(IS_CALL) /* or a return */ X(IS_ENTRY) /* of a callable function */             \
    X(IS_WAIT) X(IS_DENORM_MODE) X(SETS_VSKIP) X(IS_RFE) X(IS_FORBIDDEN)                           \
    X(READS_EXEC) /* and is no VALU */ X(READS_MASK)                                               \
    X(VALU_WRITES_SCALAR) X(VALU_WRITES_EXEC) X(SALU_WRITES_EXEC)                                  \
    X(WRITES_PART) /* of a VGPR */ X(HAS_OP_SEL_HI) X(WAITS_FOR_STORES)                            \
    X(IS_EAGER_DIRECT) /* a load from LDS that does not wait for the sources of others */
/* clang-format on */

enum {
#define X(name) AMD_##name##_BIT,
    AMD_CLASSES(X)
#undef X
};

/* Enumerators wider than an int are GNU C. */
__extension__ enum {
#define X(name) AMD_##name = 1ULL << AMD_##name##_BIT,
    AMD_CLASSES(X)
#undef X
};

/* Roles of a span. */
enum {
    AMD_AS_SCALAR = 1 << 0, /* an SGPR as data, or any that is written */
    AMD_AS_MASK = 1 << 1,
    AMD_AS_LANE = 1 << 2,
    AMD_AS_M0 = 1 << 3,        /* read without being named, where that takes time */
    AMD_AS_EXEC = 1 << 4,      /* the same */
    AMD_AS_ZERO_FLAG = 1 << 5, /* vccz or execz as data */
    AMD_AS_HWREG = 1 << 6,
    AMD_AS_VECTOR = 1 << 7,
    AMD_AS_KEPT = 1 << 8,               /* a result of which a part stays as it was */
    AMD_AS_WIDE_DATA = 1 << 9,          /* more than 64 bits, of a store */
    AMD_AS_WIDE_DATA_AT_SGPR = 1 << 10, /* the same, of a buffer store with an SGPR offset */
    AMD_AS_FACTOR = 1 << 11,            /* of a matrix or dot product */
    AMD_AS_ADDEND = 1 << 12,
    AMD_AS_SHUFFLED = 1 << 13, /* the source that DPP takes from another lane */
};

/* An instruction's `control`, from hd_amd_mark_scalars. */
enum { AMD_WRITES_MARKED = 1, AMD_READS_MARKED_SGPR = 2, AMD_READS_MARKED_VCC = 4 };

/* For hd_hazard_model.insert. */
enum { AMD_CURE_SELF_MOVE, AMD_CURE_V_NOP, AMD_CURE_NULL_MOVE, AMD_CURE_STORE_WAIT, AMD_NO_CURE };

bool hd_amd_has_result(const hd_footprint *fp);

/* Adds what follows from an instruction's classes and registers: its events, and more classes. */
void hd_amd_complete(const hd_func *f, const hd_instr *I, hd_footprint *fp);

/* s_waitcnt_depctr's operand to waits, and back. */
void hd_amd_unpack_depctr(uint32_t bits, hd_waits *waits);
uint32_t hd_amd_pack_depctr(hd_waits waits);

/* ---- Marked SGPRs; see marks.c ---- */

static inline bool hd_amd_has_marks(const hd_func *f)
{
    return hd_amd_is_on(f, ON_1200) || (hd_amd_is_on(f, ON_1100) && f->target->wave_size == 64);
}

/* The two compilers disagree on what takes a mark away. */
typedef enum amd_marks_view { AMD_MARKS_OF_LLVM, AMD_MARKS_OF_ACO } amd_marks_view;

/* Notes in `control` which instructions touch marked SGPRs. */
void hd_amd_mark_scalars(hd_func *f, amd_marks_view view);

/* Adds to a footprint what follows from those notes. */
void hd_amd_add_marked_writes(const hd_func *f, const hd_instr *I, hd_footprint *fp);

/* ---- Tables ---- */

extern const hd_counter hd_amd_gfx9_counters[AMD_NUM_COUNTERS],
    hd_amd_rdna_counters[AMD_NUM_COUNTERS], hd_amd_gfx12_counters[AMD_NUM_COUNTERS];

/* The rules for what heddle itself may emit, and for the rest of the instruction set. */
enum { AMD_NUM_RULES = 25 };
extern const hd_rule hd_amd_rules[], hd_amd_more_rules[];
extern const unsigned hd_amd_num_more_rules;

/* The names and explanations of those that have rows in both tables. */
#define AMD_PART_FORWARD_RULE "dst-sel-forward", "a result in a part of a VGPR is not forwarded"
#define AMD_WIDE_STORE_RULE                                                                        \
    "wide-store-overwrite", "data of more than 64 bits is overwritten before a store has read it"

/* ---- For rules with a search of their own ---- */

typedef struct amd_hunt {
    hd_hazard_engine *engine;
    hd_hazard *hazard;
    const hd_footprint *consumer;
} amd_hunt;

/* The search's `data` is an amd_hunt. */
bool hd_amd_hunt(hd_hazard_engine *engine, hd_hazard *hazard,
                 bool (*visit)(hd_search *, void *, hd_instr *), size_t state_size);

/* Records the hazard and returns false, which ends the path. */
bool hd_amd_found(hd_search *search, hd_instr *producer, unsigned distance, unsigned needed);

/* Whether all earlier VALU results have landed once this instruction starts. */
static inline bool hd_amd_drains(const hd_footprint *fp)
{
    return fp->classes & (AMD_IS_VMEM | AMD_IS_DS | AMD_IS_EXPORT) ||
           !fp->waits.count[AMD_VA_VDST_CNT];
}

void hd_amd_wait_for(hd_instr *I, unsigned counter);
void hd_amd_drain(const hd_hazard *hazard);

#endif
