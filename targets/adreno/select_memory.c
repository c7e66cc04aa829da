/* Loads, stores, atomics and barriers. Bytes and shorts go through half registers. */
#include "select.h"

/* ---- Parameters, which lie in the constant file ---- */

/* The word at `address + offset`. a0.x counts words. */
static hd_ref index_constants(selector *sel, hd_ref address, int32_t offset)
{
    hd_ref a0 = hd_ir3_register(IR3_A0, false, 1), word = fresh(sel);
    hd_ref first = {.kind = HD_SLOT, .size = 1, .swizzle = IR3_RELATIVE};
    if (offset)
        address = compute(sel, IR3_ADD_U, address, hd_imm(offset));
    hd_ref index = emit(sel, IR3_SHR_B, 0, hd_ir3_half(fresh(sel)), address, hd_imm(2))->dst[0];
    emit(sel, IR3_MOVA, 0, a0, index);
    uint64_t mode = hd_ir3_conversion(IR3_U32, IR3_U32) | hd_put_bits(1, IR3_LAST_RELATIVE);
    hd_ir3_build(sel->b, IR3_MOV, mode, word, first, a0);
    return word;
}

static void select_parameter(selector *sel, const hd_instr *I)
{
    hd_ref words[4];
    if (I->src[0].kind == HD_IMM) {
        hd_ir3_words(sel, I->dst[0], words);
    } else {
        for (int i = 0; i < I->dst[0].size; i++)
            words[i] = index_constants(sel, I->src[0], I->offset + 4 * i);
    }
    hd_build(sel->b, I->bytes == 4 ? HD_OP_MOV : HD_OP_COLLECT, I->dst, 1, words, I->dst[0].size);
}

/* ---- Addresses ---- */

typedef struct address {
    hd_ref base, index; /* the index is HD_NONE but in ldg.a and stg.a */
    int32_t offset;
    uint64_t mode;
} address;

typedef struct indexed_sum {
    hd_ref base, index;
    unsigned shift;
    bool is_signed;
} indexed_sum;

/* Whether a 64-bit value is base + (index << shift), the index being a word. */
static bool match_indexed(const selector *sel, hd_ref value, indexed_sum *sum)
{
    const hd_instr *def = hd_def(sel->f, value);
    if (def && (def->op == HD_OP_UMAD_WIDE || def->op == HD_OP_SMAD_WIDE)) {
        *sum = (indexed_sum){def->src[2], def->src[0], hd_ir3_index_shift(def),
                             def->op == HD_OP_SMAD_WIDE && !fits(sel, def->src[0], 31)};
        return true;
    }
    for (int i = 0; i < 2 && def && def->op == HD_OP_ADD; i++) {
        *sum = (indexed_sum){def->src[!i]};
        if (hd_match_zext(sel->f, def->src[i], &sum->index) && sum->index.kind == HD_SSA)
            return true;
    }
    return false;
}

/* The a630 scales an unsigned index of words without overflow. A signed one is made unsigned by
 * adding 2^31, which the base makes up for; so it does for an offset that the word has no room for,
 * unless other accesses would share the whole sum. */
static void index_words(selector *sel, indexed_sum sum, bool is_shared, address *at)
{
    bool offset_fits = at->offset >= 0 && at->offset < 16 && at->offset % 4 == 0;
    if (sum.shift < 2 || sum.shift > 5 || (!offset_fits && is_shared))
        return;
    int64_t bias = offset_fits ? 0 : at->offset;
    *at = (address){sum.base, sum.index, offset_fits ? at->offset / 4 : 0,
                    hd_put_bits(sum.shift - 2, IR3_INDEX_SHIFT)};
    if (sum.is_signed) {
        at->index = compute(sel, IR3_XOR_B, sum.index, hd_imm(1U << 31));
        bias -= INT64_C(1) << (31 + sum.shift);
    }
    if (bias)
        at->base = hd_op(sel->b, HD_OP_ADD, HD_I64, sum.base, hd_imm64(sel->b, bias));
}

/* The a740 adds bytes, and nothing says with what sign, so they must be fewer than 2 GiB. Its base
 * may lie in the constant file. */
static void index_bytes(selector *sel, indexed_sum sum, address *at)
{
    if (at->offset < 0 || at->offset > UINT8_MAX || !fits(sel, sum.index, 31 - sum.shift))
        return;
    hd_ref words[2];
    hd_ir3_words(sel, sum.base, words);
    bool is_constant = words[0].kind == HD_SLOT && words[1].kind == HD_SLOT &&
                       words[1].value == words[0].value + 1;
    at->base = is_constant ? hd_slot(words[0].value, 2) : sum.base;
    at->index = sum.shift ? compute(sel, IR3_SHL_B, sum.index, hd_imm(sum.shift)) : sum.index;
}

static address select_address(selector *sel, const hd_instr *I)
{
    hd_address plain = hd_match_address(sel->b, I, -IR3_MAX_OFFSET, IR3_MAX_OFFSET);
    address at = {plain.base, hd_none(), plain.offset};
    indexed_sum sum;
    if (I->space != HD_GLOBAL || !match_indexed(sel, plain.base, &sum))
        return at;
    if (hd_ir3_is_a7xx(sel->f))
        index_bytes(sel, sum, &at);
    else if (I->bytes >= 4)
        index_words(sel, sum, !hd_foldable(&sel->base, plain.base, hd_def(sel->f, plain.base)->op),
                    &at);
    return at;
}

/* ---- Loads and stores ---- */

static unsigned transfer_opcode(const hd_func *f, const hd_instr *I, bool indexed)
{
    bool loads = I->op == HD_OP_LOAD;
    if (indexed && hd_ir3_is_a7xx(f))
        return loads ? IR3_LDG_A7 : IR3_STG_A7;
    if (indexed)
        return loads ? IR3_LDG_A6 : IR3_STG_A6;
    switch (I->space) {
    case HD_LOCAL: return loads ? IR3_LDL : IR3_STL;
    case HD_PRIVATE: return loads ? IR3_LDP : IR3_STP;
    default: return loads ? IR3_LDG : IR3_STG;
    }
}

static void emit_transfer(selector *sel, const hd_instr *I, hd_ref data)
{
    address at = select_address(sel, I);
    bool indexed = at.index.kind != HD_NONE;
    unsigned op = transfer_opcode(sel->f, I, indexed);
    hd_ir3_type type = I->bytes == 1 ? IR3_U8 : I->bytes == 2 ? IR3_U16 : IR3_U32;
    uint64_t mode = at.mode | hd_ir3_transfer(type, data.size);
    hd_ref operands[] = {I->bytes < 4 ? hd_ir3_half(data) : data, at.base, at.index};
    hd_instr *access = I->op == HD_OP_LOAD
                           ? hd_ir3_emit_n(sel, op, mode, operands[0], operands + 1, 1 + indexed)
                           : hd_ir3_emit_n(sel, op, mode, hd_none(), operands, 2 + indexed);
    access->offset = at.offset;
    hd_copy_access(access, I);
}

static void select_load(selector *sel, const hd_instr *I)
{
    hd_ref data = I->bytes < 4 ? fresh(sel) : I->dst[0];
    bool is_signed = I->flags & HD_SIGNED;
    emit_transfer(sel, I, data);
    if (I->bytes == 1 && !is_signed) { /* cov extends every byte by its sign */
        emit(sel, IR3_AND_B, 0, I->dst[0], hd_ir3_half(data), hd_ir3_half(hd_imm(0xff)));
    } else if (I->bytes < 4) {
        hd_ir3_type from = I->bytes == 1 ? IR3_U8 : is_signed ? IR3_S16 : IR3_U16;
        emit(sel, IR3_COV, hd_ir3_conversion(from, is_signed ? IR3_S32 : IR3_U32), I->dst[0],
             hd_ir3_half(data));
    }
}

static void select_atomic(selector *sel, const hd_instr *I)
{
    static const uint8_t operations[] = {
        [HD_ATOMIC_XCHG] = IR3_ATOMIC_XCHG, [HD_ATOMIC_ADD] = IR3_ATOMIC_ADD,
        [HD_ATOMIC_SUB] = IR3_ATOMIC_ADD,   [HD_ATOMIC_AND] = IR3_ATOMIC_AND,
        [HD_ATOMIC_OR] = IR3_ATOMIC_OR,     [HD_ATOMIC_XOR] = IR3_ATOMIC_XOR,
        [HD_ATOMIC_MIN] = IR3_ATOMIC_MIN,   [HD_ATOMIC_MAX] = IR3_ATOMIC_MAX,
        [HD_ATOMIC_UMIN] = IR3_ATOMIC_MIN,  [HD_ATOMIC_UMAX] = IR3_ATOMIC_MAX,
    };
    hd_address at = hd_match_address(sel->b, I, 0, 0);
    hd_ir3_type type = I->type == HD_I64 ? IR3_U64 : IR3_U32;
    unsigned operation = IR3_ATOMIC_CMPXCHG;
    hd_ref data = I->src[1];
    if (I->op == HD_OP_CMPXCHG) { /* the new value comes first */
        data = hd_collect(sel->b, HD_FILE_LANE, HD_REFS(I->src[2], I->src[1]));
    } else {
        operation = operations[I->atomic];
        if (I->atomic == HD_ATOMIC_SUB) /* Mesa never uses the hardware's own */
            data = compute(sel, IR3_SUB_U, hd_imm(0), data);
        if (I->atomic == HD_ATOMIC_MIN || I->atomic == HD_ATOMIC_MAX)
            type = IR3_S32;
    }
    uint64_t mode = hd_put_bits(operation, IR3_OPERATION) | hd_put_bits(type, IR3_TYPE);
    unsigned op = I->space == HD_GLOBAL ? IR3_ATOMIC_G : IR3_ATOMIC_L;
    hd_copy_access(emit(sel, op, mode, I->dst[0], at.base, data), I);
}

/* ---- Ordering ---- */

static void emit_sync(selector *sel, unsigned op, uint64_t mode)
{
    hd_ir3_build_n(sel->b, op, mode, hd_none(), HD_NO_REFS);
}

/* The a740 caches global memory for each work-group. */
static void see_other_groups(selector *sel, const hd_instr *I)
{
    if (hd_ir3_is_a7xx(sel->f) && I->scope < HD_SCOPE_GROUP)
        emit_sync(sel, IR3_CCINV, 0);
}

static void emit_fence(selector *sel, const hd_instr *I, bool acquire)
{
    bool only_local = I->op == HD_OP_FENCE && I->space == HD_LOCAL;
    emit_sync(sel, IR3_FENCE,
              hd_put_bits(!only_local, IR3_ORDERS_GLOBAL) | hd_put_bits(1, IR3_ORDERS_READS) |
                  hd_put_bits(1, IR3_ORDERS_WRITES));
    if (acquire && !only_local)
        see_other_groups(sel, I);
}

static void select_access(selector *sel, const hd_instr *I)
{
    if (hd_releases(I))
        emit_fence(sel, I, false);
    if (I->op == HD_OP_LOAD && I->order != HD_PLAIN && I->space == HD_GLOBAL)
        see_other_groups(sel, I);
    if (I->op == HD_OP_LOAD)
        select_load(sel, I);
    else if (I->op == HD_OP_STORE)
        emit_transfer(sel, I, I->src[1]);
    else
        select_atomic(sel, I);
    if (hd_acquires(I))
        emit_fence(sel, I, true);
}

/* No instruction traps, but a store through a null pointer faults. */
static void select_trap(selector *sel)
{
    hd_instr *store =
        emit(sel, IR3_STG, hd_ir3_transfer(IR3_U32, 1), hd_none(), hd_imm(0), hd_imm64(sel->b, 0));
    store->flags |= HD_VOLATILE;
}

void hd_ir3_select_memory(selector *sel, const hd_instr *I)
{
    switch (I->op) {
    case HD_OP_FENCE: emit_fence(sel, I, hd_acquires(I)); break;
    case HD_OP_BARRIER: emit_sync(sel, IR3_BAR, hd_put_bits(1, IR3_ORDERS_GLOBAL)); break;
    case HD_OP_TRAP: select_trap(sel); break;
    default: (I->space == HD_PARAM ? select_parameter : select_access)(sel, I); break;
    }
}
