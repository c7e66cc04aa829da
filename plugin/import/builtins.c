/* Recognising library functions by name: OpenCL's mangled built-ins, and the same functions as C,
 * CUDA and HIP spell them. */
#include "opencl.h"

#include <stdlib.h>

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
        " acos acosh asin asinh atan atan2 atanh cbrt ceil copysign cos cosh cospi erf erfc exp"
        " exp10 exp2 expm1 fabs fdim floor fma fmax fmin fmod hypot ilogb ldexp lgamma log log10"
        " log1p log2 logb nearbyint nextafter pow remainder rint round rsqrt scalbn sin sincos sinh"
        " sinpi sqrt tan tanh tgamma trunc ";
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
