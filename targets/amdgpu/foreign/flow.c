/* The control flow of a listing: branches by label or by number, long jumps, and data among code.
 */
#include "listing.h"

#include <ctype.h>
#include <stdlib.h>

static _Noreturn void cannot_judge(const hd_instr *I, const char *why)
{
    const foreign_instr *known = hd_amd_foreign(I);
    hd_module *m = I->block->func->module;
    if (known->line)
        hd_fail(m, I->loc, "cannot judge '%s': %s", known->text, why);
    hd_fail(m, 0, "cannot judge '%s' at %s+0x%x: %s", known->text, known->kernel,
            I->position - known->kernel_start, why);
}

enum { LONGEST_JUMP = 8 };        /* in instructions */
enum { GFX1010_BAD_BRANCH = 63 }; /* in words */

/* s_getpc, an addition of a label's distance, and s_setpc are a long jump. Null if I ends none. */
static const char *long_jump_label(const hd_instr *I, size_t *length)
{
    for (unsigned i = 0; i < LONGEST_JUMP && I->prev; i++) {
        I = I->prev;
        const char *text = hd_amd_foreign(I)->text, *end = strstr(text, "-.Lpost_getpc");
        if (hd_amd_starts_with(text, "s_add") && end) {
            const char *start = memrchr(text, '(', end - text);
            *length = start ? end - start - 1 : 0;
            return start ? start + 1 : NULL;
        }
    }
    return NULL;
}

/* The same in a binary, which has the distance as a number. Until it is linked, a call has zero. */
static bool find_long_jump(const hd_instr *I, int64_t *target)
{
    const char *pair = strstr(hd_amd_foreign(I)->text, " s[");
    const hd_instr *add = NULL;
    const hd_instr *earlier = I->prev;
    for (unsigned i = 0; pair && earlier && i < LONGEST_JUMP; i++, earlier = earlier->prev) {
        const char *text = hd_amd_foreign(earlier)->text;
        if (hd_amd_starts_with(text, "s_add_u32 ") || hd_amd_starts_with(text, "s_add_co_u32 "))
            add = earlier;
        if (!hd_amd_starts_with(text, "s_getpc_b64 "))
            continue;
        if (!add || strcmp(strchr(text, ' '), pair) != 0)
            return false;
        const int32_t distance = (int32_t)strtoll(strrchr(hd_amd_foreign(add)->text, ' '), NULL, 0);
        *target = (int64_t)earlier->position + AMD_WORD_BYTES + distance;
        return distance != 0;
    }
    return false;
}

static void make_jump(hd_instr *I)
{
    I->op = FOREIGN_JUMP;
    I->mode |= AMD_IS_BRANCH;
}

/* One that leaves its function is a call. */
static void resolve_long_jumps(reader *r)
{
    for (uint32_t i = 0; i < r->symbols.count; i++) {
        const hd_instr *end = i + 1 < r->symbols.count ? r->symbols.at[i + 1] : NULL;
        const int64_t first = r->symbols.at[i]->position, limit = end ? end->position : r->position;
        for (hd_instr *I = r->symbols.at[i]; I != end; I = I->next) {
            int64_t target;
            if (I->op == FOREIGN_STOP && I->mode & AMD_IS_CALL && find_long_jump(I, &target) &&
                target > first && target < limit) {
                I->offset = (int32_t)(target - I->position);
                make_jump(I);
            }
        }
    }
}

/* Returns false if the branch is by number and sizes are not known. */
static bool resolve_branch(reader *r, hd_instr *I)
{
    const char *text = hd_amd_foreign(I)->text;
    const char *name = strrchr(text, ' ');
    name = name ? name + 1 : text;
    size_t length = strlen(name);
    if (I->op == FOREIGN_STOP) {
        name = I->mode & AMD_IS_CALL ? long_jump_label(I, &length) : NULL;
        if (!name)
            return true;
        make_jump(I);
    }
    if (r->file->is_binary || isdigit((unsigned char)*name) || *name == '-') {
        const int16_t words =
            r->file->is_binary ? hd_amd_foreign(I)->low_half : (int16_t)strtol(name, NULL, 0);
        I->offset = hd_amd_branch_offset(words);
        I->mode |=
            words == GFX1010_BAD_BRANCH && hd_amd_is_on(r->b.f, ON_1010) ? AMD_IS_FORBIDDEN : 0;
        hd_amd_foreign(I)->is_by_number = true;
        return r->has_sizes;
    }
    const uint32_t place = *hd_name_slot(r->arena, &r->labels, name, length);
    if (!place)
        cannot_judge(I, "its target is no label of this file");
    I->offset = (int32_t)(place - 1 - I->position);
    return true;
}

static bool is_padding(const hd_instr *I)
{
    const char *text = hd_amd_foreign(I)->text;
    return hd_amd_starts_with(text, "s_nop") || hd_amd_starts_with(text, "s_code_end");
}

/* Data is harmless only where no instruction leads to it, and none of its kernel follows it. No-ops
 * after the end of a kernel are padding, and lead nowhere. */
static void check_data(hd_func *f)
{
    bool *reached = hd_new(&f->scratch, bool, f->blocks.count);
    hd_foreach_block(f, B)
        if (B->last && B->last->target)
            reached[B->last->target->index] = true;

    bool running = false;
    hd_foreach_block(f, B) {
        running |= reached[B->index];
        hd_foreach_in_block(B, I) {
            const foreign_instr *known = hd_amd_foreign(I);
            const bool leads_on = I->next && I->next->op != FOREIGN_DATA && !is_padding(I->next) &&
                                  hd_amd_foreign(I->next)->kernel == known->kernel;
            if (I->op == FOREIGN_DATA && (running || leads_on))
                cannot_judge(I, "it is data or an unknown instruction, and may be run");
            running = I->op != FOREIGN_DATA && !hd_stops(f, I) && (running || !is_padding(I));
        }
    }
}

bool hd_amd_find_flow(reader *r)
{
    hd_foreach(r->symbols, first) {
        const char *name = hd_amd_foreign(*first)->kernel;
        if (*hd_name_slot(r->arena, &r->file->kernels, name, strlen(name)) == FUNCTION_SYMBOL)
            (*first)->mode |= AMD_IS_ENTRY;
    }
    hd_foreach_in_block(r->b.block, I)
        if (I->op != FOREIGN_PLAIN && I->op != FOREIGN_DATA && !resolve_branch(r, I))
            return false;
    if (r->file->is_binary)
        resolve_long_jumps(r);
    hd_find_blocks(r->b.f);
    check_data(r->b.f);
    return true;
}
