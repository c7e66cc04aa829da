/* Joins two independent VALU instructions into one that gfx11 issues as a pair, in wave32.
 *
 *    v_mul_f32 v0, v1, v2              s_add_u32 s0, s0, 4
 *    s_add_u32 s0, s0, 4        =>     v_dual_mul_f32 v0, v1, v2 :: v_dual_mov_b32 v3, 0
 *    v_mov_b32 v3, 0
 *
 * Needs registers, as their banks decide. Each instruction looks a fixed way ahead. */
#include "encoding.h"
#include "heddle/pass.h"

enum { WINDOW = 16 };

/* Registers share bits, which costs a few pairs but keeps the sets small. */
enum { VGPR_BITS = 128, SGPR_BITS = 64 };

typedef struct registers {
    uint64_t bits[(VGPR_BITS + SGPR_BITS) / 64];
} registers;

typedef struct entry {
    hd_instr *I;
    registers reads, writes;
    int dual_op;  /* or -1 */
    bool is_wall; /* nothing moves across it */
} entry;

static inline void add_register(registers *set, hd_file file, unsigned number)
{
    hd_set_bit(set->bits,
               file == HD_FILE_LANE ? number % VGPR_BITS : VGPR_BITS + number % SGPR_BITS);
}

static inline void add_registers(registers *set, const hd_ref *refs, unsigned count)
{
    for (unsigned i = 0; i < count; i++) {
        const hd_ref r = refs[i];
        if (r.kind != HD_REG || r.file > HD_FILE_UNIFORM)
            continue;
        add_register(set, r.file, r.value);
        for (unsigned word = 1; word < r.size; word++)
            add_register(set, r.file, r.value + word);
    }
}

static inline bool meet(const registers *a, const registers *b)
{
    return (a->bits[0] & b->bits[0]) | (a->bits[1] & b->bits[1]) | (a->bits[2] & b->bits[2]);
}

static void gather(entry *into, const entry *other)
{
    for (unsigned i = 0; i < HD_COUNT(into->reads.bits); i++) {
        into->reads.bits[i] |= other->reads.bits[i];
        into->writes.bits[i] |= other->writes.bits[i];
    }
}

static inline bool depend(const entry *a, const entry *b)
{
    return meet(&a->writes, &b->reads) || meet(&a->writes, &b->writes) ||
           meet(&a->reads, &b->writes);
}

static void fill_entry(const hd_func *f, entry *e, hd_instr *I)
{
    *e = (entry){I, .dual_op = -1};
    if (hd_amd_is_valu(I)) {
        hd_amd_settle(f, I);
        e->dual_op = hd_amd_dual_index(I);
    } else {
        e->is_wall = hd_is(f, I, HD_IS_BRANCH | HD_IS_TERMINATOR);
    }
    add_registers(&e->reads, I->src, I->num_srcs);
    add_registers(&e->writes, I->dst, I->num_dsts);
    hd_foreach_dst(I, d)
        e->is_wall |= hd_regs_overlap(I->dst[d], hd_amd_sgpr(AMD_EXEC, 2));
}

static bool is_legal_pair(const hd_func *f, const hd_instr *pair, unsigned num_x)
{
    /* Most candidates fail on their banks, which are quick to test. */
    return hd_amd_banks_differ(pair->src, num_x, pair->src + num_x, pair->num_srcs - num_x) &&
           hd_amd_is_legal(f, pair);
}

/* Puts the pair before `place`, if it is legal with one half's sources as they are or exchanged. */
static bool emit_pair(hd_func *f, const entry *x, const entry *y, hd_instr *place)
{
    if (x->dual_op >= AMD_NUM_DUAL_X || meet(&x->writes, &y->reads))
        return false;

    hd_ref dst[2] = {hd_plain(x->I->dst[0]), hd_plain(y->I->dst[0])}, src[6];
    hd_instr pair = {.op = AMD_V_DUAL, .dst = dst, .src = src, .num_dsts = 2};
    hd_foreach_src(x->I, s)
        src[pair.num_srcs++] = hd_plain(x->I->src[s]);
    hd_foreach_src(y->I, s)
        src[pair.num_srcs++] = hd_plain(y->I->src[s]);
    hd_amd_set_mode(&pair, AMD_DUAL_X, x->dual_op);
    hd_amd_set_mode(&pair, AMD_DUAL_Y, y->dual_op);

    if (!is_legal_pair(f, &pair, x->I->num_srcs)) {
        const bool commutes_x = hd_is(f, x->I, HD_IS_COMMUTES) && hd_amd_is_vgpr(src[0]);
        hd_ref *first = commutes_x ? src : src + x->I->num_srcs;
        if (!commutes_x && !hd_is(f, y->I, HD_IS_COMMUTES))
            return false;
        const hd_ref old = first[0];
        first[0] = first[1];
        first[1] = old;
        if (!is_legal_pair(f, &pair, x->I->num_srcs))
            return false;
    }
    hd_builder b = hd_before(place);
    hd_build(&b, AMD_V_DUAL, dst, 2, src, pair.num_srcs)->mode = pair.mode;
    return true;
}

static bool may_pair(const entry *first, const entry *second)
{
    return second->dual_op >= 0 && (first->I->dst[0].value ^ second->I->dst[0].value) & 1 &&
           !meet(&first->writes, &second->reads);
}

/* `between` tells of the instructions that part the two. The first rather goes down than the second
 * up, which might then wait sooner for a load. */
static bool join(hd_func *f, entry *first, entry *second, const entry *between)
{
    const bool sinks = !depend(first, between);
    if (!sinks && depend(second, between))
        return false;
    hd_instr *place = sinks ? second->I : first->I;
    if (!emit_pair(f, first, second, place) && !emit_pair(f, second, first, place))
        return false;

    hd_remove(first->I);
    hd_remove(second->I);
    if (sinks)
        gather(second, first);
    else
        *second = (entry){0};
    second->dual_op = -1;
    return true;
}

static bool find_partner(hd_func *f, entry *first, const entry *end)
{
    entry between = {0};
    const entry *gathered = first + 1, *limit = first + HD_MIN(end - first, WINDOW + 1);
    for (entry *second = first + 1; second < limit && !second->is_wall; second++) {
        if (!may_pair(first, second))
            continue;
        while (gathered < second)
            gather(&between, gathered++);
        if (join(f, first, second, &between))
            return true;
    }
    return false;
}

static bool pair_valu(hd_func *f)
{
    if (!hd_amd_has(f, AMD_V_DUAL) || f->target->wave_size != 32)
        return false;

    bool changed = false;
    hd_vec(entry) entries = {0};
    hd_foreach_block(f, B) {
        entries.count = 0;
        hd_foreach_in_block(B, I) {
            hd_reserve(&f->scratch, entries, entries.count + 1);
            fill_entry(f, &entries.at[entries.count++], I);
        }
        hd_foreach(entries, e)
            changed |= e->dual_op >= 0 && find_partner(f, e, entries.at + entries.count);
    }
    return changed;
}

HD_PASS("amd-pair-valu", pair_valu, .summary = "join VALU instructions for dual issue",
        .only_for = hd_amd_op_infos, .stages = HD_AT_ALLOCATED | HD_AT_FINAL, .keeps = HD_CFG);
