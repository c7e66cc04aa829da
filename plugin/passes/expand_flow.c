/* Branches and loops inside an expansion. Starting one in the middle of a block costs the length
 * of the block's tail, which moves to a new block. */
#include "heddle/expand.h"

/* Ends the block at the cursor, and returns the block that takes over. */
static hd_block *cut(hd_builder *b)
{
    hd_block *rest = b->before ? hd_split_block(b->before) : hd_new_block(b->f, NULL);
    b->before = NULL;
    return rest;
}

static void resume(hd_builder *b, hd_block *rest)
{
    b->block = rest;
    b->before = rest->first;
}

hd_construct hd_begin_if(hd_builder *b, hd_ref condition)
{
    hd_construct flow = {.head = b->block, .rest = cut(b)};
    hd_block *then = hd_new_block(b->f, NULL);
    hd_branch(b, condition, then, flow.rest);
    b->block = then;
    return flow;
}

/* The false way is the first predecessor of the rest, and the true way the second. */
void hd_begin_else(hd_builder *b, hd_construct *flow)
{
    hd_jump(b, flow->rest);
    b->block = hd_split_edge(flow->rest, 0, HD_LANE_GRAPH);
    b->before = b->block->last;
}

void hd_end_if(hd_builder *b, const hd_construct *flow)
{
    if (!b->before)
        hd_jump(b, flow->rest);
    resume(b, flow->rest);
}

static hd_instr *new_phi(hd_block *B, hd_ref first)
{
    hd_instr *phi = hd_new_phi(B, first.file, first.size);
    phi->src[0] = first;
    return phi;
}

hd_ref hd_join(const hd_construct *flow, hd_ref if_true, hd_ref if_false)
{
    hd_instr *phi = new_phi(flow->rest, if_false);
    phi->src[1] = if_true;
    return phi->dst[0];
}

hd_construct hd_begin_loop(hd_builder *b)
{
    hd_block *rest = cut(b);
    hd_construct flow = {.head = hd_new_block(b->f, NULL), .rest = rest};
    hd_jump(b, flow.head);
    b->block = flow.head;
    return flow;
}

void hd_end_loop(hd_builder *b, const hd_construct *flow, hd_ref again)
{
    hd_branch(b, again, flow->head, flow->rest);
    resume(b, flow->rest);
}

hd_ref hd_loop_value(const hd_construct *flow, hd_ref first)
{
    return new_phi(flow->head, first)->dst[0];
}

void hd_set_next(hd_func *f, hd_ref loop_value, hd_ref next)
{
    hd_def(f, loop_value)->src[1] = next;
}

hd_ref hd_in_window(hd_builder *b, hd_ref flat, hd_space space, hd_ref *address)
{
    enum { WINDOW_BYTES = 1 << 24 };
    hd_ref window = hd_read_sysval(b, space == HD_LOCAL ? HD_LOCAL_WINDOW : HD_PRIVATE_WINDOW);
    hd_ref distance = hd_op(b, HD_OP_SUB, HD_I64, flat, window);
    *address = hd_word(b, distance, 0);
    return hd_cmp(b, HD_ULT, HD_I64, distance, hd_imm64(b, WINDOW_BYTES));
}

/* Points the retry at the word that holds its bytes. */
static void find_word(hd_builder *b, hd_retry *retry)
{
    hd_instr *access = &retry->access;
    bool wide = retry->address.size == 2;
    hd_type type = wide ? HD_I64 : HD_I32;
    hd_ref address = retry->address, words[2];

    if (access->offset)
        address = hd_op(b, HD_OP_ADD, type, address, hd_imm_of(b, type, (int64_t)access->offset));
    hd_split(b, address, words);
    retry->shift = hd_int_imm(b, HD_OP_SHL, hd_int_imm(b, HD_OP_AND, words[0], 3), 3);
    words[0] = hd_int_imm(b, HD_OP_AND, words[0], ~3u);
    retry->address = wide ? hd_pair(b, words[0], words[1]) : words[0];
    access->offset = 0;
}

static hd_instr *place_access(hd_instr *I, const hd_instr *like)
{
    hd_copy_access(I, like);
    I->bytes = I->align = HD_MAX(like->bytes, 4);
    I->offset = like->offset;
    I->flags = like->flags & HD_VOLATILE;
    return I;
}

hd_retry hd_begin_retry(hd_builder *b, const hd_instr *access, hd_ref address)
{
    hd_retry retry = {.access = *access, .address = address, .shift = hd_imm(0)};
    unsigned bytes = HD_MAX(access->bytes, 4);

    if (access->bytes < 4 && access->align < 4)
        find_word(b, &retry);
    hd_instr *guess =
        place_access(hd_load(b, access->space, retry.address, bytes, bytes), &retry.access);
    guess->order = HD_RELAXED;

    retry.loop = hd_begin_loop(b);
    retry.seen = hd_loop_value(&retry.loop, guess->dst[0]);
    retry.old = access->bytes < 4 ? hd_int(b, HD_OP_LSHR, retry.seen, retry.shift) : retry.seen;
    return retry;
}

void hd_end_retry(hd_builder *b, const hd_retry *retry, hd_ref new_value)
{
    hd_type type = retry->access.bytes == 8 ? HD_I64 : HD_I32;
    if (retry->access.bytes < 4) {
        hd_ref change = hd_int(b, HD_OP_XOR, retry->old, new_value);
        change = hd_bit_field(b, change, 0, 8 * retry->access.bytes, false);
        new_value = hd_int(b, HD_OP_XOR, retry->seen, hd_int(b, HD_OP_SHL, change, retry->shift));
    }

    hd_ref found = hd_new_value(b->f, HD_FILE_LANE, hd_type_size(type));
    hd_instr *swap =
        hd_build(b, HD_OP_CMPXCHG, HD_REFS(found), HD_REFS(retry->address, retry->seen, new_value));
    place_access(swap, &retry->access)->type = type;
    hd_end_loop(b, &retry->loop, hd_cmp(b, HD_NE, type, found, retry->seen));
    hd_set_next(b->f, retry->seen, found);
}
