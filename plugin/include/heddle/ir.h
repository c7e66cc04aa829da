/* The IR: one set of data structures from import to encoding. docs/ir.md has the text form. */
#ifndef HEDDLE_IR_H
#define HEDDLE_IR_H

#include "heddle/module.h"

typedef struct hd_block hd_block;
typedef struct hd_instr hd_instr;

/* ---- Operands ---- */

typedef enum hd_kind {
    HD_NONE,  /* no operand in this place */
    HD_UNDEF, /* any bits will do */
    HD_SSA,   /* `value` is the value's number */
    HD_REG,   /* `value` is the first of `size` physical registers */
    HD_IMM,   /* `value` is the bits. Generic code builds a 64-bit constant with `collect`. */
    HD_SLOT,  /* `value` names read-only words, in the target's way: constant bank, FAU */
} hd_kind;

typedef struct hd_ref {
    uint32_t value;
    uint32_t kind : 3;
    uint32_t file : 3;
    uint32_t size : 6; /* in registers: 32-bit words, or one for a boolean */
    /* Modifiers of a source, from selection on. `abs` applies before `neg`. */
    uint32_t neg : 1;
    uint32_t abs : 1;
    uint32_t inv : 1;      /* bitwise or logical not */
    uint32_t swizzle : 12; /* the target's own: half and byte selects, widening. Zero is plain. */
    /* Constraints, which belong to the place and not to the value. */
    uint32_t tied : 1;  /* the nth tied result takes the registers of the nth tied source */
    uint32_t early : 1; /* this result is written before the sources are read */
    uint32_t last : 1;  /* nothing reads this operand's value afterwards */
    uint32_t unused : 2;
} hd_ref;

static_assert(sizeof(hd_ref) == 8, "operands are passed in a register");

#define HD_MAX_SIZE 32

static inline hd_ref hd_none(void)
{
    return (hd_ref){0};
}

static inline hd_ref hd_imm(uint32_t bits)
{
    return (hd_ref){.value = bits, .kind = HD_IMM, .size = 1};
}

static inline hd_ref hd_imm_f32(float x)
{
    uint32_t bits;
    memcpy(&bits, &x, sizeof bits);
    return hd_imm(bits);
}

static inline hd_ref hd_bool(bool truth)
{
    return (hd_ref){.value = truth, .kind = HD_IMM, .file = HD_FILE_PRED, .size = 1};
}

static inline hd_ref hd_undef(hd_file file, unsigned size)
{
    return (hd_ref){.kind = HD_UNDEF, .file = file, .size = size};
}

static inline hd_ref hd_reg(hd_file file, unsigned first, unsigned size)
{
    return (hd_ref){.value = first, .kind = HD_REG, .file = file, .size = size};
}

static inline hd_ref hd_slot(uint32_t first, unsigned size)
{
    return (hd_ref){.value = first, .kind = HD_SLOT, .size = size};
}

static inline bool hd_is_imm(hd_ref r, uint32_t bits)
{
    return r.kind == HD_IMM && r.value == bits;
}

/* For a table by value with a spare entry, which all other operands then share. That is quicker
 * than a branch on the kind, which cannot be predicted. */
static inline uint32_t hd_value_or(hd_ref r, uint32_t spare)
{
    return spare ^ ((r.value ^ spare) & -(uint32_t)(r.kind == HD_SSA));
}

static inline bool hd_has_mods(hd_ref r)
{
    return r.neg || r.abs || r.inv || r.swizzle;
}

/* The operand without modifiers and constraints. */
static inline hd_ref hd_plain(hd_ref r)
{
    return (hd_ref){.value = r.value, .kind = r.kind, .file = r.file, .size = r.size};
}

/* Whether two operands read the same: constraints do not count. */
static inline bool hd_same(hd_ref a, hd_ref b)
{
    return a.value == b.value && a.kind == b.kind && a.file == b.file && a.size == b.size &&
           a.neg == b.neg && a.abs == b.abs && a.inv == b.inv && a.swizzle == b.swizzle;
}

static inline bool hd_regs_overlap(hd_ref a, hd_ref b)
{
    return a.kind == HD_REG && b.kind == HD_REG && a.file == b.file && a.value < b.value + b.size &&
           b.value < a.value + a.size;
}

static inline hd_ref hd_neg(hd_ref r)
{
    r.neg ^= 1;
    return r;
}

static inline hd_ref hd_abs(hd_ref r)
{
    r.abs = 1;
    r.neg = 0;
    return r;
}

static inline hd_ref hd_inv(hd_ref r)
{
    r.inv ^= 1;
    return r;
}

/* Whether one operand can express `use`'s modifiers on top of `r`'s. */
static inline bool hd_mods_compose(hd_ref r, hd_ref use)
{
    if (use.swizzle)
        return !hd_has_mods(r);
    return !((r.neg || r.abs) && use.inv) && !(r.inv && (use.neg || use.abs));
}

/* `r` as read in the place of `use`: its modifiers apply last, and its constraints stay. */
static inline hd_ref hd_apply_mods(hd_ref r, hd_ref use)
{
    r = use.abs ? hd_abs(r) : r;
    r.neg ^= use.neg;
    r.inv ^= use.inv;
    r.swizzle |= use.swizzle;
    r.tied = use.tied;
    r.early = r.last = 0;
    return r;
}

/* ---- Opcodes: the generic ones, then the target's from HD_OP_TARGET on ---- */

enum {
#define OP(id, ...) HD_OP_##id,
#include "heddle/opcodes.def"
#undef OP
    HD_OP_TARGET
};

/* Properties of an opcode. One with none is a pure function of its sources. */
enum {
    HD_IS_PSEUDO = 1 << 0,       /* generic, but allowed after selection */
    HD_IS_TERMINATOR = 1 << 1,   /* ends its block; in final code, never falls through unguarded */
    HD_IS_BRANCH = 1 << 2,       /* final code: may go to `target` */
    HD_IS_LABELLED = 1 << 3,     /* names a `target` without going there, like BSSY */
    HD_IS_READS = 1 << 4,        /* reads memory */
    HD_IS_WRITES = 1 << 5,       /* writes memory or has another effect: never dead */
    HD_IS_CONVERGENT = 1 << 6,   /* depends on which lanes are active */
    HD_IS_PINNED = 1 << 7,       /* may die, but is not moved, merged or repeated */
    HD_IS_COMMUTES = 1 << 8,     /* in its first two sources */
    HD_IS_DIVERGENT = 1 << 9,    /* the result differs between lanes whatever the sources */
    HD_IS_UNIFORM = 1 << 10,     /* the result is the same in all lanes whatever the sources */
    HD_IS_APPROXIMATE = 1 << 11, /* hardware decides the last bits, so it is never folded */
    HD_IS_PADDING = 1 << 12,     /* a no-op, wait or hint: no work */
};

/* Some bits of an instruction's `mode` or `control`, as the text form names them. */
typedef struct hd_field {
    const char *name; /* null ends a list */
    uint8_t shift, width;
    const char *const *values; /* 1 << width names, null where there is none; or null */
} hd_field;

static inline uint64_t hd_field_value(const hd_field *field, uint64_t bits)
{
    return hd_get_bits(bits, field->shift, field->width);
}

/* The field of this name in a list, which may be null; or null. */
static inline const hd_field *hd_find_field(const hd_field *field, const char *name, size_t length)
{
    for (; field && field->name; field++)
        if (*field->name == *name && strncmp(field->name, name, length) == 0 &&
            !field->name[length])
            return field;
    return NULL;
}

/* What shared code knows of an opcode. A target fills these from its own table. */
typedef struct hd_op_info {
    const char *name;            /* in .hir; no two are the same */
    const char *dsts, *srcs;     /* generic opcodes: see opcodes.def */
    const hd_field *mode_fields; /* target opcodes: every bit of `mode` that may be set */
    uint32_t properties;
    uint16_t latency; /* estimated cycles until the result can be read */
    uint8_t unit;     /* the target's own numbering */
    uint8_t types;    /* generic opcodes: a bit for each hd_type that it takes */
} hd_op_info;

/* ---- Attributes ---- */

/* Narrower integers live in an i32. An f16 is the low half of a word; the high half is undefined.
 */
typedef enum hd_type { HD_UNTYPED, HD_BOOL, HD_I32, HD_I64, HD_F16, HD_F32, HD_F64 } hd_type;

static inline bool hd_is_float(hd_type type)
{
    return type >= HD_F16;
}

static inline unsigned hd_type_size(hd_type type)
{
    return type == HD_I64 || type == HD_F64 ? 2 : 1;
}

/* In memory. */
static inline unsigned hd_type_bytes(hd_type type)
{
    return type == HD_F16 ? 2 : 4 * hd_type_size(type);
}

/* A set of outcomes. HD_U adds "unordered" for floats, and means "unsigned" for integers, where
 * it never goes with HD_EQ or HD_NE. */
typedef enum hd_cond {
    HD_LT = 1,
    HD_EQ,
    HD_LE,
    HD_GT,
    HD_NE,
    HD_GE,
    HD_ORD,
    HD_U,
    HD_ULT,
    HD_UEQ,
    HD_ULE,
    HD_UGT,
    HD_UNE,
    HD_UGE,
} hd_cond;

static inline hd_cond hd_invert_cond(hd_cond cond, hd_type type)
{
    return (hd_cond)(cond ^ (hd_is_float(type) ? HD_ORD | HD_U : HD_ORD));
}

/* The condition that gives the same with the sources exchanged. */
static inline hd_cond hd_swap_cond(hd_cond cond)
{
    unsigned mirrored = (cond & HD_LT ? HD_GT : 0) | (cond & HD_GT ? HD_LT : 0);
    return (hd_cond)((cond & (HD_EQ | HD_U)) | mirrored);
}

/* Global and flat addresses have two words. The others have one, counted from the start of the
 * work-group's local memory, the lane's private memory or the kernel's parameters; adding `offset`
 * to them wraps at 32 bits. A flat address is a global one, or a window plus a short one. */
typedef enum hd_space { HD_NO_SPACE, HD_GLOBAL, HD_FLAT, HD_LOCAL, HD_PRIVATE, HD_PARAM } hd_space;

static inline unsigned hd_address_size(hd_space space)
{
    return space == HD_GLOBAL || space == HD_FLAT ? 2 : 1;
}

typedef enum hd_order {
    HD_PLAIN,
    HD_RELAXED,
    HD_ACQUIRE,
    HD_RELEASE,
    HD_ACQ_REL,
    HD_SEQ_CST
} hd_order;
typedef enum hd_scope { HD_SCOPE_SYSTEM, HD_SCOPE_DEVICE, HD_SCOPE_GROUP, HD_SCOPE_WAVE } hd_scope;

/* ADD, MIN and MAX follow the instruction's type; as integers they are signed. INC and DEC wrap at
 * the operand, as LLVM's uinc_wrap and udec_wrap do. */
typedef enum hd_atomic {
    HD_ATOMIC_XCHG,
    HD_ATOMIC_ADD,
    HD_ATOMIC_SUB,
    HD_ATOMIC_AND,
    HD_ATOMIC_OR,
    HD_ATOMIC_XOR,
    HD_ATOMIC_MIN,
    HD_ATOMIC_MAX,
    HD_ATOMIC_UMIN,
    HD_ATOMIC_UMAX,
    HD_ATOMIC_INC,
    HD_ATOMIC_DEC,
} hd_atomic;

/* Flags of an instruction. */
enum {
    HD_NNAN = 1 << 0, /* LLVM's fast-math flags */
    HD_NINF = 1 << 1,
    HD_NSZ = 1 << 2,
    HD_ARCP = 1 << 3,
    HD_CONTRACT = 1 << 4,
    HD_AFN = 1 << 5,
    HD_REASSOC = 1 << 6,
    HD_LOOSE = 1 << 7, /* fdiv, fsqrt: an error of 2.5 ulp is allowed (!fpmath) */
    HD_NUW = 1 << 8,
    HD_NSW = 1 << 9,
    HD_SIGNED = 1 << 10,
    HD_VOLATILE = 1 << 11,
    HD_INVARIANT = 1 << 12, /* nothing writes this memory during the launch */
    HD_DIVERGES = 1 << 13,  /* a branch, from selection on: lanes may disagree */
    HD_GUARDED = 1 << 14,   /* the last source is a predicate; lanes where it is false do nothing */
    /* A load that no write or synchronisation can come before: it may use a cache that stores do
     * not update, but stays ahead of later stores. */
    HD_UNCLOBBERED = 1 << 15,
};

/* ---- Instructions, blocks, functions ---- */

struct hd_instr {
    hd_instr *prev, *next;
    hd_block *block; /* null once removed */
    hd_ref *dst, *src;
    hd_block *target; /* of an HD_IS_BRANCH or HD_IS_LABELLED opcode */
    uint64_t mode;    /* the target's modifiers */
    uint32_t control; /* the target's waits and marks, set by `insert-hazards` */
    /* Bytes added to an address. With a `target`: bytes from this instruction to it, once encoded.
     */
    int32_t offset;
    uint32_t position; /* bytes from the function's start once encoded; until then any pass's */
    hd_loc loc;
    uint32_t num_srcs;
    uint16_t num_dsts;
    uint16_t op;
    uint16_t flags;
    uint8_t type, from; /* hd_type */
    union {
        uint8_t variant;
        uint8_t cond;   /* hd_cond */
        uint8_t atomic; /* hd_atomic */
        uint8_t sysval; /* hd_sysval */
    };
    /* Memory operations keep these through selection, for the scheduler and the hazard rules. */
    uint8_t space;   /* hd_space */
    uint8_t bytes;   /* 1, 2, 4, 8, 12 or 16 */
    uint8_t align;   /* of address + offset, in bytes, up to 16 */
    uint8_t order;   /* hd_order */
    uint8_t scope;   /* hd_scope */
    bool srcs_moved; /* by hd_resize_srcs */
};

static_assert(sizeof(hd_instr) <= 96, "keep instructions small");

/* Where the compiler masks lanes itself, the wave visits blocks in another order than each lane
 * does. Per-lane values are live along the first graph, all others along the second. Until a
 * function `has_wave_graph`, the two are one. */
typedef enum hd_graph { HD_LANE_GRAPH, HD_WAVE_GRAPH } hd_graph;

typedef hd_vec(hd_block *) hd_blocks;

struct hd_block {
    hd_func *func;
    hd_instr *first, *last;
    hd_blocks preds[2],
        succs[2];     /* by graph, without duplicates; read through hd_preds, hd_succs */
    const char *name; /* or null */
    uint32_t index;   /* in the function's layout */
};

typedef enum hd_stage {
    HD_GENERIC,   /* generic opcodes, SSA, files LANE and PRED only */
    HD_SELECTED,  /* target and pseudo opcodes, SSA; registers only for machine state */
    HD_ALLOCATED, /* registers, no phis */
    HD_FINAL,     /* target opcodes only; blocks fall through in layout order */
} hd_stage;

const char *hd_stage_name(hd_stage stage);

enum { HD_MAX_ANALYSES = 16 };

struct hd_func {
    hd_module *module;
    const struct hd_target *target; /* may be null at the generic stage */
    hd_kernel kernel;
    hd_stage stage;
    bool has_wave_graph;
    hd_blocks blocks;        /* in layout order; the first is the entry, with no predecessor */
    hd_vec(hd_instr *) defs; /* by value number; null for a value that is gone */
    hd_vec(const char *)
        value_names;      /* of values that came from text; may be shorter than `defs` */
    hd_names block_names; /* how often each was asked for */
    uint64_t address;     /* of decoded code, in its file's address space */
    hd_arena arena;       /* owns all of the above */
    hd_arena code;        /* owns the instructions */
    hd_arena scratch;     /* released after each pass */
    uint32_t num_instrs;  /* at least as many as there are, for sizing arrays */
    uint32_t cfg_edits;
    uint32_t valid_analyses;
    struct hd_cached {
        void *result;
        hd_arena arena;
    } analyses[HD_MAX_ANALYSES];
};

hd_func *hd_new_func(hd_module *m, const char *name);
void hd_free_func(hd_func *f); /* for one that was taken out of its module */

/* Frees the scratch arena and all cached analyses. */
void hd_release_scratch(hd_func *f);

extern const hd_op_info hd_generic_ops[HD_OP_TARGET];

static inline hd_graph hd_graph_of(hd_file file)
{
    return file == HD_FILE_LANE || file == HD_FILE_PRED ? HD_LANE_GRAPH : HD_WAVE_GRAPH;
}

static inline hd_blocks *hd_preds(const hd_block *B, hd_graph graph)
{
    return (hd_blocks *)&B->preds[graph & B->func->has_wave_graph];
}

static inline hd_blocks *hd_succs(const hd_block *B, hd_graph graph)
{
    return (hd_blocks *)&B->succs[graph & B->func->has_wave_graph];
}

/* The predecessors that a phi's sources stand for. */
static inline hd_blocks *hd_phi_preds(const hd_instr *phi)
{
    return hd_preds(phi->block, hd_graph_of((hd_file)phi->dst[0].file));
}

static inline bool hd_is_update(const hd_instr *I)
{
    return I->op == HD_OP_ATOMIC || I->op == HD_OP_CMPXCHG;
}

/* The place of B in a list, or the list's length. */
uint32_t hd_find_block(const hd_blocks *list, const hd_block *B);

/* The instruction that defines an operand; null unless it is an SSA value. */
static inline hd_instr *hd_def(const hd_func *f, hd_ref r)
{
    return r.kind == HD_SSA ? f->defs.at[r.value] : NULL;
}

/* The same, but null unless it has this opcode. */
static inline hd_instr *hd_def_if(const hd_func *f, hd_ref r, unsigned op)
{
    hd_instr *def = hd_def(f, r);
    return def && def->op == op ? def : NULL;
}

/* The opcode with which an atomic combines memory and its operand; 0 if it takes more than one. */
unsigned hd_atomic_opcode(const hd_instr *I);

/* Whether an operand is an immediate, or a `collect` of two. */
static inline bool hd_constant(const hd_func *f, hd_ref r, uint64_t *bits)
{
    if (hd_has_mods(r))
        return false;
    if (r.kind == HD_IMM) {
        *bits = r.value;
        return true;
    }
    const hd_instr *def = r.size == 2 ? hd_def_if(f, r, HD_OP_COLLECT) : NULL;
    if (!def || def->num_srcs != 2 || def->src[0].kind != HD_IMM || def->src[1].kind != HD_IMM)
        return false;
    *bits = def->src[0].value | (uint64_t)def->src[1].value << 32;
    return true;
}

/* ---- Iteration. The current instruction may be removed or moved; its neighbour may not.
 * Instructions put between it and the one that comes next are not visited. ---- */

#define hd_foreach_in_list(list, B) hd_foreach_in_list_with(list, B, true)
#define hd_foreach_in_list_with(list, B, step)                                                     \
    for (hd_block * B, *B##_once = (hd_block *)(list); B##_once; B##_once = NULL)                  \
        for (uint32_t B##_i = 0; B##_i < (list)->count && (B = (list)->at[B##_i], step); B##_i++)

/* Fetches what a sweep in this direction reaches soon. Where blocks are many and short, waiting for
 * memory would take most of its time. Returns true. */
static inline bool hd_prefetch_blocks(const hd_blocks *list, uint32_t i, int direction)
{
    uint32_t far = i + 12 * direction, near = i + 6 * direction;
    if (list->count > 256 && far < list->count) {
        const hd_block *B = list->at[near];
        __builtin_prefetch(list->at[far]);
        __builtin_prefetch(&list->at[far]->index);
        __builtin_prefetch(B->preds[0].at);
        __builtin_prefetch(B->succs[0].at);
        __builtin_prefetch(B->first);
        __builtin_prefetch(B->last);
        if (B->first) {
            __builtin_prefetch(&B->first->num_srcs);
            __builtin_prefetch(&B->last->num_srcs);
        }
    }
    return true;
}

/* Blocks added meanwhile are visited too. */
#define hd_foreach_block(f, B)                                                                     \
    hd_foreach_in_list_with(&(f)->blocks, B, hd_prefetch_blocks(&(f)->blocks, B##_i, 1))
#define hd_foreach_pred(B, graph, P) hd_foreach_in_list(hd_preds(B, graph), P)
#define hd_foreach_succ(B, graph, S) hd_foreach_in_list(hd_succs(B, graph), S)

#define hd_foreach_block_reverse(f, B)                                                             \
    for (hd_block *B = hd_last((f)->blocks); B && hd_prefetch_blocks(&(f)->blocks, B->index, -1);  \
         B = B->index ? (f)->blocks.at[B->index - 1] : NULL)

#define hd_foreach_in_block(B, I)                                                                  \
    for (hd_instr *I = (B)->first, *I##_next; I && (I##_next = I->next, 1); I = I##_next)

#define hd_foreach_in_block_reverse(B, I)                                                          \
    for (hd_instr *I = (B)->last, *I##_prev; I && (I##_prev = I->prev, 1); I = I##_prev)

#define hd_foreach_phi(B, I)                                                                       \
    for (hd_instr *I = (B)->first, *I##_next; I && I->op == HD_OP_PHI && (I##_next = I->next, 1);  \
         I = I##_next)

/* `break` leaves only the current block. */
#define hd_foreach_instr(f, I)                                                                     \
    hd_foreach_block(f, I##_block)                                                                 \
        hd_foreach_in_block(I##_block, I)

#define hd_foreach_src(I, s) for (unsigned s = 0; s < (I)->num_srcs; s++)
#define hd_foreach_dst(I, d) for (unsigned d = 0; d < (I)->num_dsts; d++)
#define hd_foreach_ssa_src(I, s)                                                                   \
    hd_foreach_src(I, s)                                                                           \
        if ((I)->src[s].kind == HD_SSA)
#define hd_foreach_ssa_dst(I, d)                                                                   \
    hd_foreach_dst(I, d)                                                                           \
        if ((I)->dst[d].kind == HD_SSA)

/* ---- Text and verification ---- */

void hd_print_module(FILE *out, const hd_module *m);
void hd_print_func(FILE *out, const hd_func *f);
void hd_print_instr(FILE *out, const hd_func *f, const hd_instr *I); /* without a newline */
void hd_print_ref(FILE *out, const hd_func *f, hd_ref r);
void hd_print_block_name(FILE *out, const hd_block *B);

/* Adds what a .hir text holds to an empty module, and verifies it. */
void hd_parse(hd_module *m, const char *text, size_t length);

/* Fails with the rule and the instruction. `when` is as in "after opt-if". */
void hd_verify(hd_func *f, const char *when);

/* Refuses the input, naming the place, the kernel and the cause. I may be null. */
HD_NORETURN void hd_fail_at(const hd_func *f, const hd_instr *I, const char *format, ...)
    HD_PRINTF(3, 4);

#endif
