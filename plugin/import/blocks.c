/* The order of a function's blocks, found once, and the blocks that are made for them. */
#include "importer.h"

static void describe_blocks(importer *im, LLVMValueRef function, const text_function *text)
{
    uint32_t count = 0;
    for (LLVMBasicBlockRef B = LLVMGetFirstBasicBlock(function); B; B = LLVMGetNextBasicBlock(B)) {
        source_block *block = im_block_info(im, B);
        block->source = B;
        block->place = count;
        for (LLVMValueRef I = LLVMGetFirstInstruction(B); text && I; I = LLVMGetNextInstruction(I))
            count++;
    }
    if (!text || count != text->instruction_lines.count)
        return;
    for (LLVMBasicBlockRef B = LLVMGetFirstBasicBlock(function); B; B = LLVMGetNextBasicBlock(B))
        im_block_info(im, B)->lines = text->instruction_lines.at + im_block_info(im, B)->place;
}

static void order_blocks(importer *im, LLVMValueRef function, source_function *body)
{
    typedef struct visit {
        source_block *block;
        unsigned successors_left;
    } visit;
    hd_vec(visit) stack = {0};
    source_block *next = im_block_info(im, LLVMGetEntryBasicBlock(function));
    while (next || stack.count) {
        if (next && !next->seen) {
            next->seen = true;
            hd_push(&im->scratch, stack,
                    (visit){next, LLVMGetNumSuccessors(LLVMGetBasicBlockTerminator(next->source))});
        } else if (next && !next->done) {
            body->has_loop = next->is_loop_header = true;
        }
        visit *top = &hd_last(stack);
        next = NULL;
        if (top->successors_left) {
            LLVMValueRef terminator = LLVMGetBasicBlockTerminator(top->block->source);
            next = im_block_info(im, LLVMGetSuccessor(terminator, --top->successors_left));
        } else {
            top->block->done = true;
            hd_push(&im->arena, body->order, hd_pop(stack).block);
        }
    }
    for (uint32_t i = 0, j = body->order.count - 1; i < j; i++, j--) {
        source_block *swapped = body->order.at[i];
        body->order.at[i] = body->order.at[j];
        body->order.at[j] = swapped;
    }
}

void im_find_blocks(importer *im, LLVMValueRef function, source_function *body)
{
    describe_blocks(im, function, body->text);
    order_blocks(im, function, body);
}

/* A block stays out of the layout until it is entered, so the layout follows the import. */
hd_block *im_new_block(importer *im, const char *name)
{
    hd_new_block(im->b.f, name);
    return hd_pop(im->b.f->blocks);
}

void im_enter_block(importer *im, hd_block *B)
{
    B->index = im->b.f->blocks.count;
    hd_push(&im->b.f->arena, im->b.f->blocks, B);
    im->b.block = B;
    im->b.before = NULL;
}
