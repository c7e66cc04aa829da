/* `freeze`, which costs no instruction.
 *
 * Poison and undef may look different to each reader, and a frozen value may not. Two things here
 * would let readers disagree: `nuw` and `nsw`, which an address trusts where a bounds check does
 * not, and undefined operands. So whatever a frozen value is computed from loses both. Linear. */
#include "importer.h"

static void note_frozen(importer *im, hd_ref r)
{
    if (r.kind == HD_SSA)
        hd_push(&im->scratch, im->frozen, r.value);
}

scalar im_freeze(importer *im, scalar x)
{
    if (is_wide(x)) {
        hd_ref *words = hd_copy(&im->scratch, x.words, word_count(x.bits) * sizeof(hd_ref));
        for (unsigned i = 0; i < word_count(x.bits); i++) {
            words[i] = words[i].kind == HD_UNDEF ? hd_imm(0) : words[i];
            note_frozen(im, words[i]);
        }
        return im_from_words(im, x.bits, words);
    }
    if (x.ref.kind == HD_UNDEF)
        return im_from_bits(im, im_constant(im, x.bits, 0), x);
    note_frozen(im, x.ref);
    x.known &= ~(ZEROS_ABOVE | SIGNS_ABOVE); /* they hold only if it is not poison */
    return x;
}

static void define_source(hd_instr *I, unsigned s)
{
    hd_builder b = hd_before_use(I, s);
    hd_ref zeros[HD_MAX_SIZE], r = I->src[s];
    for (unsigned i = 0; i < r.size; i++)
        zeros[i] = r.file == HD_FILE_PRED ? hd_bool(false) : hd_imm(0);
    I->src[s] = r.size == 1 ? zeros[0] : hd_collect(&b, r.file, zeros, r.size);
}

/* Passes may replace a load by what was stored, and a private one by undef. */
static void follow_load(importer *im, hd_instr *load, bool *has_followed)
{
    if (load->space == HD_PRIVATE)
        load->flags |= HD_VOLATILE;
    if (load->flags & (HD_VOLATILE | HD_INVARIANT) || *has_followed)
        return;
    *has_followed = true;
    hd_foreach_instr(im->b.f, I)
        if (I->op == HD_OP_STORE)
            note_frozen(im, I->src[1]);
}

void im_settle_frozen(importer *im)
{
    const hd_func *f = im->b.f;
    if (!im->frozen.count)
        return;
    uint64_t *seen = hd_new_bits(&im->scratch, f->defs.count);
    bool has_followed = false;
    while (im->frozen.count) {
        uint32_t number = hd_pop(im->frozen);
        hd_instr *I = f->defs.at[number];
        if (!I || !I->block || hd_test_bit(seen, number))
            continue;
        hd_set_bit(seen, number);

        if (I->op == HD_OP_LOAD)
            follow_load(im, I, &has_followed);
        if (I->op == HD_OP_CMP || hd_is(f, I, HD_IS_READS)) /* all its readers get one answer */
            continue;
        I->flags &= ~(HD_NUW | HD_NSW);
        hd_foreach_src(I, s) {
            if (I->src[s].kind == HD_UNDEF)
                define_source(I, s);
            else
                note_frozen(im, I->src[s]);
        }
    }
}
