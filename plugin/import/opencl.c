/* OpenCL's built-ins for work-items and memory. */
#include "opencl.h"

/* ---- Work-items ---- */

enum { GLOBAL_ID = HD_NUM_SYSVALS, GLOBAL_SIZE };

static scalar along(importer *im, unsigned what, unsigned axis)
{
    if (what < HD_NUM_SYSVALS)
        return im_resize(im, integer(32 * hd_sysval_size(what), im_read_sysval(im, what + axis)),
                         64, WITH_ZEROS);

    scalar groups = along(im, what == GLOBAL_ID ? HD_GROUP_ID_X : HD_NUM_GROUPS_X, axis);
    scalar items = im_binary(im, HD_OP_MUL, groups, along(im, HD_GROUP_SIZE_X, axis));
    if (what == GLOBAL_SIZE)
        return items;
    items = im_binary(im, HD_OP_ADD, items, along(im, HD_LOCAL_ID_X, axis));
    return im_binary(im, HD_OP_ADD, items, along(im, HD_GLOBAL_OFFSET_X, axis));
}

/* Past the third dimension, sizes are 1 and the rest 0. */
static scalar by_dimension(importer *im, const call *c)
{
    unsigned what = c->variant & ~IS_SIGNED;
    scalar result = im_constant(
        im, 64, what == GLOBAL_SIZE || what == HD_GROUP_SIZE_X || what == HD_NUM_GROUPS_X);
    for (unsigned axis = 0; axis < 3; axis++) {
        hd_ref chosen = im_compare_imm(im, HD_EQ, c->arg[0], axis);
        if (!hd_is_imm(chosen, false))
            result = im_select(im, chosen, along(im, what, axis), result);
    }
    return im_resize(im, result, c->result.bits, WITH_ZEROS);
}

static scalar linear_id(importer *im, const call *c)
{
    bool is_global = c->variant == GLOBAL_ID;
    scalar total = im_constant(im, 64, 0);
    for (unsigned axis = 3; axis--;) {
        scalar id = along(im, c->variant, axis);
        id = is_global ? im_binary(im, HD_OP_SUB, id, along(im, HD_GLOBAL_OFFSET_X, axis)) : id;
        total = im_binary(im, HD_OP_MUL, total,
                          along(im, is_global ? GLOBAL_SIZE : HD_GROUP_SIZE_X, axis));
        total = im_binary(im, HD_OP_ADD, total, id);
    }
    return im_resize(im, total, c->result.bits, WITH_ZEROS);
}

static scalar work_dim(importer *im, const call *c)
{
    return im_resize(im, along(im, HD_WORK_DIM, 0), c->result.bits, WITH_ZEROS);
}

/* ---- Memory. An order or scope that is not a constant is taken for the strongest. ---- */

static hd_order order_argument(const call *c, unsigned index)
{
    static const uint8_t orders[] = {HD_RELAXED, HD_ACQUIRE, HD_ACQUIRE, HD_RELEASE, HD_ACQ_REL};
    scalar x = c->arg[index];
    return index < c->count && is_constant(x) && x.addend < HD_COUNT(orders) ? orders[x.addend]
                                                                             : HD_SEQ_CST;
}

static hd_scope scope_argument(const call *c, unsigned index, hd_scope otherwise)
{
    static const uint8_t scopes[] = {HD_SCOPE_WAVE, HD_SCOPE_GROUP, HD_SCOPE_DEVICE,
                                     HD_SCOPE_SYSTEM, HD_SCOPE_WAVE};
    scalar x = c->arg[index];
    if (index >= c->count)
        return otherwise;
    return is_constant(x) && x.addend < HD_COUNT(scopes) ? scopes[x.addend] : HD_SCOPE_SYSTEM;
}

static scalar barrier(importer *im, const call *c)
{
    im_barrier(im, scope_argument(c, 1, HD_SCOPE_GROUP));
    return c->result;
}

/* Programs for OpenCL 1 count on mem_fence between work-groups too. */
static scalar fence(importer *im, const call *c)
{
    enum { LOCAL_ONLY = 1 };
    bool is_local = is_constant(c->arg[0]) && c->arg[0].addend == LOCAL_ONLY;
    hd_order order = c->count > 1 ? order_argument(c, 1) : HD_ACQ_REL;
    if (order != HD_RELAXED)
        im_fence(im, order, scope_argument(c, 2, is_local ? HD_SCOPE_GROUP : HD_SCOPE_DEVICE));
    return c->result;
}

/* OpenCL 1's atomics are relaxed. C11's take an order and a scope from argument `first` on. */
enum { C11 = 1 << 8, OPERATION = C11 - 1 };

static memory_access atomic_access(importer *im, const call *c, scalar data, unsigned first)
{
    if (data.bits != 32 && data.bits != 64 && data.bits != 16)
        im_fail(im, "atomic operations on %u bits are not supported", data.bits);
    return (memory_access){c->arg[0], data.bits / 8, 0,
                           c->variant & C11 ? order_argument(c, first) : HD_RELAXED,
                           scope_argument(c, first + 1, HD_SCOPE_DEVICE)};
}

static scalar update(importer *im, const call *c)
{
    LLVMAtomicRMWBinOp op = c->variant & OPERATION;
    scalar x = c->count > 1 ? c->arg[1] : im_constant(im, c->result.bits, 1);
    bool is_unsigned = !(c->variant & IS_SIGNED), is_float = x.kind != INTEGER;

    switch (op) {
    case LLVMAtomicRMWBinOpAdd: op = is_float ? LLVMAtomicRMWBinOpFAdd : op; break;
    case LLVMAtomicRMWBinOpSub: op = is_float ? LLVMAtomicRMWBinOpFSub : op; break;
    case LLVMAtomicRMWBinOpMin:
        op = is_float ? LLVMAtomicRMWBinOpFMin : is_unsigned ? LLVMAtomicRMWBinOpUMin : op;
        break;
    case LLVMAtomicRMWBinOpMax:
        op = is_float ? LLVMAtomicRMWBinOpFMax : is_unsigned ? LLVMAtomicRMWBinOpUMax : op;
        break;
    default: break;
    }
    return im_atomic(im, atomic_access(im, c, x, 2), op, (value){&x, 1}).at[0];
}

static scalar compare_exchange(importer *im, const call *c)
{
    return im_compare_exchange(im, atomic_access(im, c, c->result, 3), c->arg[1], c->arg[2]);
}

/* (object, expected, desired, order, order on failure, scope): the expected value is in memory. */
static scalar compare_exchange_c11(importer *im, const call *c)
{
    scalar desired = as_kind(c->arg[2], INTEGER);
    memory_access at = atomic_access(im, c, desired, 4), expected_at = {c->arg[1], at.align};
    at.order = order_argument(c, 3);
    scalar expected = im_load_scalar(im, expected_at, desired);
    scalar old = im_compare_exchange(im, at, expected, desired);

    /* A success may have handed that memory to others, so only private memory is written then. */
    if (expected_at.pointer.space == HD_PRIVATE) {
        im_store_scalar(im, expected_at, old);
    } else {
        hd_construct flow = hd_begin_if(&im->b, im_compare(im, HD_NE, old, expected));
        im_store_scalar(im, expected_at, old);
        hd_end_if(&im->b, &flow);
    }
    return im_resize(im, integer(1, im_compare(im, HD_EQ, old, expected)), c->result.bits,
                     WITH_ZEROS);
}

static scalar atomic_load(importer *im, const call *c)
{
    return im_load_scalar(im, atomic_access(im, c, c->result, 1), c->result);
}

static scalar atomic_store(importer *im, const call *c)
{
    im_store_scalar(im, atomic_access(im, c, c->arg[1], 2), c->arg[1]);
    return c->result;
}

/* vloadN(index, p) and vstoreN(data, index, p). */
static value move_vector(importer *im, const call *c)
{
    bool stores = c->count == 3;
    LLVMValueRef data = stores ? LLVMGetOperand(c->site, 0) : c->site;
    const layout *type = im_layout(im, LLVMTypeOf(data));
    unsigned bytes = HD_MAX(type->shapes[0].bits / 8, 1);
    scalar p = im_advance(im, im_operand(im, c->site, stores + 1), im_operand(im, c->site, stores),
                          (uint64_t)bytes * type->count);
    memory_access at = {p, bytes & -bytes};

    if (!stores)
        return im_load(im, at, type);
    im_store(im, at, type, im_value(im, data));
    return im_new_value(im, 0);
}

#define ATOMIC(name, signature, operation)                                                         \
    {"atomic_" name, signature, NULL, update, LLVMAtomicRMWBinOp##operation},                      \
    {                                                                                              \
        "atomic_fetch_" name, signature "+", NULL, update, C11 | LLVMAtomicRMWBinOp##operation     \
    }

const builtin im_work_item_builtins[] = {
    {"get_global_id", "ii", NULL, by_dimension, GLOBAL_ID},
    {"get_global_size", "ii", NULL, by_dimension, GLOBAL_SIZE},
    {"get_global_offset", "ii", NULL, by_dimension, HD_GLOBAL_OFFSET_X},
    {"get_local_id", "ii", NULL, by_dimension, HD_LOCAL_ID_X},
    {"get_local_size", "ii", NULL, by_dimension, HD_GROUP_SIZE_X},
    {"get_enqueued_local_size", "ii", NULL, by_dimension, HD_GROUP_SIZE_X},
    {"get_group_id", "ii", NULL, by_dimension, HD_GROUP_ID_X},
    {"get_num_groups", "ii", NULL, by_dimension, HD_NUM_GROUPS_X},
    {"get_global_linear_id", "i", NULL, linear_id, GLOBAL_ID},
    {"get_local_linear_id", "i", NULL, linear_id, HD_LOCAL_ID_X},
    {"get_work_dim", "i", NULL, work_dim},
    {"barrier", "vi", NULL, barrier},
    {"work_group_barrier", "vi+", NULL, barrier},
    {"mem_fence", "vi", NULL, fence},
    {"read_mem_fence", "vi", NULL, fence},
    {"write_mem_fence", "vi", NULL, fence},
    {"atomic_work_item_fence", "viii", NULL, fence},
    {"prefetch", "vpi", "donothing"},
    ATOMIC("add", "xpx", Add),
    ATOMIC("sub", "xpx", Sub),
    ATOMIC("min", "xpx", Min),
    ATOMIC("max", "xpx", Max),
    ATOMIC("and", "npn", And),
    ATOMIC("or", "npn", Or),
    ATOMIC("xor", "npn", Xor),
    {"atomic_inc", "np", NULL, update, LLVMAtomicRMWBinOpAdd},
    {"atomic_dec", "np", NULL, update, LLVMAtomicRMWBinOpSub},
    {"atomic_xchg", "xpx", NULL, update, LLVMAtomicRMWBinOpXchg},
    {"atomic_exchange", "xpx+", NULL, update, C11 | LLVMAtomicRMWBinOpXchg},
    {"atomic_cmpxchg", "npnn", NULL, compare_exchange},
    {"atomic_compare_exchange_strong", "ipp?+", NULL, compare_exchange_c11, C11},
    {"atomic_compare_exchange_weak", "ipp?+", NULL, compare_exchange_c11, C11},
    {"atomic_load", "?p+", NULL, atomic_load, C11},
    {"atomic_store", "vp?+", NULL, atomic_store, C11},
    {"atomic_init", "vp?", NULL, atomic_store},
    {"vload", "?ip", .whole = move_vector},
    {"vstore", "v?ip", .whole = move_vector},
    {0},
};
