/* Recognising library functions by name: OpenCL's mangled built-ins, and the same functions as C,
 * CUDA and HIP spell them. Also the built-ins for work-items and memory. */
#include "opencl.h"

#include <stdlib.h>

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

/* ---- Signatures ---- */

typedef struct matcher {
    bool is_signed, is_whole;
    const scalar *common; /* the type that f, n and x stand for */
    uint32_t elements;
} matcher;

static bool matches_type(importer *im, matcher *m, char letter, LLVMTypeRef type)
{
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    if (letter == 'v' || letter == 'p' || kind == LLVMVoidTypeKind || kind == LLVMPointerTypeKind)
        return (letter == 'v' && kind == LLVMVoidTypeKind) ||
               (letter == 'p' && kind == LLVMPointerTypeKind);
    if (kind == LLVMStructTypeKind || kind == LLVMArrayTypeKind || kind == LLVMTargetExtTypeKind)
        return false;

    const layout *l = im_layout(im, type);
    const scalar *x = l->shapes;
    m->elements = m->elements ? m->elements : l->count;
    if (x->kind == POINTER || is_wide(*x) ||
        (!m->is_whole && l->count != 1 && l->count != m->elements))
        return false;
    if (letter == 'i' || letter == '?')
        return letter == '?' || x->kind == INTEGER;
    m->common = m->common ? m->common : x;
    if (x->kind != m->common->kind || x->bits != m->common->bits)
        return false;
    if (letter == 'f' || letter == 'x')
        return letter == 'x' || x->kind != INTEGER;
    return x->kind == INTEGER && (letter == 'n' || (letter == 's') == m->is_signed);
}

static bool matches(importer *im, const builtin *row, LLVMValueRef function, bool is_signed)
{
    matcher m = {is_signed, row->whole};
    const char *letter = row->signature;
    LLVMTypeRef type = LLVMGlobalGetValueType(function);
    unsigned count = LLVMCountParams(function);

    if (count > MAX_ARGS || LLVMIsFunctionVarArg(type) ||
        !matches_type(im, &m, *letter++, LLVMGetReturnType(type)))
        return false;
    for (unsigned i = 0; i < count; i++, letter += *letter != '+')
        if (!*letter || !matches_type(im, &m, *letter == '+' ? 'i' : *letter,
                                      LLVMTypeOf(LLVMGetParam(function, i))))
            return false;
    return !*letter || *letter == '+';
}

/* ---- Names ---- */

static bool skip_prefix(char **name, const char *prefix)
{
    bool found = strncmp(*name, prefix, strlen(prefix)) == 0;
    *name += found ? strlen(prefix) : 0;
    return found;
}

static bool drop_suffix(char *name, const char *suffix)
{
    size_t length = strlen(name), cut = strlen(suffix);
    bool found = length > cut && strcmp(name + length - cut, suffix) == 0;
    name[length - (found ? cut : 0)] = 0;
    return found;
}

/* Past pointers, qualifiers and vectors to the first parameter's element type. */
static bool first_is_signed(char *types)
{
    for (;;) {
        if (*types == 'U') {
            size_t length = strtoul(types + 1, &types, 10);
            types += strnlen(types, length);
        } else if (skip_prefix(&types, "Dv")) {
            types += strspn(types, "0123456789_");
        } else if (*types && strchr("PVKr", *types)) {
            types++;
        } else {
            return *types && strchr("acsilx", *types);
        }
    }
}

static char *demangle(importer *im, char *name, int *variant)
{
    size_t length = strtoul(name, &name, 10);
    if (length > strlen(name))
        return NULL;
    *variant |= first_is_signed(name + length) ? IS_SIGNED : 0;
    name[length] = 0;

    drop_suffix(name, "_explicit");
    if (skip_prefix(&name, "atom_"))
        return hd_format(&im->scratch, "atomic_%s", name);
    if (strncmp(name, "vload", strlen("vload")) == 0 ||
        strncmp(name, "vstore", strlen("vstore")) == 0)
        name[strcspn(name, "123468")] = 0;
    *variant |= skip_prefix(&name, "native_") || skip_prefix(&name, "half_") ? IS_ROUGH : 0;
    return name;
}

static bool is_in_libm(const char *name)
{
    static const char names[] =
        " acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh cospi erf erfc exp "
        "exp10"
        " exp2 expm1 fabs fdim floor fma fmax fmin fmod hypot ilogb ldexp lgamma log log10 log1p "
        "log2"
        " logb nearbyint nextafter pow remainder rint round rsqrt scalbn sin sincos sinh sinpi sqrt"
        " tan tanh tgamma trunc ";
    char word[16];
    return snprintf(word, sizeof word, " %s ", name) < (int)sizeof word && strstr(names, word);
}

/* sinf, __nv_sinf, __nv_fast_sinf, __ocml_native_sin_f32, __ockl_get_local_id. */
static char *plain_name(char *name, int *variant, bool *is_libm)
{
    if (skip_prefix(&name, "__ockl_"))
        return name;
    bool is_vendors = skip_prefix(&name, "__nv_") || skip_prefix(&name, "__ocml_");
    *variant |=
        is_vendors && (skip_prefix(&name, "fast_") || skip_prefix(&name, "native_")) ? IS_ROUGH : 0;
    if (!drop_suffix(name, "_f32") && !drop_suffix(name, "_f64") && !drop_suffix(name, "_f16") &&
        !is_in_libm(name))
        drop_suffix(name, "f");
    *is_libm = is_in_libm(name);
    *variant |= IS_SIGNED;
    return *is_libm || is_vendors ? name : NULL;
}

static const intrinsic *instantiate(importer *im, const builtin *row, const char *name, int variant)
{
    intrinsic made = {hd_format(&im->arena, "%s", name), row->each, row->variant | variant,
                      row->whole};
    return row->same_as ? im_intrinsic_named(row->same_as)
                        : hd_copy(&im->arena, &made, sizeof made);
}

const intrinsic *im_find_builtin(importer *im, LLVMValueRef function, const char *symbol)
{
    const builtin *const lists[] = {im_work_item_builtins, im_arithmetic_builtins};
    char *name = hd_format(&im->scratch, "%s", symbol);
    bool is_libm = false;
    int variant = 0;

    if (strcmp(name, "__assertfail") == 0 || strcmp(name, "__assert_fail") == 0)
        return im_intrinsic_named("trap");
    if (strcmp(name, "__nvvm_reflect") == 0)
        return im_intrinsic_named("nvvm.reflect");
    name = skip_prefix(&name, "_Z") ? demangle(im, name, &variant)
                                    : plain_name(name, &variant, &is_libm);
    if (name && skip_prefix(&name, "convert_")) {
        const layout *to = im_layout(im, LLVMGetReturnType(LLVMGlobalGetValueType(function)));
        int how = to->count ? im_conversion_variant(name, to->shapes[0].kind != INTEGER) : -1;
        variant |= how;
        name = how < 0 ? NULL : "convert";
    }

    for (size_t i = 0; name && i < HD_COUNT(lists); i++)
        for (const builtin *row = lists[i]; row->name; row++)
            if ((strcmp(row->name, name) == 0 || (is_libm && *row->name == '*')) &&
                matches(im, row, function, variant & IS_SIGNED))
                return instantiate(im, row, name, variant);
    return NULL;
}
