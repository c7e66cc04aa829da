/* Making and changing IR. All insertion goes through a cursor. */
#ifndef HEDDLE_BUILDER_H
#define HEDDLE_BUILDER_H

#include "heddle/ir.h"

/* New instructions go before `before`, or at the block's end if that is null. */
typedef struct hd_builder {
    hd_func *f;
    hd_block *block;
    hd_instr *before;
    hd_loc loc;
    uint16_t flags; /* given to each new instruction */
} hd_builder;

hd_builder hd_before(hd_instr *I);
hd_builder hd_after(hd_instr *I);                  /* after all the phis or preloads, if I is one */
hd_builder hd_at_start(hd_block *B);               /* before the phis */
hd_builder hd_after_phis(hd_block *B);             /* and after the preloads */
hd_builder hd_at_end(hd_block *B);                 /* before the terminator, if there is one */
hd_builder hd_before_use(hd_instr *I, unsigned s); /* for a phi, the predecessor's end */

/* ---- Instructions ---- */

/* A fresh SSA value. It gets its definition from hd_set_dst or hd_build. */
hd_ref hd_new_value(hd_func *f, hd_file file, unsigned size);

/* Inserts an instruction whose operands are all HD_NONE. */
hd_instr *hd_emit(hd_builder *b, unsigned op, unsigned num_dsts, unsigned num_srcs);

static inline void hd_set_dst(hd_func *f, hd_instr *I, unsigned d, hd_ref r)
{
    I->dst[d] = r;
    if (r.kind == HD_SSA)
        f->defs.at[r.value] = I;
}

/* Passes a list of operands as a pointer and a count. */
#define HD_REFS(...)                                                                               \
    (const hd_ref[]){__VA_ARGS__}, sizeof((const hd_ref[]){__VA_ARGS__}) / sizeof(hd_ref)
#define HD_NO_REFS NULL, 0

/* hd_build(b, op, HD_REFS(sum, carry), HD_REFS(x, y)) */
hd_instr *hd_build(hd_builder *b, unsigned op, const hd_ref *dsts, size_t num_dsts,
                   const hd_ref *srcs, size_t num_srcs);

/* The same for a target's opcode with its `mode`, and with no result if `dst` is HD_NONE. */
static inline hd_instr *hd_build_target(hd_builder *b, unsigned op, uint64_t mode, hd_ref dst,
                                        const hd_ref *srcs, size_t num_srcs)
{
    hd_instr *I = hd_build(b, op, &dst, dst.kind != HD_NONE, srcs, num_srcs);
    I->mode = mode;
    return I;
}

/* A copy of I at the cursor, with fresh SSA results. */
hd_instr *hd_clone(hd_builder *b, const hd_instr *I);

void hd_move(hd_builder *b, hd_instr *I);
void hd_remove(hd_instr *I);

/* `order` holds all of the block's instructions, of which there is at least one. */
void hd_reorder_block(hd_block *B, hd_instr *const *order, uint32_t count);

/* Copies the instructions to fresh memory in their order, and frees that of the removed ones. No
 * pointer to an instruction stays good. */
void hd_compact(hd_func *f);

/* Keeps the sources that fit; new ones are HD_NONE. */
void hd_resize_srcs(hd_instr *I, unsigned count);

/* Turns I, which has one result, into `mov value`. A phi moves below the other phis. */
void hd_replace_with(hd_instr *I, hd_ref value);

/* ---- Generic operations. Each returns its fresh result. ---- */

hd_ref hd_op_n(hd_builder *b, unsigned op, hd_type type, const hd_ref *srcs, size_t count);

/* hd_op(b, HD_OP_ADD, HD_I32, x, hd_imm(1)) */
#define hd_op(b, op, type, ...) hd_op_n(b, op, type, HD_REFS(__VA_ARGS__))

hd_ref hd_cmp(hd_builder *b, hd_cond cond, hd_type type, hd_ref x, hd_ref y);
hd_ref hd_select(hd_builder *b, hd_ref condition, hd_ref if_true, hd_ref if_false);
hd_ref hd_convert(hd_builder *b, unsigned op, hd_type to, hd_type from, hd_ref x);
hd_ref hd_read_sysval(hd_builder *b, hd_sysval sysval);
hd_instr *hd_load(hd_builder *b, hd_space space, hd_ref address, unsigned bytes, unsigned align);
hd_instr *hd_store(hd_builder *b, hd_space space, hd_ref address, hd_ref value, unsigned bytes,
                   unsigned align);

/* Gives a memory instruction the space, size, ordering and memory flags of another; not its offset.
 */
void hd_copy_access(hd_instr *to, const hd_instr *from);

/* The undefined operand that has the file and size of a generic instruction's result, or
 * HD_NONE where `letter` of its signature leaves that open. */
hd_ref hd_operand_shape(const hd_instr *I, char letter);

/* ---- Copies, at any SSA stage ---- */

hd_ref hd_mov(hd_builder *b, hd_file file, hd_ref x);
hd_ref hd_collect(hd_builder *b, hd_file file, const hd_ref *parts, size_t count);
hd_ref hd_pair(hd_builder *b, hd_ref low, hd_ref high); /* in the per-lane file */
hd_ref hd_imm64(hd_builder *b, uint64_t bits);

/* A constant of any type but f16 and f32 from its bits: an immediate, or a `collect`. */
hd_ref hd_imm_of(hd_builder *b, hd_type type, uint64_t bits);

/* Puts x's words in `words`. They come from the `collect` that made x where there is one, and may
 * then be immediates or lie in another file. */
void hd_split(hd_builder *b, hd_ref x, hd_ref *words);
hd_ref hd_word(hd_builder *b, hd_ref x, unsigned index);

/* A phi whose sources are all undefined. */
hd_instr *hd_new_phi(hd_block *B, hd_file file, unsigned size);

/* ---- Control flow. Edits drop the analyses of the graph; results that a pass already holds stay
 * readable until it asks again. ---- */

/* An empty block, last in the layout. The name, if any, is copied and made unique. */
hd_block *hd_new_block(hd_func *f, const char *name);

/* Makes `order` the layout and renumbers it. Blocks left out must have no edges to those kept. */
void hd_set_layout(hd_func *f, hd_block *const *order, uint32_t count);

/* These three keep phis in step: a new edge brings them an undefined source. */
void hd_add_edge(hd_block *from, hd_block *to, hd_graph graph);
void hd_remove_edge(hd_block *from, hd_block *to, hd_graph graph);
void hd_redirect_edge(hd_block *from, hd_block *old_to, hd_block *new_to, hd_graph graph);

/* Terminators, with their edges in the wave's graph. */
hd_instr *hd_jump(hd_builder *b, hd_block *to);
hd_instr *hd_branch(hd_builder *b, hd_ref condition, hd_block *if_true, hd_block *if_false);
hd_instr *hd_ret(hd_builder *b);

/* Puts a new block, which only jumps, on the edge to `to` from its predecessor number `p`. Phis
 * keep their sources. The block is last in the layout. */
hd_block *hd_split_edge(hd_block *to, uint32_t p, hd_graph graph);

/* Moves I and all after it, with the block's outgoing edges, to a new block that is last in the
 * layout. The old block is left without a terminator. For functions with one graph. */
hd_block *hd_split_block(hd_instr *I);

/* Returns whether there were any. For functions with one graph. */
bool hd_remove_unreachable(hd_func *f);

/* ---- SSA repair: a variable that is set in some blocks and read in others ---- */

typedef struct hd_variable hd_variable;

/* Lives in the scratch arena, and follows the graph of its file. Undefined until it is set. */
hd_variable *hd_new_variable(hd_func *f, hd_file file, unsigned size);

/* Its value at the end of B. Set every block before the first read. */
void hd_set_variable(hd_variable *v, hd_block *B, hd_ref value);

/* Its value on entry to B, or at B's end; these make the phis that it needs. The cost is the
 * blocks between B and the settings, each once for all reads. */
hd_ref hd_variable_in(hd_variable *v, hd_block *B);
hd_ref hd_variable_out(hd_variable *v, hd_block *B);

#endif
