/* Types as lists of scalars, the table of imported values, and constants. */
#include "importer.h"

static struct entry *probe(const table *t, const void *key)
{
    /* LLVM allocates in order, so neighbours in a block stay neighbours in the table. */
    uint32_t mask = t->capacity - 1, i = ((uintptr_t)key >> 5) ^ ((uintptr_t)key >> 19);
    for (uint32_t step = 1;; i += step++) {
        struct entry *e = &t->entries[i & mask];
        if (e->key == key || !e->key)
            return e;
    }
}

void im_make_room(hd_arena *arena, table *t, uint32_t count)
{
    table old = *t;
    for (t->capacity = 256; t->capacity <= 2 * count;)
        t->capacity *= 2;
    t->entries = hd_new(arena, struct entry, t->capacity);
    for (uint32_t i = 0; i < old.capacity; i++)
        if (old.entries[i].key)
            *probe(t, old.entries[i].key) = old.entries[i];
}

struct entry *im_entry(hd_arena *arena, table *t, const void *key)
{
    if (2 * t->count >= t->capacity)
        im_make_room(arena, t, 2 * t->count);
    struct entry *e = probe(t, key);
    t->count += !e->key;
    e->key = key;
    return e;
}

void *im_fact(importer *im, const void *key, size_t size)
{
    struct entry *e = im_entry(&im->arena, &im->facts, key);
    if (!e->data)
        e->data = hd_alloc(&im->arena, size);
    return e->data;
}

void im_count_work(importer *im, uint64_t amount)
{
    im->work += HD_MIN(amount, MAX_KERNEL_WORK);
    uint32_t work = HD_MAX(im->work / 2, im->b.f->defs.count);
    if (work > MAX_KERNEL_WORK)
        im_fail(im, "the kernel is too large: over %d instructions after inlining",
                MAX_KERNEL_WORK);
    if (im->module_work + work > MAX_MODULE_WORK)
        im_fail(im, "the module is too large: over %d instructions after inlining",
                MAX_MODULE_WORK);
}

static void descend(importer *im)
{
    if (++im->nesting > MAX_NESTING)
        im_fail(im, "a type or a constant is nested more than %d deep", MAX_NESTING);
}

/* ---- Types ---- */

/* LLVM lets sizes wrap, so they are checked from the inside out. */
uint64_t im_size_of(importer *im, LLVMTypeRef type)
{
    const uint64_t most = (uint64_t)1 << 40;
    layout *known = im_fact(im, type, sizeof(layout));
    if (known->is_sized)
        return known->size;

    LLVMTypeKind kind = LLVMGetTypeKind(type);
    uint64_t element = 0;
    descend(im);
    for (unsigned i = 0; kind == LLVMStructTypeKind && i < LLVMCountStructElementTypes(type); i++)
        im_size_of(im, LLVMStructGetTypeAtIndex(type, i));
    if (kind == LLVMArrayTypeKind)
        element = im_size_of(im, LLVMGetElementType(type));
    im->nesting--;

    if (kind == LLVMScalableVectorTypeKind || kind == LLVMTargetExtTypeKind ||
        !LLVMTypeIsSized(type))
        im_fail(im, "a type without a fixed size is not supported");
    known->size = LLVMABISizeOfType(im->unit->data_layout, type);
    known->is_sized = true;
    if (known->size > most || (element && LLVMGetArrayLength2(type) > most / element))
        im_fail(im, "a type of more than 2^40 bytes is not supported");
    return known->size;
}

static scalar shape_of(importer *im, LLVMTypeRef type)
{
    scalar shape = {.kind = FLOAT};
    switch (LLVMGetTypeKind(type)) {
    case LLVMPointerTypeKind: return im_pointer_shape(im, LLVMGetPointerAddressSpace(type));
    case LLVMHalfTypeKind: shape.bits = 16; break;
    case LLVMFloatTypeKind: shape.bits = 32; break;
    case LLVMDoubleTypeKind: shape.bits = 64; break;
    case LLVMBFloatTypeKind: shape = (scalar){.kind = BFLOAT, .bits = 16}; break;
    case LLVMIntegerTypeKind:
        if (LLVMGetIntTypeWidth(type) > MAX_INTEGER_BITS)
            im_fail(im, "integers of more than %d bits are not supported", MAX_INTEGER_BITS);
        shape = (scalar){.kind = INTEGER, .bits = LLVMGetIntTypeWidth(type)};
        break;
    default: {
        char *text = LLVMPrintTypeToString(type);
        const char *name = hd_format(&im->arena, "%s", text);
        LLVMDisposeMessage(text);
        im_fail(im, "the type %s is not supported", name);
    }
    }

    if (!is_wide(shape)) {
        shape.ref = hd_undef(shape.bits == 1 ? HD_FILE_PRED : HD_FILE_LANE, word_count(shape.bits));
        return shape;
    }
    hd_ref *words = hd_new(&im->arena, hd_ref, word_count(shape.bits));
    for (unsigned i = 0; i < word_count(shape.bits); i++)
        words[i] = hd_undef(HD_FILE_LANE, 1);
    shape.words = words;
    return shape;
}

static void allocate_layout(importer *im, layout *out, uint64_t count)
{
    if (count > MAX_SCALARS)
        im_fail(im, "a value of more than %d elements is not supported", MAX_SCALARS);
    im_count_work(im, count);
    out->shapes = hd_new(&im->arena, scalar, count);
    out->offsets = hd_new(&im->arena, uint64_t, count);
}

static void append_layout(layout *out, const layout *part, uint64_t offset)
{
    for (uint32_t i = 0; i < part->count; i++, out->count++) {
        out->shapes[out->count] = part->shapes[i];
        out->offsets[out->count] = offset + part->offsets[i];
    }
}

static void lay_out_struct(importer *im, layout *out, LLVMTypeRef type)
{
    unsigned fields = LLVMCountStructElementTypes(type);
    uint64_t count = 0;
    im_size_of(im, type);
    for (unsigned i = 0; i < fields; i++)
        count += im_layout(im, LLVMStructGetTypeAtIndex(type, i))->count;
    allocate_layout(im, out, count);
    for (unsigned i = 0; i < fields; i++)
        append_layout(out, im_layout(im, LLVMStructGetTypeAtIndex(type, i)),
                      8 * LLVMOffsetOfElement(im->unit->data_layout, type, i));
}

static void lay_out_sequence(importer *im, layout *out, LLVMTypeRef type, bool is_vector)
{
    const layout *element = im_layout(im, LLVMGetElementType(type));
    uint64_t length = is_vector ? LLVMGetVectorSize(type) : LLVMGetArrayLength2(type);
    uint64_t stride =
        is_vector ? element->shapes[0].bits : 8 * im_size_of(im, LLVMGetElementType(type));

    allocate_layout(im, out, HD_MIN(length, UINT32_MAX) * element->count);
    for (uint64_t i = 0; element->count && i < length; i++)
        append_layout(out, element, i * stride);
}

const layout *im_layout(importer *im, LLVMTypeRef type)
{
    layout *out = im_fact(im, type, sizeof(layout));
    if (out->shapes)
        return out;

    descend(im);
    switch (LLVMGetTypeKind(type)) {
    case LLVMVoidTypeKind: allocate_layout(im, out, 0); break;
    case LLVMStructTypeKind: lay_out_struct(im, out, type); break;
    case LLVMArrayTypeKind: lay_out_sequence(im, out, type, false); break;
    case LLVMVectorTypeKind: lay_out_sequence(im, out, type, true); break;
    default: allocate_layout(im, out, 1); out->shapes[out->count++] = shape_of(im, type);
    }
    im->nesting--;
    return out;
}

/* ---- Constants ---- */

value im_new_value(importer *im, uint32_t count)
{
    if (count > 1)
        im_count_work(im, count);
    return (value){hd_new(&im->scratch, scalar, count), count};
}

value im_undefined(importer *im, LLVMTypeRef type)
{
    const layout *l = im_layout(im, type);
    return (value){l->shapes, l->count};
}

/* llvm-c gives an integer of more than 64 bits only as text, such as "i128 -5". */
static scalar wide_constant(importer *im, LLVMValueRef constant, unsigned bits)
{
    hd_ref *words = hd_new(&im->scratch, hd_ref, word_count(bits));
    char *text = LLVMPrintValueToString(constant);
    const char *digit = strchr(text, ' ') + 1;
    int sign = *digit == '-' ? -1 : 1;

    for (digit += sign < 0; *digit; digit++) {
        int64_t carry = (int64_t)sign * (*digit - '0');
        for (unsigned i = 0; i < word_count(bits); i++, carry >>= 32) {
            carry += (int64_t)words[i].value * 10;
            words[i] = hd_imm((uint32_t)carry);
        }
    }
    LLVMDisposeMessage(text);
    return im_from_words(im, bits, words);
}

static scalar scalar_constant(importer *im, LLVMValueRef constant, scalar shape)
{
    switch (LLVMGetValueKind(constant)) {
    case LLVMGlobalVariableValueKind: return im_variable(im, constant);
    case LLVMGlobalAliasValueKind: return im_value(im, LLVMAliasGetAliasee(constant)).at[0];
    case LLVMConstantPointerNullValueKind: return im_null(im, shape);
    case LLVMConstantIntValueKind:
        if (is_wide(shape))
            return wide_constant(im, constant, shape.bits);
        return im_constant(im, shape.bits, LLVMConstIntGetSExtValue(constant));
    case LLVMConstantFPValueKind: {
        LLVMTypeRef bits = LLVMIntTypeInContext(LLVMGetModuleContext(im->unit->source), shape.bits);
        return as_kind(scalar_constant(im, LLVMConstBitCast(constant, bits), shape), shape.kind);
    }
    case LLVMFunctionValueKind:
        im_fail(im, "the address of function '%s' is taken: indirect calls are not supported",
                im_name(im, constant));
    default: im_fail(im, "this kind of constant is not supported");
    }
}

static value constant_value(importer *im, LLVMValueRef constant)
{
    LLVMTypeRef type = LLVMTypeOf(constant);
    LLVMTypeKind kind = LLVMGetTypeKind(type);
    value shapes = im_undefined(im, type);

    if (LLVMIsUndef(constant))
        return shapes;
    if (LLVMGetValueKind(constant) == LLVMConstantExprValueKind) {
        hd_builder back = im_enter_prologue(im);
        value result = im_compute(im, constant, LLVMGetConstOpcode(constant));
        im->b = back;
        return result;
    }

    value result = im_new_value(im, shapes.count);
    if (kind != LLVMStructTypeKind && kind != LLVMArrayTypeKind && kind != LLVMVectorTypeKind) {
        result.at[0] = scalar_constant(im, constant, shapes.at[0]);
        return result;
    }
    for (uint32_t i = 0, filled = 0; filled < result.count; i++) {
        value element = im_value(im, LLVMGetAggregateElement(constant, i));
        memcpy(result.at + filled, element.at, element.count * sizeof(scalar));
        filled += element.count;
    }
    return result;
}

/* ---- Values ---- */

/* A function is never inlined into itself, so each copy may overwrite the one before. */
void im_define(importer *im, LLVMValueRef v, value x)
{
    im_entry(&im->scratch, &im->values, v)->value = x;
}

value im_value(importer *im, LLVMValueRef v)
{
    value known = im_entry(&im->scratch, &im->values, v)->value;
    if (known.at)
        return known;

    descend(im);
    known = constant_value(im, v);
    im->nesting--;
    im_define(im, v, known);
    return known;
}

scalar im_operand(importer *im, LLVMValueRef user, unsigned index)
{
    return im_value(im, LLVMGetOperand(user, index)).at[0];
}

/* The carrier of a scalar that is not wide. */
hd_ref im_use(importer *im, scalar x)
{
    if (x.ref.kind != HD_NONE && !x.addend)
        return x.ref;

    bool is_long = x.kind == POINTER ? hd_address_size(x.space) == 2 : x.bits > 32;
    hd_ref addend = x.bits == 1 ? hd_bool(x.addend)
                    : is_long   ? hd_imm64(&im->b, x.addend)
                                : hd_imm(x.addend);
    if (x.ref.kind == HD_NONE)
        return addend;
    return hd_op(&im->b, HD_OP_ADD, is_long ? HD_I64 : HD_I32, x.ref, addend);
}

scalar im_select(importer *im, hd_ref condition, scalar x, scalar y)
{
    if (condition.kind == HD_IMM)
        return condition.value ? x : y;
    if (is_wide(x)) {
        hd_ref *words = hd_new(&im->scratch, hd_ref, word_count(x.bits));
        for (unsigned i = 0; i < word_count(x.bits); i++)
            words[i] = hd_choose(&im->b, condition, x.words[i], y.words[i]);
        return im_from_words(im, x.bits, words);
    }

    scalar either = im_meet(x, y);
    if (x.kind == POINTER) {
        if (either.space == HD_NO_SPACE)
            return x;
        x = im_in_space(im, x, either.space);
        y = im_in_space(im, y, either.space);
    }
    hd_ref if_true = im_use(im, x);
    scalar result = with_ref(either, hd_choose(&im->b, condition, if_true, im_use(im, y)));
    result.known = either.known;
    return result;
}
