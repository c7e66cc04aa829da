/* Sources in the forms that instructions read: parts of words, and words as 64-bit pairs. */
#include "select.h"

hd_ref hd_mali_starting_pair(mali_selector *sel, hd_ref word)
{
    hd_ref slot = hd_mali_uniform(sel, word);

    if (slot.kind != HD_NONE && slot.value % 2 == 0 && slot.value < MALI_SPECIALS)
        return hd_mov(&sel->base.b, HD_FILE_LANE, hd_slot(slot.value, 2));
    return hd_pair(&sel->base.b, word, hd_undef(HD_FILE_LANE, 1));
}

hd_ref hd_mali_widened(mali_selector *sel, hd_ref word, bool is_signed)
{
    hd_builder *b = &sel->base.b;

    if (word.kind == HD_IMM)
        return hd_imm64(b, is_signed ? (uint64_t)hd_sign_extend(word.value, 32) : word.value);
    hd_ref part = hd_mali_narrowed(sel, word, is_signed);
    return mali_swizzled(hd_mali_starting_pair(sel, hd_plain(part)),
                         part.swizzle ? part.swizzle : SWZ_w0);
}

void hd_mali_split(mali_selector *sel, hd_ref r, hd_ref *words)
{
    hd_ref slot = hd_mali_uniform(sel, r);

    if (slot.kind == HD_NONE)
        hd_split(&sel->base.b, r, words);
    for (unsigned i = 0; i < slot.size; i++)
        words[i] = hd_slot(slot.value + i, 1);
}

hd_ref hd_mali_narrowed(const mali_selector *sel, hd_ref r, bool is_signed)
{
    hd_part part;
    if (!hd_match_part(sel->f, r, &part) || part.is_signed != is_signed)
        return r;
    return mali_swizzled(part.word, (part.bits == 8 ? SWZ_b0 : SWZ_h0) + part.index);
}
