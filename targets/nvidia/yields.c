/* Lets the other lanes of a warp run in a loop that may be waiting for one of them.
 *
 *    loop: %x = load.volatile %lock            loop: %x = load.volatile %lock
 *          branch %x, loop, out        =>            yield
 *                                                    branch %x, loop, out
 *
 * For generic code. One sweep. */
#include "select.h"

/* Whether the loop only repeats a compare-and-swap of what it last saw, until that succeeds. */
static bool only_retries(const hd_func *f, const hd_block *header)
{
    const hd_instr *test =
        header->last->op == HD_OP_BRANCH ? hd_def_if(f, header->last->src[0], HD_OP_CMP) : NULL;
    for (unsigned s = 0; test && s < 2; s++) {
        const hd_instr *swap = hd_def_if(f, test->src[s], HD_OP_CMPXCHG),
                       *expected = hd_def(f, test->src[!s]);
        uint64_t bits;
        if (swap && expected && swap->block == header && expected->block == header &&
            hd_same(swap->src[1], test->src[!s]) && !hd_constant(f, swap->src[1], &bits))
            return true;
    }
    return false;
}

void hd_nv_place_yields(hd_func *f)
{
    const hd_uniformity *u = hd_get_uniformity(f);
    hd_blocks polling = {0};
    if (!u->loops->all.count)
        return;
    hd_foreach_instr(f, I) {
        const hd_loop *loop = u->loops->of[I->block->index];
        bool watches = I->num_dsts && (I->flags & HD_VOLATILE || I->order != HD_PLAIN) &&
                       I->space != HD_PRIVATE;
        if (!watches || !loop || !u->partial[I->block->index] || only_retries(f, loop->header))
            continue;
        if (hd_is_divergent(u, I->dst[0]) && !u->exit_of[I->block->index])
            continue; /* no loop's end depends on it */
        hd_push(&f->scratch, polling, loop->header);
    }
    if (!polling.count || hd_nv_uses_warp(f))
        return;
    hd_foreach_in_list(&polling, header) {
        hd_builder b = hd_at_end(header);
        if (!hd_nv_polls(header))
            hd_emit(&b, NV_YIELD, 0, 0);
    }
}
