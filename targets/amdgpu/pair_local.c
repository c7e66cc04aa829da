/* Join two loads, or two stores, of local memory that have one base and need not be neighbours.
 *
 *    %x = ds_load_b32 %p offset=8              %v = ds_load_2addr_b32 %p offset0=2 offset1=35
 *    ...                                =>     %x, %y = split %v
 *    %y = ds_load_b32 %p offset=140            ...
 *
 * Loads meet at the first and stores at the second. The two offsets count elements, or 64 elements,
 * in a byte each; where that is too short, pairs share a base that lies further on.
 * One sweep, which remembers a few accesses and bases. */
#include "amdgpu.h"
#include "heddle/pass.h"
#include "heddle/select.h"

enum {
    REMEMBERED = 4,
    FARTHEST = 32, /* instructions; beyond, the register costs more than the access saves */
    NUM_OFFSETS = 256,
    STRIDE = 64,
};

typedef struct pair_ops {
    unsigned single, plain, strided;
} pair_ops;

static const pair_ops all_pair_ops[] = {
    {AMD_DS_LOAD_B32, AMD_DS_LOAD_2ADDR_B32, AMD_DS_LOAD_2ADDR_STRIDE64_B32},
    {AMD_DS_LOAD_B64, AMD_DS_LOAD_2ADDR_B64, AMD_DS_LOAD_2ADDR_STRIDE64_B64},
    {AMD_DS_STORE_B32, AMD_DS_STORE_2ADDR_B32, AMD_DS_STORE_2ADDR_STRIDE64_B32},
    {AMD_DS_STORE_B64, AMD_DS_STORE_2ADDR_B64, AMD_DS_STORE_2ADDR_STRIDE64_B64},
};

/* `sum` is `base` + `distance`. */
typedef struct moved_base {
    hd_ref base, sum;
    int32_t distance;
    uint32_t position;
} moved_base;

/* Two rings, each with a count of all that it was given. */
typedef struct pairer {
    hd_instr *single[REMEMBERED]; /* loads, or one store, that may yet be joined; or null */
    moved_base moved[REMEMBERED];
    unsigned num_singles, num_moved;
} pairer;

static const pair_ops *pair_ops_of(const hd_instr *I)
{
    if (I->space != HD_LOCAL || I->order || I->flags & HD_VOLATILE || I->src[0].kind != HD_SSA)
        return NULL;
    for (unsigned i = 0; i < HD_COUNT(all_pair_ops); i++)
        if (all_pair_ops[i].single == I->op)
            return &all_pair_ops[i];
    return NULL;
}

static bool fits(int32_t offset, int32_t unit)
{
    return offset >= 0 && offset % unit == 0 && offset / unit < NUM_OFFSETS;
}

/* The bytes that the offsets of a pair would count, `distance` from its base; or 0. */
static int32_t unit_of(const hd_instr *first, const hd_instr *second, int32_t distance)
{
    for (int32_t unit = first->bytes; unit <= first->bytes * STRIDE; unit *= STRIDE)
        if (fits(first->offset - distance, unit) && fits(second->offset - distance, unit))
            return unit;
    return 0;
}

/* A base from which both are in reach, made at the cursor if need be. Its `sum` may be HD_NONE. */
static moved_base find_base(pairer *p, hd_builder *b, const hd_instr *first, const hd_instr *second)
{
    moved_base own = {first->src[0], first->src[0], 0, b->before->position};
    if (unit_of(first, second, 0))
        return own;
    for (const moved_base *m = p->moved; m < p->moved + HD_MIN(p->num_moved, REMEMBERED); m++)
        if (hd_same(m->base, own.base) && m->position <= own.position &&
            unit_of(first, second, m->distance))
            return *m;

    own.distance = HD_MIN(first->offset, second->offset);
    if (!unit_of(first, second, own.distance))
        return (moved_base){0};
    own.sum = hd_new_value(b->f, HD_FILE_LANE, 1);
    hd_amd_emit(b, AMD_V_ADD_NC_U32, own.sum, hd_imm(own.distance), own.base);
    return p->moved[p->num_moved++ % REMEMBERED] = own;
}

static bool join(pairer *p, hd_instr *first, hd_instr *second, const pair_ops *ops)
{
    if (first->op != second->op || !hd_same(first->src[0], second->src[0]) ||
        second->position - first->position > FARTHEST || first->offset == second->offset)
        return false;
    hd_builder b = hd_before(first->num_dsts ? first : second);
    moved_base at = find_base(p, &b, first, second);
    if (at.sum.kind == HD_NONE)
        return false;

    int32_t unit = unit_of(first, second, at.distance);
    unsigned op = unit == first->bytes ? ops->plain : ops->strided;
    hd_instr *pair;
    if (first->num_dsts) {
        pair = hd_amd_emit(&b, op, hd_new_value(b.f, HD_FILE_LANE, first->bytes / 2), at.sum);
        hd_build(&b, HD_OP_SPLIT, HD_REFS(first->dst[0], second->dst[0]), pair->dst, 1);
    } else {
        pair = hd_amd_emit(&b, op, hd_none(), at.sum, first->src[1], second->src[1]);
    }
    hd_copy_access(pair, first);
    pair->bytes *= 2;
    hd_amd_set_mode(pair, AMD_OFFSET0, (first->offset - at.distance) / unit);
    hd_amd_set_mode(pair, AMD_OFFSET1, (second->offset - at.distance) / unit);
    hd_remove(first);
    hd_remove(second);
    return true;
}

/* Forgets the accesses that may not pass I. */
static void forget_conflicts(pairer *p, const hd_func *f, const hd_instr *I)
{
    bool is_ordered = I->order || I->flags & HD_VOLATILE;
    if (!is_ordered && (I->space == HD_GLOBAL || I->space == HD_PRIVATE || I->space == HD_PARAM))
        return;
    for (unsigned i = 0; i < REMEMBERED; i++)
        if (p->single[i] && (is_ordered || hd_is(f, I, HD_IS_WRITES) || !p->single[i]->num_dsts))
            p->single[i] = NULL;
}

static bool join_any(pairer *p, hd_instr *I, const pair_ops *ops)
{
    for (unsigned age = 1; age <= REMEMBERED; age++) {
        hd_instr **single = &p->single[(p->num_singles - age) % REMEMBERED];
        if (*single && join(p, *single, I, ops)) {
            *single = NULL;
            return true;
        }
    }
    return false;
}

static bool changes_lanes(const hd_instr *I)
{
    hd_foreach_dst(I, d)
        if (hd_regs_overlap(I->dst[d], hd_amd_sgpr(AMD_EXEC, 2)))
            return true;
    return false;
}

static bool pair_block(hd_func *f, hd_block *B)
{
    pairer p = {0};
    uint32_t position = 0;
    bool changed = false;
    hd_foreach_in_block(B, I) {
        I->position = position++;
        if (p.num_singles && changes_lanes(I))
            p = (pairer){0};
        if (!hd_is(f, I, HD_IS_READS | HD_IS_WRITES))
            continue;
        const pair_ops *ops = pair_ops_of(I);
        bool joined = ops && join_any(&p, I, ops);
        forget_conflicts(&p, f, I);
        if (ops && !joined)
            p.single[p.num_singles++ % REMEMBERED] = I;
        changed |= joined;
    }
    return changed;
}

static bool pair_local(hd_func *f)
{
    bool changed = false;
    hd_foreach_block(f, B)
        changed |= pair_block(f, B);
    return changed;
}

HD_PASS("amd-pair-local", pair_local, .summary = "join two accesses to local memory",
        .only_for = hd_amd_op_infos, .stages = HD_AT_SELECTED, .keeps = HD_CFG);
