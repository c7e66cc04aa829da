/* Branches, and switches as chains or trees of them. */
#include "importer.h"

#include <stdlib.h>

enum { MAX_CASES_IN_A_CHAIN = 3 };

static hd_block *target_of(importer *im, source_block *to)
{
    if (!to->block)
        to->block = im_new_block(im, to->label ? to->label : LLVMGetBasicBlockName(to->source));
    return to->block;
}

/* Without `if_false`, a jump. */
static void branch(importer *im, hd_ref condition, hd_block *if_true, hd_block *if_false)
{
    if (!if_false || if_true == if_false)
        hd_jump(&im->b, if_true);
    else
        hd_branch(&im->b, condition, if_true, if_false);
}

static source_block *successor(importer *im, LLVMValueRef terminator, unsigned index)
{
    return im_block_info(im, LLVMGetSuccessor(terminator, index));
}

static void import_branch(importer *im, LLVMValueRef br)
{
    hd_block *first = target_of(im, successor(im, br, 0));
    if (!LLVMIsConditional(br))
        branch(im, hd_none(), first, NULL);
    else
        branch(im, im_use(im, im_value(im, LLVMGetCondition(br)).at[0]), first,
               target_of(im, successor(im, br, 1)));
}

/* The values from `first` up to the next range's first go to one block. */
typedef struct range {
    uint64_t first;
    source_block *to;
} range;

typedef hd_vec(range) ranges;

static int by_first(const void *a, const void *b)
{
    uint64_t x = ((const range *)a)->first, y = ((const range *)b)->first;
    return (x > y) - (x < y);
}

static void add_range(importer *im, ranges *list, uint64_t first, source_block *to)
{
    if (to && (!list->count || hd_last(*list).to != to))
        hd_push(&im->scratch, *list, (range){first, to});
}

/* `otherwise` is null if no value takes the default. */
static ranges find_ranges(importer *im, LLVMValueRef sw, unsigned bits, source_block *otherwise)
{
    unsigned count = LLVMGetNumSuccessors(sw) - 1;
    range *cases = hd_new(&im->scratch, range, count);
    for (unsigned i = 0; i < count; i++)
        cases[i] = (range){LLVMConstIntGetZExtValue(LLVMGetSwitchCaseValue(sw, i + 1)),
                           successor(im, sw, i + 1)};
    qsort(cases, count, sizeof *cases, by_first);

    ranges list = {0};
    uint64_t next = 0;
    for (unsigned i = 0; i < count; next = cases[i++].first + 1) {
        if (cases[i].first != next)
            add_range(im, &list, next, otherwise);
        add_range(im, &list, cases[i].first, cases[i].to);
    }
    if (next & hd_low_mask(bits))
        add_range(im, &list, next, otherwise);
    return list;
}

/* A phi has one source for a switch, so all the switch's edges to it pass through one gate. */
static hd_block *gate_to(importer *im, source_block *to)
{
    if (!LLVMIsAPHINode(LLVMGetFirstInstruction(to->source)))
        return target_of(im, to);
    if (!to->gate)
        to->gate = im_new_block(im, NULL);
    return to->gate;
}

static bool is_lone_value(const range *r, uint32_t count)
{
    return count == 3 && r[0].to == r[2].to && r[1].first + 1 == r[2].first;
}

/* The depth is the logarithm of the count. */
static void search_ranges(importer *im, scalar x, const range *r, uint32_t count)
{
    if (count == 1 || is_lone_value(r, count)) {
        hd_ref equal = count == 1 ? hd_none() : im_compare_imm(im, HD_EQ, x, (int64_t)r[1].first);
        branch(im, equal, gate_to(im, r[count / 2].to), gate_to(im, r[0].to));
        return;
    }

    uint32_t low = count / 2, high = count - low;
    hd_block *below = low > 1 ? im_new_block(im, NULL) : gate_to(im, r[0].to);
    hd_block *above = high > 1 ? im_new_block(im, NULL) : gate_to(im, r[low].to);
    branch(im, im_compare_imm(im, HD_ULT, x, (int64_t)r[low].first), below, above);
    if (low > 1) {
        im_enter_block(im, below);
        search_ranges(im, x, r, low);
    }
    if (high > 1) {
        im_enter_block(im, above);
        search_ranges(im, x, r + low, high);
    }
}

static void test_each_case(importer *im, LLVMValueRef sw, scalar x)
{
    unsigned count = LLVMGetNumSuccessors(sw);
    hd_block *otherwise = gate_to(im, successor(im, sw, 0));

    if (count == 1)
        branch(im, hd_none(), otherwise, NULL);
    for (unsigned i = 1; i < count; i++) {
        hd_ref equal = im_compare(im, HD_EQ, x, im_value(im, LLVMGetSwitchCaseValue(sw, i)).at[0]);
        hd_block *next = i + 1 < count ? im_new_block(im, NULL) : otherwise;
        branch(im, equal, gate_to(im, successor(im, sw, i)), next);
        if (next != otherwise)
            im_enter_block(im, next);
    }
}

static void import_switch(importer *im, LLVMValueRef sw)
{
    scalar x = im_operand(im, sw, 0);
    unsigned count = LLVMGetNumSuccessors(sw);
    source_block *otherwise = successor(im, sw, 0);

    im_count_work(im, count);
    if (is_wide(x) || count <= 1 + MAX_CASES_IN_A_CHAIN) {
        test_each_case(im, sw, x);
    } else {
        bool is_total = LLVMIsAUnreachableInst(LLVMGetFirstInstruction(otherwise->source));
        ranges list = find_ranges(im, sw, x.bits, is_total ? NULL : otherwise);
        search_ranges(im, im_resize(im, x, 32 * word_count(x.bits), WITH_ZEROS), list.at,
                      list.count);
        if (!is_total && !otherwise->gate && count - 1 > hd_low_mask(x.bits)) {
            otherwise->gate = im_new_block(im, NULL); /* no value takes it, but phis name it */
            im->has_dead_code = true;
        }
    }

    for (unsigned i = 0; i < count; i++) {
        source_block *to = successor(im, sw, i);
        if (!to->gate)
            continue;
        im_enter_block(im, to->gate);
        branch(im, hd_none(), target_of(im, to), NULL);
        to->gate = NULL;
    }
}

void im_import_branch(importer *im, source_block *from, LLVMValueRef terminator)
{
    uint32_t current = im->b.block->index, first_new = im->b.f->blocks.count;
    if (LLVMIsASwitchInst(terminator))
        import_switch(im, terminator);
    else
        import_branch(im, terminator);

    hd_reserve(&im->scratch, im->origins, im->b.f->blocks.count);
    im->origins.count = im->b.f->blocks.count;
    im->origins.at[current] = from;
    for (uint32_t i = first_new; i < im->origins.count; i++)
        im->origins.at[i] = from;
}
