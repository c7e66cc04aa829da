/* What the parts of `allocate` share. allocate.c tells how they fit together. */
#ifndef HEDDLE_ALLOCATOR_H
#define HEDDLE_ALLOCATOR_H

#include "heddle/liveness.h"
#include "heddle/pass.h"
#include "heddle/regalloc.h"

/* Registers are numbered from the file's `first` until they are written into an operand. Until
 * copies are lowered, register FIRST_SLOT + n of a file is its spill slot n. */
enum { NO_REG = 0xffff, FIRST_SLOT = 1024 };

/* Lowering may need a slot to borrow a register, and one to break a cycle. */
enum { SPARE_SLOTS = 2 };

/* Words that would like the same register, and never hold different values at the same time. */
typedef struct column {
    hd_ranges ranges; /* each names the word that its own was first copied from */
    uint32_t slot;    /* counted from 1; 0 for none yet */
} column;

/* Columns that would like consecutive registers. */
typedef struct group {
    struct group *parent; /* the group that it has become a part of, at `offset` */
    uint8_t offset, width;
    uint16_t base; /* the planned register of the first column */
    column columns[];
} group;

typedef struct word {
    hd_range *range, *last_range; /* the first follows the sweep */
    group *group;
    hd_instr *def;
    uint32_t born;      /* the position of its definition */
    uint32_t slot;      /* as in a column */
    uint16_t reg;       /* where it is now, or NO_REG */
    uint16_t first_reg; /* NO_REG for a phi that lives in its slot */
    uint16_t noted_reg; /* in another state than the current one, while the two are compared */
    uint8_t offset;     /* in the group */
    bool is_undefined;  /* it never has a register: whatever lies in its place will do */
    bool is_constant;   /* `def` is a move that can be repeated */
    bool is_early;      /* made by a copy that has other words yet to read, perhaps from slots */
    bool is_stored;     /* its slot holds it, from its definition on */
} word;

typedef struct reg_set {
    uint64_t bits[HD_MAX_REGISTERS / 64];
} reg_set;

/* Which word each register holds. */
typedef struct state {
    word **owner;
    unsigned count;
} state;

/* One register file. */
typedef struct bank {
    const hd_register_file *shape;
    hd_file file;
    unsigned limit;   /* registers from here on are not used for now... */
    unsigned ceiling; /* ...or ever */
    unsigned used;    /* the highest so far, plus one */
    unsigned rotor;   /* where the search for a register starts */
    unsigned widest;  /* the most words that one instruction names, or one copy moves */
    bool may_spill;
    bool has_spilled;
    uint32_t *pressure;
    uint32_t *loop_pressure; /* by loop, the highest in it; only if it may spill */

    reg_set usable, free;
    word *owner[HD_MAX_REGISTERS];
    uint32_t until[HD_MAX_REGISTERS];     /* the end of the owner's current range */
    hd_ranges bookings[HD_MAX_REGISTERS]; /* what the plan wants it for; the soonest is last */
    state *entries, *exits;               /* by block */
    state saved;                          /* the latest of those */
    reg_set *free_on_entry;               /* by block, if it has one predecessor */
} bank;

typedef struct transfer {
    hd_ref dst, src;
} transfer;

/* A copy that belongs on the critical edge to a block from its predecessor number `p`. */
typedef struct edge_copy {
    hd_instr *copy;
    hd_block *to;
    uint32_t p;
} edge_copy;

typedef struct allocator {
    hd_func *f;
    hd_arena *arena;
    const hd_register_model *model;
    hd_liveness *live;
    word *all_words;
    word **words; /* by number in `live`; copies that were coalesced share a word */
    bank *banks[HD_NUM_FILES];
    uint32_t now; /* the position of the sweep */
    hd_vec(transfer) transfers;
    hd_vec(edge_copy) edge_copies;
    struct spiller *spiller;
} allocator;

#define foreach_bank(ra, k)                                                                        \
    for (bank *const *k##_at = (ra)->banks, *k; k##_at < (ra)->banks + HD_NUM_FILES; k##_at++)     \
        if ((k = *k##_at))

static inline word **words_of(const allocator *ra, hd_ref r)
{
    return &ra->words[ra->live->first_word[r.value]];
}

static inline bool is_in(const bank *k, hd_ref r)
{
    return r.kind == HD_SSA && r.file == k->file;
}

/* The results, and then the sources. */
static inline hd_ref operand_of(const hd_instr *I, unsigned i)
{
    return *(i < I->num_dsts ? I->dst + i : I->src + (i - I->num_dsts));
}

static inline bool is_in_graph(const hd_block *B, hd_graph graph)
{
    return B->index == 0 || hd_preds(B, graph)->count;
}

static inline bool is_never_read(const word *w)
{
    return w->last_range->end == w->born + 1;
}

static inline hd_ref physical(const hd_register_file *shape, hd_file file, unsigned reg)
{
    reg += shape->first;
    return hd_reg(file, reg < shape->count ? reg : reg - shape->count, 1);
}

static inline unsigned counted_from_first(const hd_register_file *shape, unsigned number)
{
    return number >= shape->first ? number - shape->first : number + shape->count - shape->first;
}

static inline hd_ref register_ref(const bank *k, unsigned reg)
{
    return physical(k->shape, k->file, reg);
}

static inline bool is_reserved(const hd_register_file *shape, unsigned number)
{
    return number >= shape->count || (number < 64 && shape->reserved >> number & 1);
}

/* Whether a word is live at the sweep's position or, in the current instruction, after it. */
static inline bool catch_up(const allocator *ra, word *w)
{
    while (w->range < w->last_range && w->range->end <= ra->now)
        w->range++;
    return w->range->start <= ra->now + 1 && w->range->end > ra->now;
}

static inline void occupy(bank *k, unsigned reg, word *w)
{
    k->owner[reg] = w;
    k->until[reg] = w->range->end;
    k->used = HD_MAX(k->used, reg + 1);
    hd_clear_bit(k->free.bits, reg);
    w->reg = reg;
}

static inline void vacate(bank *k, unsigned reg)
{
    k->owner[reg]->reg = NO_REG;
    k->owner[reg] = NULL;
    k->until[reg] = 0;
    hd_set_bit(k->free.bits, reg);
}

static inline bool is_empty(const reg_set *set)
{
    return !(set->bits[0] | set->bits[1] | set->bits[2] | set->bits[3]);
}

static inline unsigned count_regs(const reg_set *set)
{
    unsigned count = 0;
    for (unsigned i = 0; i < HD_COUNT(set->bits); i++)
        count += __builtin_popcountll(set->bits[i]);
    return count;
}

/* ---- copies.c ---- */

/* Walks the words of a copy: `dst` and `src` are operands of one word each, except that an SSA
 * operand stays whole and `dst_word` or `src_word` says which of its words is meant. */
typedef struct copy_cursor {
    const hd_instr *I;
    unsigned d, s, dst_word, src_word;
    bool started;
    hd_ref dst, src;
} copy_cursor;

bool hd_ra_next_word(copy_cursor *c);

static inline bool is_copy_op(unsigned op)
{
    return (op >= HD_OP_MOV && op <= HD_OP_PCOPY) || op == HD_OP_LANE_COPY;
}

/* Lowers all copies, given how many slots each file has. */
bool hd_ra_lower_copies(hd_func *f, const uint32_t num_slots[HD_NUM_FILES]);

/* ---- prepare.c ---- */

void hd_ra_prepare(hd_func *f);

/* ---- coalesce.c ---- */

/* Whether I copies words as they are, into SSA values. Any other copy is an instruction like all.
 */
bool hd_ra_is_plain_copy(const hd_instr *I);

/* The index of the source that result d is tied to, or the number of sources. */
unsigned hd_ra_tied_source(const hd_instr *I, unsigned d);

void hd_ra_coalesce(allocator *ra);

/* The outermost group, or null. Afterwards the word's `offset` counts in that one. */
group *hd_ra_group_of(word *w);

/* ---- place.c ---- */

bool hd_ra_is_window(const bank *k, unsigned reg, unsigned size);

/* Raises the limit by a register, unless it is at the ceiling. */
bool hd_ra_widen(bank *k);

/* The register that the plan has for a word, or NO_REG. */
unsigned hd_ra_planned(word *w);

/* Whether the plan wants the register for something else before the word's range ends. */
bool hd_ra_is_booked(const allocator *ra, bank *k, unsigned reg, const word *w);

/* Plans the word's group around the register that it has, unless there is a plan. */
void hd_ra_plan_around(allocator *ra, bank *k, word *w);

/* The best of the `open` registers for consecutive words, or NO_REG. */
unsigned hd_ra_place(allocator *ra, bank *k, word **words, unsigned size, const reg_set *open);

/* Gives a word a register, at the cost of another word's if need be. */
unsigned hd_ra_take_register(allocator *ra, bank *k, word *w);

/* ---- operands.c ---- */

/* Collects a parallel copy, and then emits it. Returns null if nothing had to move. */
void hd_ra_transfer(allocator *ra, hd_ref dst, hd_ref src);
hd_instr *hd_ra_emit_transfers(allocator *ra, hd_builder b);

void hd_ra_assign(allocator *ra, hd_instr *I);

/* ---- rearrange.c ---- */

/* Moves words until I's operands in this file fit. Sets `at` for each, results first. */
void hd_ra_rearrange(allocator *ra, bank *k, hd_instr *I, uint16_t *at);

/* ---- edges.c ---- */

void hd_ra_enter_block(allocator *ra, bank *k, hd_block *B);
void hd_ra_leave_block(allocator *ra, bank *k, hd_block *B);
void hd_ra_hoist_copies(allocator *ra);
void hd_ra_split_edges(allocator *ra);

/* ---- spill.c ---- */

void hd_ra_prepare_spilling(allocator *ra);

uint32_t hd_ra_next_use(allocator *ra, const word *w);

/* Frees the register whose word is read last, unless that is before `not_before`. */
bool hd_ra_evict(allocator *ra, bank *k, uint32_t not_before);

/* Before and after the phis of a loop's header get their registers. */
void hd_ra_evict_for_loop(allocator *ra, bank *k, hd_block *header);
void hd_ra_reload_for_loop(allocator *ra, bank *k, hd_block *header);

/* ---- slots.c ---- */

/* Where to read a word that is in `reg`, or else in no register. */
hd_ref hd_ra_location(allocator *ra, bank *k, word *w, unsigned reg);

/* The word's slot, which must stay its own from `start` to `end` and while the word lives. */
hd_ref hd_ra_slot(allocator *ra, bank *k, word *w, uint32_t start, uint32_t end);

/* Emits the stores of the spilled words, and numbers the slots. Phis and preloads must
 * still be there. */
void hd_ra_finish_spilling(allocator *ra, uint32_t num_slots[HD_NUM_FILES]);

#endif
