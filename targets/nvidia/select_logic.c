/* Bitwise operations, booleans, comparisons and choices.
 *
 *    (a & b) | (~a & c)   =>  LOP3.LUT a, b, c, 0xca       any tree with three leaves
 *    p && x < y           =>  ISETP.LT.AND x, y, p
 *    (x & 8) != 0         =>  LOP3.LUT P, RZ, x, 8 */
#include "select.h"

/* ---- Trees of and, or, xor and not ---- */

enum { MAX_LEAVES = 3, MAX_NODES = 8 };
static const uint8_t leaf_tables[MAX_LEAVES] = {NV_A, NV_B, NV_C};

/* A function of up to three operands. Bit 4a + 2b + c of the table is its value. */
typedef struct tree {
    hd_ref leaves[MAX_LEAVES];
    unsigned count;
    uint8_t table;
} tree;

/* The table of a function whose operands are themselves given by tables. */
static uint8_t compose(uint8_t table, const uint8_t inputs[MAX_LEAVES])
{
    unsigned result = 0;
    for (unsigned rest = table; rest; rest &= rest - 1) {
        unsigned row = __builtin_ctz(rest);
        result |= (row & 4 ? inputs[0] : ~inputs[0]) & (row & 2 ? inputs[1] : ~inputs[1]) &
                  (row & 1 ? inputs[2] : ~inputs[2]);
    }
    return result;
}

/* Gives the table that reads `r`, which becomes a leaf if it must; false if there is no room. */
static bool add_leaf(tree *t, hd_ref r, uint8_t *table)
{
    uint32_t ones = r.file == HD_FILE_PRED ? 1 : UINT32_MAX;
    if (r.kind == HD_UNDEF || hd_is_imm(r, 0) || hd_is_imm(r, ones)) {
        *table = hd_is_imm(r, ones) ? 0xff : 0;
        return true;
    }
    unsigned i = 0;
    while (i < t->count && !hd_same(t->leaves[i], r))
        i++;
    if (i == MAX_LEAVES)
        return false;
    t->leaves[i] = r;
    t->count = HD_MAX(t->count, i + 1);
    *table = leaf_tables[i];
    return true;
}

static bool add_node(tree *t, const hd_instr *I, uint8_t *table)
{
    uint8_t in[MAX_LEAVES] = {0};
    hd_foreach_src(I, s)
        if (!add_leaf(t, I->src[s], &in[s]))
            return false;
    switch (I->op) {
    case HD_OP_AND: *table = in[0] & in[1]; break;
    case HD_OP_OR: *table = in[0] | in[1]; break;
    case HD_OP_XOR: *table = in[0] ^ in[1]; break;
    case HD_OP_NOT: *table = ~in[0]; break;
    default: *table = (in[0] & in[1]) | (~in[0] & in[2]); /* select */
    }
    return true;
}

static const hd_instr *node_of(hd_selector *sel, hd_ref leaf)
{
    const hd_instr *def = hd_def(sel->b.f, leaf);
    if (!def || def->op == HD_OP_NOT)
        return def;
    bool is_logic = (def->op >= HD_OP_AND && def->op <= HD_OP_XOR) ||
                    (def->op == HD_OP_SELECT && def->type == HD_BOOL);
    return is_logic ? hd_foldable(sel, leaf, def->op) : NULL;
}

static unsigned count_constants(hd_selector *sel, const tree *t)
{
    unsigned count = 0;
    uint64_t bits;
    for (unsigned i = 0; i < t->count; i++)
        count += hd_nv_is_constant(sel, t->leaves[i]) || hd_constant(sel->b.f, t->leaves[i], &bits);
    return count;
}

/* Replaces a leaf by the operation that makes it, if all still fits one instruction. */
static bool expand(hd_selector *sel, tree *t, unsigned leaf)
{
    const hd_instr *node = node_of(sel, t->leaves[leaf]);
    if (!node)
        return false;
    tree larger = {0};
    uint8_t inputs[MAX_LEAVES] = {0};
    for (unsigned i = 0; i < t->count; i++)
        if (!(i == leaf ? add_node(&larger, node, &inputs[i])
                        : add_leaf(&larger, t->leaves[i], &inputs[i])))
            return false;
    if (node->type != HD_BOOL && count_constants(sel, &larger) > 1)
        return false;
    larger.table = compose(t->table, inputs);
    *t = larger;
    return true;
}

static tree grow_tree(hd_selector *sel, const hd_instr *root)
{
    tree t = {0};
    add_node(&t, root, &t.table);
    for (unsigned leaf = 0, nodes = 1; leaf < t.count && nodes < MAX_NODES;) {
        bool grew = expand(sel, &t, leaf);
        nodes += grew;
        leaf = grew ? 0 : leaf + 1;
    }
    return t;
}

/* Emits LOP3 or LOP3_P for a table over three words. */
static void emit_table(hd_selector *sel, unsigned op, hd_ref dst, uint8_t table,
                       const hd_ref words[MAX_LEAVES])
{
    tree t = {{hd_imm(0), hd_imm(0), hd_imm(0)}};
    uint8_t inputs[MAX_LEAVES];
    for (unsigned i = 0; i < MAX_LEAVES; i++)
        add_leaf(&t, words[i], &inputs[i]);
    table = compose(table, inputs);

    for (unsigned i = 0; i < MAX_LEAVES; i++) {
        if (op == NV_LOP3 && (table == leaf_tables[i] || table == 0 || table == 0xff)) {
            hd_nv_copy(sel, dst, table == leaf_tables[i] ? t.leaves[i] : hd_imm((int8_t)table));
            return;
        }
    }
    /* A constant can only come second. */
    for (unsigned i = 0; i < MAX_LEAVES; i += 2) {
        if (hd_nv_is_constant(sel, t.leaves[i]) && !hd_nv_is_constant(sel, t.leaves[1])) {
            hd_ref constant = t.leaves[i];
            t.leaves[i] = t.leaves[1];
            t.leaves[1] = constant;
            table =
                compose(table, i ? (uint8_t[]){NV_A, NV_C, NV_B} : (uint8_t[]){NV_B, NV_A, NV_C});
        }
    }
    hd_nv_emit_n(sel, op, table << NV_TABLE, dst, t.leaves, MAX_LEAVES);
}

static void emit_bitwise(hd_selector *sel, unsigned op, hd_ref dst, const tree *t)
{
    hd_ref words[2][MAX_LEAVES];
    for (unsigned i = 0; i < MAX_LEAVES; i++) {
        hd_ref parts[2];
        hd_nv_split(sel, i < t->count ? t->leaves[i] : hd_imm(0), parts);
        words[0][i] = parts[0];
        words[1][i] = parts[1];
    }
    if (dst.size == 1) {
        emit_table(sel, op, dst, t->table, words[0]);
        return;
    }
    hd_ref low = hd_nv_new(sel, 1), high = hd_nv_new(sel, 1);
    emit_table(sel, op, low, t->table, words[0]);
    emit_table(sel, op, high, t->table, words[1]);
    hd_nv_join(sel, dst, low, high);
}

/* ---- Comparisons ---- */

/* The bitwise operation that a comparison tests against zero, if one instruction can do both. */
static const hd_instr *tested_bits(hd_selector *sel, const hd_instr *cmp)
{
    const hd_instr *def = hd_def(sel->b.f, cmp->src[0]);
    bool is_bitwise = def && def->op >= HD_OP_AND && def->op <= HD_OP_XOR;
    if (!is_bitwise || cmp->type != HD_I32 || !hd_is_imm(cmp->src[1], 0))
        return NULL;
    return hd_foldable(sel, cmp->src[0], def->op);
}

hd_ref hd_nv_predicate(hd_selector *sel, hd_ref r)
{
    /* LOP3 can only say "not zero", so a lone reader of "zero" takes the opposite. It must read the
     * comparison directly: a `not` in between may have other readers. */
    hd_instr *cmp = hd_foldable(sel, r, HD_OP_CMP);
    if (cmp && cmp->cond == HD_EQ && tested_bits(sel, cmp)) {
        cmp->cond = HD_NE;
        return hd_inv(r);
    }
    return hd_fold_nots(sel->b.f, r);
}

static void emit_test(hd_selector *sel, const hd_instr *cmp, hd_ref dst, unsigned combine,
                      hd_ref other)
{
    if (hd_is_float(cmp->type)) {
        hd_nv_emit_float_test(sel, cmp, dst, combine, other);
        return;
    }
    bool swapped = hd_nv_is_constant(sel, cmp->src[0]);
    unsigned cond = swapped ? hd_swap_cond(cmp->cond) : cmp->cond;
    uint64_t test = (cond & HD_ORD) << NV_TEST;
    uint64_t mode = test | (cond & HD_U ? 0 : NV_SIGNED) | combine << NV_COMBINE;
    hd_ref x[2], y[2];
    hd_nv_split(sel, cmp->src[swapped], x);
    hd_nv_split(sel, cmp->src[!swapped], y);
    if (cmp->type == HD_I32) {
        hd_nv_emit(sel, NV_ISETP, mode, dst, x[0], y[0], other);
    } else {
        hd_ref low = hd_nv_new_predicate(sel);
        hd_nv_emit(sel, NV_ISETP, test, low, x[0], y[0], hd_bool(true));
        hd_nv_emit(sel, NV_ISETP_EX, mode, dst, x[1], y[1], other, low);
    }
}

void hd_nv_select_compare(hd_selector *sel, hd_instr *I)
{
    const hd_instr *bits = I->cond == HD_NE ? tested_bits(sel, I) : NULL;
    if (bits) {
        tree t = grow_tree(sel, bits);
        emit_bitwise(sel, NV_LOP3_P, I->dst[0], &t);
    } else {
        emit_test(sel, I, I->dst[0], NV_AND, hd_bool(true));
    }
}

/* ---- Booleans ---- */

/* A comparison can combine its outcome with another boolean. */
static bool combine_in_test(hd_selector *sel, const hd_instr *I)
{
    if (I->op < HD_OP_AND || I->op > HD_OP_XOR)
        return false;
    for (unsigned s = 2; s--;) {
        const hd_instr *cmp = hd_foldable(sel, I->src[s], HD_OP_CMP);
        if (cmp) {
            unsigned combine = I->op == HD_OP_AND ? NV_AND : I->op == HD_OP_OR ? NV_OR : NV_XOR;
            emit_test(sel, cmp, I->dst[0], combine, hd_nv_predicate(sel, I->src[!s]));
            return true;
        }
    }
    return false;
}

void hd_nv_select_logic(hd_selector *sel, hd_instr *I)
{
    if (I->type == HD_BOOL && combine_in_test(sel, I))
        return;
    tree t = grow_tree(sel, I);
    if (I->type != HD_BOOL) {
        emit_bitwise(sel, NV_LOP3, I->dst[0], &t);
        return;
    }
    for (unsigned i = t.count; i < MAX_LEAVES; i++)
        t.leaves[i] = hd_bool(true);
    hd_nv_emit_n(sel, NV_PLOP3, hd_nv_immediate_mode(sel->b.f, NV_PLOP3, t.table), I->dst[0],
                 t.leaves, MAX_LEAVES);
}

/* ---- Choices ---- */

static hd_ref emit_choice(hd_selector *sel, hd_ref dst, hd_ref condition, hd_ref x, hd_ref y)
{
    unsigned op = hd_has_mods(x) || hd_has_mods(y) ? NV_FSEL : NV_SEL;
    if (hd_same(x, y))
        hd_nv_copy(sel, dst, x);
    else if (hd_nv_is_constant(sel, x))
        hd_nv_emit(sel, op, 0, dst, y, x, hd_inv(condition));
    else
        hd_nv_emit(sel, op, 0, dst, x, y, condition);
    return dst;
}

void hd_nv_select_choice(hd_selector *sel, hd_instr *I)
{
    if (I->type == HD_BOOL) {
        hd_nv_select_logic(sel, I);
        return;
    }
    hd_ref condition = hd_nv_predicate(sel, I->src[0]), x[2], y[2];
    if (I->type == HD_I32) {
        x[0] = hd_nv_float(sel, I->src[1], HD_F32);
        y[0] = hd_nv_float(sel, I->src[2], HD_F32);
        bool same = hd_same(x[0], y[0]);
        emit_choice(sel, I->dst[0], condition, same ? I->src[1] : x[0], same ? I->src[1] : y[0]);
        return;
    }
    hd_nv_split(sel, I->src[1], x);
    hd_nv_split(sel, I->src[2], y);
    hd_ref low = emit_choice(sel, hd_nv_new(sel, 1), condition, x[0], y[0]);
    hd_nv_join(sel, I->dst[0], low, emit_choice(sel, hd_nv_new(sel, 1), condition, x[1], y[1]));
}
