/* The walk over a kernel, and inlining.
 *
 * Blocks are imported in reverse post-order, so a value comes before all its uses but those in
 * phis, which are filled when their function ends. A call pushes a frame and goes on in the callee.
 */
#include "importer.h"

typedef struct returned {
    hd_block *from;
    value value;
} returned;

typedef struct frame {
    source_function *body;
    unit *caller;      /* null for the kernel */
    LLVMValueRef call; /* null for the outermost frame */
    uint32_t next_block, private_top;
    source_block *block;
    LLVMValueRef next; /* instruction */
    const uint32_t *next_line;
    hd_vec(returned) returns;
} frame;

typedef struct walker {
    importer *im;
    hd_vec(frame) frames;
    value result; /* of the outermost frame */
} walker;

/* ---- Calls ---- */

static void push_frame(walker *w, LLVMValueRef function, frame fresh)
{
    importer *im = w->im;
    source_function *body = im_fact(im, function, sizeof(source_function));
    if (body->active)
        im_fail(im, "recursion is not supported: '%s' calls itself", im_name(im, function));
    if (!body->order.count)
        im_find_blocks(im, function, body);

    body->active = true;
    hd_foreach(body->order, block) {
        (*block)->block = NULL;
        (*block)->done = false;
    }
    body->order.at[0]->block = im->b.block;
    fresh.body = body;
    hd_push(&im->scratch, w->frames, fresh);
}

/* A value for the current unit. A library may have other address spaces than its caller. */
static value adapt(importer *im, value x, LLVMTypeRef type)
{
    value shapes = im_undefined(im, type), result = im_new_value(im, x.count);
    bool fits = x.count == shapes.count;
    for (uint32_t i = 0; fits && i < x.count; i++) {
        scalar from = x.at[i], to = shapes.at[i];
        fits = from.kind == to.kind && (to.kind == POINTER || from.bits == to.bits);
        result.at[i] = fits && to.kind == POINTER ? im_cast_pointer(im, from, to) : from;
    }
    if (!fits)
        im_fail(im, "the call does not match the type of the library's function");
    return result;
}

static value receive_argument(importer *im, LLVMValueRef function, unsigned index, value x)
{
    LLVMAttributeRef byval = im_attribute(function, index + 1, "byval");
    if (!byval)
        return x;

    LLVMAttributeRef stated = im_attribute(function, index + 1, "align");
    memory_access from = {x.at[0],
                          stated ? HD_MIN(LLVMGetEnumAttributeValue(stated), 1u << 30) : 1};
    value copy = im_new_value(im, 1);
    copy.at[0] = im_private_copy(im, from, LLVMGetTypeAttributeValue(byval));
    return copy;
}

static void inline_call(walker *w, LLVMValueRef site, definition callee, value *args,
                        unsigned count)
{
    importer *im = w->im;
    uint32_t private_top = im->private_top;
    unit *caller = im->unit;

    im->unit = callee.unit;
    if (count < LLVMCountParams(callee.value))
        im_fail(im, "the call has too few arguments for '%s'", im_name(im, callee.value));
    count = LLVMCountParams(callee.value);
    for (unsigned i = 0; i < count; i++) {
        LLVMValueRef param = LLVMGetParam(callee.value, i);
        value x = caller == callee.unit ? args[i] : adapt(im, args[i], LLVMTypeOf(param));
        im_define(im, param, receive_argument(im, callee.value, i, x));
    }
    if (!LLVMGetFirstBasicBlock(callee.value))
        im_read_body(im, callee);
    push_frame(w, callee.value,
               (frame){.caller = caller, .call = site, .private_top = private_top});
}

static value merge_returns(walker *w, const frame *callee)
{
    importer *im = w->im;
    if (callee->returns.count == 1) {
        im->b.block = callee->returns.at[0].from;
        return callee->returns.at[0].value;
    }

    hd_block *join = im_new_block(im, NULL);
    value result = {0};
    hd_foreach(callee->returns, r) {
        im->b.block = r->from;
        hd_jump(&im->b, join);
        if (r->value.count)
            im_meet_all(im, &result, r->value);
    }
    im_enter_block(im, join);
    if (!callee->returns.count) {
        im->has_dead_code = true;
        LLVMValueRef function = LLVMGetBasicBlockParent(callee->block->source);
        return im_undefined(im, LLVMGetReturnType(LLVMGlobalGetValueType(function)));
    }
    for (uint32_t i = 0; i < result.count; i++)
        result.at[i] = im_new_phi(im, result.at[i]);
    for (uint32_t p = 0; p < callee->returns.count; p++)
        for (uint32_t i = 0; i < result.count; i++)
            im_set_source(im, result.at[i], p, callee->returns.at[p].value.at[i]);
    return result;
}

static void pop_frame(walker *w)
{
    importer *im = w->im;
    frame done = hd_pop(w->frames);
    hd_foreach(done.body->order, block)
        if ((*block)->block)
            im_fill_phis(im, *block);
    done.body->active = false;
    im->private_top = done.private_top;
    if (!done.caller)
        return;

    w->result = merge_returns(w, &done);
    bool crosses = im->unit != done.caller;
    im->unit = done.caller;
    if (done.call && crosses) {
        im->current = done.call;
        w->result = adapt(im, w->result, LLVMTypeOf(done.call));
    }
    if (done.call && w->result.at)
        im_define(im, done.call, w->result);
    else if (done.call)
        im_define(im, done.call, im_new_value(im, 0));
}

static void import_return(walker *w, LLVMValueRef ret)
{
    importer *im = w->im;
    frame *top = &hd_last(w->frames);
    if (!top->caller) {
        hd_ret(&im->b);
        return;
    }
    value result = LLVMGetNumOperands(ret) ? im_value(im, LLVMGetOperand(ret, 0)) : (value){0};
    hd_push(&im->scratch, top->returns, (returned){im->b.block, result});
}

static void import_call(walker *w, LLVMValueRef site)
{
    importer *im = w->im;
    const source_function *callee = im_callee(im, site);
    if (callee->intrinsic) {
        im_define(im, site, im_call_intrinsic(im, site, callee->intrinsic));
        return;
    }
    unsigned count = LLVMGetNumArgOperands(site);
    value *args = hd_new(&im->scratch, value, count);
    im_count_work(im, count);
    for (unsigned i = 0; i < count; i++)
        args[i] = im_value(im, LLVMGetOperand(site, i));
    inline_call(w, site, callee->definition, args, count);
}

/* ---- The walk ---- */

static void import_instruction(walker *w, frame *top)
{
    importer *im = w->im;
    LLVMValueRef v = top->next;
    LLVMOpcode opcode = LLVMGetInstructionOpcode(v);

    top->next = LLVMGetNextInstruction(v);
    im_locate(im, v, top->next_line ? *top->next_line++ : 0);
    im_count_work(im, 2);
    im->fast_math = im_fast_math(im, v, opcode);
    switch (opcode) {
    case LLVMPHI: im_define(im, v, im_start_phi(im, top->block, v)); return;
    case LLVMCall: import_call(w, v); return;
    case LLVMBr:
    case LLVMSwitch: im_import_branch(im, top->block, v); break;
    case LLVMRet: import_return(w, v); break;
    case LLVMUnreachable: hd_ret(&im->b); break;
    default: {
        value result = im_compute(im, v, opcode);
        if (result.at)
            im_define(im, v, result);
        return;
    }
    }
    top->block->done = true;
}

static void start_block(importer *im, frame *top)
{
    top->block = top->body->order.at[top->next_block++];
    if (!top->block->block) /* the default of a switch that covers all values */
        return;
    if (top->next_block > 1)
        im_enter_block(im, top->block->block);
    top->next = LLVMGetFirstInstruction(top->block->source);
    top->next_line = top->block->lines;
}

static void walk(walker *w)
{
    while (w->frames.count) {
        frame *top = &hd_last(w->frames);
        if (top->next)
            import_instruction(w, top);
        else if (top->next_block < top->body->order.count)
            start_block(w->im, top);
        else
            pop_frame(w);
    }
}

void im_import_body(importer *im, LLVMValueRef kernel)
{
    walker w = {.im = im};
    push_frame(&w, kernel, (frame){.private_top = im->private_top});
    walk(&w);
}

/* A library's function of scalars, in the middle of an instruction. */
scalar im_inline(importer *im, definition function, const scalar *args, unsigned count)
{
    walker w = {.im = im};
    LLVMValueRef current = im->current;
    value values[MAX_ARGS];
    for (unsigned i = 0; i < count; i++)
        values[i] = (value){hd_copy(&im->scratch, &args[i], sizeof(scalar)), 1};

    inline_call(&w, NULL, function, values, count);
    walk(&w);
    im->current = current;
    im->fast_math = 0;
    if (w.result.count != 1)
        im_fail(im, "the library's '%s' has the wrong type", im_name(im, function.value));
    return w.result.at[0];
}
