/* The table of imported values, and the budget for making them. */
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

void im_descend(importer *im)
{
    if (++im->nesting > MAX_NESTING)
        im_fail(im, "a type or a constant is nested more than %d deep", MAX_NESTING);
}

/* ---- Values ---- */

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

    im_descend(im);
    known = im_constant_value(im, v);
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
