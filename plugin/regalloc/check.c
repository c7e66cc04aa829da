/* Proves an allocation right, with none of the allocator's logic.
 *
 * Before allocation each word gets a symbol: copies pass theirs on, and other instructions make new
 * ones. Afterwards each source is a claim that some register holds some symbol. Claims travel
 * backwards, through copies to their sources and through phis to their operands, until they meet
 * the instruction that wrote the register. That must be the one that made the symbol. */
#include "heddle/regalloc.h"

/* An HD_SSA operand whose value is a word's number; or a word that exists outside the program: an
 * immediate, a slot, or a register as selected code names it. HD_UNDEF claims nothing. */
typedef hd_ref symbol;

typedef struct word_record {
    symbol symbol;
    const hd_block *phi_block;
    const hd_ref *phi_srcs;
    unsigned index; /* in its value */
} word_record;

typedef struct instr_record {
    const hd_instr *I;
    const hd_ref *dst, *src;
} instr_record;

struct hd_ssa_record {
    uint32_t *first_word;
    hd_vec(word_record) words;
    hd_vec(instr_record) instrs; /* an instruction's `position` is its place here, from 1 */
    unsigned slot_stride;
};

static symbol literal_word(const hd_ssa_record *record, hd_ref r, unsigned i)
{
    switch (r.kind) {
    case HD_IMM: return hd_imm(i == 0 ? r.value : r.value >> 31 ? UINT32_MAX : 0);
    case HD_SLOT: return (symbol){.kind = HD_SLOT, .value = r.value + i * record->slot_stride};
    case HD_REG: return hd_reg(r.file, r.value + i, 1);
    default: return hd_undef(0, 1);
    }
}

static symbol symbol_of(const hd_ssa_record *record, hd_ref r, unsigned i)
{
    return r.kind == HD_SSA ? record->words.at[record->first_word[r.value] + i].symbol
                            : literal_word(record, r, i);
}

/* The source of word `*i` of a copy's result d; `*i` becomes the word of that source. */
static hd_ref copied_from(const hd_instr *I, unsigned d, unsigned *i)
{
    if (I->op == HD_OP_PCOPY)
        return I->src[d];
    unsigned s = 0;
    for (unsigned earlier = 0; earlier < d; earlier++)
        *i += I->dst[earlier].size;
    for (; s + 1 < I->num_srcs && *i >= I->src[s].size; s++)
        *i -= I->src[s].size;
    return I->src[s];
}

static bool only_copies(const hd_func *f, const hd_instr *I)
{
    bool copies = I->op == HD_OP_PHI ? I->num_srcs == 1 : hd_is(f, I, HD_IS_PSEUDO) && I->num_dsts;
    hd_foreach_src(I, s)
        copies &= !hd_has_mods(I->src[s]);
    hd_foreach_dst(I, d)
        copies &= I->dst[d].kind != HD_REG;
    return copies;
}

static void record_instr(hd_ssa_record *record, hd_func *f, hd_instr *I, hd_arena *arena)
{
    bool copies = only_copies(f, I);
    const hd_ref *srcs = copies ? NULL : hd_copy(arena, I->src, I->num_srcs * sizeof(hd_ref));
    hd_foreach_ssa_dst(I, d) {
        record->first_word[I->dst[d].value] = record->words.count;
        for (unsigned i = 0; i < I->dst[d].size; i++) {
            word_record w = {.symbol = {.kind = HD_SSA, .value = record->words.count}, .index = i};
            if (copies) {
                unsigned from = i;
                hd_ref src = copied_from(I, d, &from);
                w.symbol = symbol_of(record, src, from);
            } else if (I->op == HD_OP_PHI) {
                w.phi_block = I->block;
                w.phi_srcs = srcs;
            }
            hd_push(arena, record->words, w);
        }
    }

    I->position = 0;
    if (!copies && I->op != HD_OP_PHI) {
        const hd_ref *dsts = hd_copy(arena, I->dst, I->num_dsts * sizeof(hd_ref));
        hd_push(arena, record->instrs, (instr_record){I, dsts, srcs});
        I->position = record->instrs.count;
    }
}

hd_ssa_record *hd_record_ssa(hd_func *f, hd_arena *arena)
{
    hd_ssa_record *record = hd_new(arena, hd_ssa_record, 1);
    record->first_word = hd_new(arena, uint32_t, f->defs.count);
    record->slot_stride = HD_MAX(f->target->registers->slot_stride, 1);

    /* Until its definition is seen, a value has these words. Liveness refuses such a layout. */
    for (unsigned i = 0; i < HD_MAX_SIZE; i++)
        hd_push(arena, record->words, (word_record){.symbol = {.kind = HD_SSA, .value = i}});
    hd_foreach_instr(f, I)
        record_instr(record, f, I, arena);
    return record;
}

/* ---- Claims ---- */

enum { MAX_SEEN = 1 << 22 };

typedef struct claim {
    hd_ref reg;
    symbol symbol;
    const hd_instr *reader;
    struct claim *next;
} claim;

typedef struct seen_claim {
    const hd_block *block;
    hd_ref reg;
    symbol symbol;
} seen_claim;

typedef struct checker {
    hd_func *f;
    const hd_ssa_record *record;
    hd_vec(claim *) claims[HD_NUM_FILES]; /* by register, at the current place */
    hd_vec(hd_ref) claimed;
    claim **pending; /* by block: at its end, and not yet followed */
    claim *unused;
    seen_claim *seen; /* a hash set of all that ever left a loop's header */
    size_t num_seen, seen_capacity;
} checker;

static _Noreturn void reject(const checker *c, const hd_instr *I, const char *problem)
{
    hd_fail_at(c->f, I, "wrong allocation: `%s` %s", hd_info(c->f, I)->name, problem);
}

static claim **claims_on(checker *c, hd_ref reg)
{
    hd_reserve(&c->f->scratch, c->claims[reg.file], (size_t)reg.value + 1);
    return &c->claims[reg.file].at[reg.value];
}

static void prepend(checker *c, claim **list, claim content)
{
    claim *node = c->unused ? c->unused : hd_new(&c->f->scratch, claim, 1);
    c->unused = node->next;
    *node = content;
    node->next = *list;
    *list = node;
}

static claim take_first(checker *c, claim **list)
{
    claim *node = *list, content = *node;
    *list = node->next;
    node->next = c->unused;
    c->unused = node;
    return content;
}

static void add_claim(checker *c, claim new)
{
    claim **list = claims_on(c, new.reg);
    for (const claim *old = *list; old; old = old->next)
        if (hd_same(old->symbol, new.symbol))
            return;
    if (new.symbol.kind == HD_UNDEF)
        return;
    if (!*list)
        hd_push(&c->f->scratch, c->claimed, new.reg);
    prepend(c, list, new);
}

static bool insert_seen(checker *c, seen_claim key)
{
    uint64_t hash =
        ((uint64_t)key.block->index << 40 ^ (uint64_t)key.reg.value << 24 ^ key.symbol.value) *
        0x9e3779b97f4a7c15;
    for (size_t i = hash >> 32;; i++) {
        seen_claim *entry = &c->seen[i & (c->seen_capacity - 1)];
        if (!entry->block) {
            *entry = key;
            c->num_seen++;
            return true;
        }
        if (entry->block == key.block && hd_same(entry->reg, key.reg) &&
            hd_same(entry->symbol, key.symbol))
            return false;
    }
}

static bool is_new(checker *c, seen_claim key)
{
    if (c->num_seen == MAX_SEEN)
        hd_fail_at(c->f, NULL,
                   "too large to verify: over %d words are live at loops' headers in all",
                   MAX_SEEN);
    if (2 * c->num_seen >= c->seen_capacity) {
        const seen_claim *old = c->seen;
        size_t old_capacity = c->seen_capacity;
        c->seen_capacity = HD_MAX(4 * old_capacity, 256);
        c->seen = hd_new(&c->f->scratch, seen_claim, c->seen_capacity);
        c->num_seen = 0;
        for (size_t i = 0; i < old_capacity; i++)
            if (old[i].block)
                insert_seen(c, old[i]);
    }
    return insert_seen(c, key);
}

static bool is_handed_out(const checker *c, hd_ref reg)
{
    const hd_register_file *file = &c->f->target->registers->files[reg.file];
    return reg.value < file->count && !(reg.value < 64 && file->reserved >> reg.value & 1);
}

static void follow_copy(checker *c, const hd_instr *I)
{
    claim *moved = NULL;
    hd_foreach_dst(I, d) {
        for (unsigned i = 0; i < I->dst[d].size; i++) {
            unsigned from = i;
            hd_ref src = copied_from(I, d, &from);
            src = literal_word(c->record, src, from);
            for (claim **list = claims_on(c, literal_word(c->record, I->dst[d], i)); *list;) {
                claim wanted = take_first(c, list);
                wanted.reg = src;
                if (hd_same(src, wanted.symbol) && !(src.kind == HD_REG && is_handed_out(c, src)))
                    continue;
                if (src.kind != HD_REG)
                    reject(c, wanted.reader, "reads a register that was set to another constant");
                prepend(c, &moved, wanted);
            }
        }
    }
    while (moved)
        add_claim(c, take_first(c, &moved));
}

static void follow_results(checker *c, const hd_instr *I, const instr_record *before)
{
    hd_foreach_dst(I, d) {
        for (unsigned i = 0; I->dst[d].kind == HD_REG && i < I->dst[d].size; i++) {
            for (claim **list = claims_on(c, literal_word(c->record, I->dst[d], i)); *list;) {
                claim wanted = take_first(c, list);
                if (!hd_same(wanted.symbol, symbol_of(c->record, before->dst[d], i)))
                    reject(c, wanted.reader, "reads a register that holds another value");
            }
        }
    }
}

static void claim_sources(checker *c, const hd_instr *I, const instr_record *before)
{
    hd_foreach_src(I, s)
        for (unsigned i = 0; before->src[s].kind == HD_SSA && i < I->src[s].size; i++)
            add_claim(c, (claim){literal_word(c->record, I->src[s], i),
                                 symbol_of(c->record, before->src[s], i), I});
}

/* Returns whether the claim went over a back edge. */
static bool pass_to_predecessors(checker *c, const hd_block *B, claim wanted)
{
    if (B->index == 0 && !hd_same(wanted.reg, wanted.symbol))
        reject(c, wanted.reader, "reads a register that some path leaves unwritten");
    const hd_blocks *preds = hd_preds(B, hd_graph_of(wanted.reg.file));
    if (B->index && !preds->count)
        reject(c, wanted.reader, "reads a register in a block outside its file's graph");

    const word_record *w =
        wanted.symbol.kind == HD_SSA ? &c->record->words.at[wanted.symbol.value] : NULL;
    bool goes_back = false;
    hd_foreach_in_list(preds, P)
        goes_back |= P->index >= B->index;
    if (goes_back && !is_new(c, (seen_claim){B, wanted.reg, wanted.symbol}))
        return false;

    hd_foreach_in_list(preds, P) {
        if (w && w->phi_block == B)
            wanted.symbol = symbol_of(c->record, w->phi_srcs[P_i], w->index);
        prepend(c, &c->pending[P->index], wanted);
    }
    return goes_back;
}

static bool follow_block(checker *c, const hd_block *B, bool first_time)
{
    while (c->pending[B->index])
        add_claim(c, take_first(c, &c->pending[B->index]));
    hd_foreach_in_block_reverse(B, I) {
        if (!I->position) {
            follow_copy(c, I);
            continue;
        }
        const instr_record *before = &c->record->instrs.at[I->position - 1];
        follow_results(c, I, before);
        if (first_time)
            claim_sources(c, I, before);
    }

    bool goes_back = false;
    while (c->claimed.count)
        for (claim **list = claims_on(c, hd_pop(c->claimed)); *list;)
            goes_back |= pass_to_predecessors(c, B, take_first(c, list));
    return goes_back;
}

/* ---- Constraints within one instruction ---- */

static void check_operand(const checker *c, const hd_instr *I, hd_ref before, hd_ref after)
{
    if (before.kind != HD_SSA)
        return;
    hd_ref expected = before;
    expected.kind = HD_REG;
    expected.value = after.value;
    if (!hd_same(expected, after))
        reject(c, I, "has an operand that changed its shape");

    const hd_register_file *file = &c->f->target->registers->files[after.file];
    if (after.value % hd_register_alignment(file, after.size))
        reject(c, I, "has a misaligned operand");
    for (unsigned i = 0; i < after.size; i++) {
        unsigned counted = (after.value + i + file->count - file->first) % file->count;
        if (!is_handed_out(c, literal_word(c->record, after, i)) ||
            counted >= c->f->kernel.registers[after.file])
            reject(c, I, "has an operand outside the kernel's registers");
    }
}

static void check_constraints(const checker *c, const hd_instr *I, const instr_record *before)
{
    hd_foreach_src(I, s)
        check_operand(c, I, before->src[s], I->src[s]);

    unsigned next_tie = 0;
    hd_foreach_dst(I, d) {
        hd_ref dst = I->dst[d];
        check_operand(c, I, before->dst[d], dst);
        unsigned tie = I->num_srcs;
        if (before->dst[d].tied) {
            while (next_tie < I->num_srcs && !before->src[next_tie].tied)
                next_tie++;
            tie = next_tie++;
            if (tie >= I->num_srcs || !hd_same(hd_plain(dst), hd_plain(I->src[tie])))
                reject(c, I, "has a result apart from the source that it is tied to");
        }
        if (before->dst[d].kind != HD_SSA)
            continue;
        for (unsigned other = 0; other < d; other++)
            if (hd_regs_overlap(dst, I->dst[other]))
                reject(c, I, "has results that overlap");
        hd_foreach_src(I, s)
            if (before->dst[d].early && s != tie && before->src[s].kind == HD_SSA &&
                hd_regs_overlap(dst, I->src[s]))
                reject(c, I, "writes a source before it has read it");
    }
}

static void check_instructions(const checker *c)
{
    uint32_t count = 0;
    hd_foreach_instr(c->f, I) {
        if (!I->position && !hd_is(c->f, I, HD_IS_PSEUDO))
            reject(c, I, "is new, and no copy");
        if (!I->position)
            continue;
        if (I->position > c->record->instrs.count || c->record->instrs.at[I->position - 1].I != I)
            reject(c, I, "was not recorded");
        check_constraints(c, I, &c->record->instrs.at[I->position - 1]);
        count++;
    }
    if (count != c->record->instrs.count)
        hd_fail_at(c->f, NULL, "wrong allocation: an instruction is gone");
}

void hd_check_allocation(hd_func *f, const hd_ssa_record *record)
{
    checker c = {
        .f = f, .record = record, .pending = hd_new(&f->scratch, claim *, f->blocks.count)};
    check_instructions(&c);

    for (bool again = true, first_time = true; again; first_time = false) {
        again = false;
        hd_foreach_block_reverse(f, B)
            if (first_time || c.pending[B->index])
                again |= follow_block(&c, B, first_time);
    }
}
