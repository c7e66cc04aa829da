/* Keep private memory in registers.
 *
 *    store.private 0, %a
 *    store.private 4, %b                  %c = cmp.eq %i, 4
 *    %x = load.private 4            =>    %x = mov %b
 *    %y = load.private %i                 %y = select %c, %b, %a
 *
 * Each word of the frame becomes a variable. An access at a computed address may touch any word, so
 * it becomes a row of selects if the frame is small, and otherwise keeps the frame in memory; so do
 * flat addresses and volatile accesses. One sweep to judge, one to rewrite, and SSA repair. */
#include "optimise.h"

enum {
    MOST_WORDS = 128,
    MOST_STATES = 1 << 18, /* words times blocks, which SSA repair may have to visit */
    MOST_SELECTS = 32,     /* about what one trip to memory costs */
};

/* A read of what a word held on entry to a block; its source is filled in at the end. */
typedef struct inherited {
    hd_instr *move;
    unsigned word;
} inherited;

typedef struct frame {
    hd_func *f;
    unsigned num_words;
    hd_variable *variables[MOST_WORDS];
    hd_ref current[MOST_WORDS]; /* within the current block, or HD_NONE */
    hd_vec(inherited) reads;
} frame;

static bool is_private(const hd_instr *I)
{
    return hd_is_access(I) && I->space == HD_PRIVATE;
}

static uint32_t fixed_address(const hd_instr *I)
{
    return I->src[0].value + I->offset;
}

static bool can_promote(const hd_func *f, unsigned num_words)
{
    unsigned selects = 0;
    hd_foreach_instr(f, I) {
        if (I->op == HD_OP_SYSVAL && I->sysval == HD_PRIVATE_WINDOW)
            return false;
        if (!is_private(I))
            continue;
        if (hd_is_update(I) || I->flags & HD_VOLATILE)
            return false;
        if (I->src[0].kind != HD_IMM) {
            selects += num_words * I->bytes / 4;
            if (I->bytes < 4 || I->align < 4 || selects > MOST_SELECTS)
                return false;
        } else if (fixed_address(I) % HD_MIN(I->bytes, 4) ||
                   (uint64_t)fixed_address(I) + I->bytes > f->kernel.private_bytes) {
            return false;
        }
    }
    return true;
}

static hd_ref read_word(frame *fr, hd_builder *b, unsigned word)
{
    if (fr->current[word].kind == HD_NONE) {
        fr->current[word] = hd_mov(b, HD_FILE_LANE, hd_undef(HD_FILE_LANE, 1));
        hd_push(&fr->f->scratch, fr->reads, (inherited){hd_def(fr->f, fr->current[word]), word});
    }
    return fr->current[word];
}

static void write_word(frame *fr, hd_builder *b, unsigned word, hd_ref value)
{
    fr->current[word] = value;
    hd_set_variable(fr->variables[word], b->block, value);
}

/* Whether word `w` of an access at a computed address is the frame's word `word`. */
static hd_ref hits(hd_builder *b, const hd_instr *I, unsigned w, unsigned word)
{
    return hd_cmp(b, HD_EQ, HD_I32, I->src[0], hd_imm(4 * (word - w) - I->offset));
}

static hd_ref load_word(frame *fr, hd_builder *b, const hd_instr *I, unsigned w)
{
    if (I->src[0].kind == HD_IMM)
        return read_word(fr, b, fixed_address(I) / 4 + w);
    hd_ref value = read_word(fr, b, 0);
    for (unsigned word = 1; word < fr->num_words; word++) {
        hd_ref here = hits(b, I, w, word);
        value = hd_select(b, here, read_word(fr, b, word), value);
    }
    return value;
}

static void store_word(frame *fr, hd_builder *b, const hd_instr *I, unsigned w, hd_ref value)
{
    if (I->src[0].kind == HD_IMM) {
        write_word(fr, b, fixed_address(I) / 4 + w, value);
        return;
    }
    for (unsigned word = 0; word < fr->num_words; word++) {
        hd_ref here = hits(b, I, w, word);
        write_word(fr, b, word, hd_select(b, here, value, read_word(fr, b, word)));
    }
}

static void promote_load(frame *fr, hd_instr *I)
{
    hd_builder b = hd_before(I);
    hd_ref words[4];
    for (unsigned w = 0; w < I->dst[0].size; w++)
        words[w] = load_word(fr, &b, I, w);
    if (I->bytes < 4)
        words[0] = hd_op(&b, I->flags & HD_SIGNED ? HD_OP_SBFE : HD_OP_UBFE, HD_I32, words[0],
                         hd_imm(fixed_address(I) % 4 * 8), hd_imm(8 * I->bytes));
    hd_replace_with(I, hd_collect(&b, HD_FILE_LANE, words, I->dst[0].size));
}

static void promote_store(frame *fr, hd_instr *I)
{
    hd_builder b = hd_before(I);
    hd_ref words[4];
    hd_split(&b, I->src[1], words);
    if (I->bytes < 4) {
        uint32_t shift = fixed_address(I) % 4 * 8, mask = hd_low_mask(8 * I->bytes) << shift;
        hd_ref kept = hd_op(&b, HD_OP_AND, HD_I32, load_word(fr, &b, I, 0), hd_imm(~mask));
        hd_ref moved = hd_op(&b, HD_OP_SHL, HD_I32, words[0], hd_imm(shift));
        words[0] =
            hd_op(&b, HD_OP_OR, HD_I32, kept, hd_op(&b, HD_OP_AND, HD_I32, moved, hd_imm(mask)));
    }
    for (unsigned w = 0; w < I->src[1].size; w++)
        store_word(fr, &b, I, w, words[w]);
    hd_remove(I);
}

static bool promote_private(hd_func *f)
{
    frame fr = {f, (f->kernel.private_bytes + 3ULL) / 4};
    if (!fr.num_words || fr.num_words > MOST_WORDS ||
        f->blocks.count > MOST_STATES / fr.num_words || !can_promote(f, fr.num_words))
        return false;
    for (unsigned word = 0; word < fr.num_words; word++)
        fr.variables[word] = hd_new_variable(f, HD_FILE_LANE, 1);

    hd_foreach_block(f, B) {
        memset(fr.current, 0, fr.num_words * sizeof(hd_ref));
        hd_foreach_in_block(B, I)
            if (is_private(I))
                (I->op == HD_OP_LOAD ? promote_load : promote_store)(&fr, I);
    }
    hd_foreach(fr.reads, read)
        read->move->src[0] = hd_variable_in(fr.variables[read->word], read->move->block);
    f->kernel.private_bytes = 0;
    return true;
}

HD_PASS("promote-private", promote_private, .summary = "keep private memory in registers",
        .stages = HD_AT_GENERIC, .keeps = HD_CFG | HD_KNOWN_BITS);
