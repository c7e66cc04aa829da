/* The forms of a kernel's arguments on the command line; `heddle run --help` lists them. */
#include "run.h"

#include <ctype.h>
#include <math.h>
#include <stdlib.h>

enum { MAX_BUFFER_BYTES = 1 << 30 };

/* A word such as ramp:TYPE:COUNT:FIRST:STEP, cut at its colons. Fields that it lacks are null. */
typedef struct fields {
    const char *form, *type, *count, *x, *y;
} fields;

static bool parse_size(const char *text, uint64_t max, size_t *size)
{
    uint64_t n;
    bool valid = !strchr(text, '-') && parse_element((element){'u', 8}, text, &n) && n <= max;
    *size = valid ? n : 0;
    return valid;
}

static const char *parse_value(hd_arena *arena, element type, const char *text, uint64_t *bits)
{
    if (parse_element(type, text, bits))
        return NULL;
    return hd_format(arena, "'%s' is no %c%u", text, type.kind, 8 * type.size);
}

/* ---- Numbers that are written out ---- */

static const char *parse_hex(hd_arena *arena, const char *digits, hd_arg *arg)
{
    size_t length = strlen(digits);
    if (length % 2 || strspn(digits, "0123456789abcdefABCDEF") != length)
        return "bytes are pairs of hexadecimal digits";
    *arg = (hd_arg){HD_ARG_BYTES, hd_alloc(arena, length / 2), length / 2};
    for (size_t i = 0; i < arg->size; i++)
        arg->data[i] = strtoul((char[]){digits[2 * i], digits[2 * i + 1], 0}, NULL, 16);
    return NULL;
}

static const char *parse_list(hd_arena *arena, const char *list, hd_arg_kind kind, argument *a)
{
    hd_bytes bytes = {0};
    for (char *rest = hd_format(arena, "%s", list); rest;) {
        uint64_t bits;
        const char *error = parse_value(arena, a->type, strsep(&rest, ","), &bits);
        if (error)
            return error;
        hd_append(arena, &bytes, &bits, a->type.size);
    }
    a->arg = (hd_arg){kind, bytes.at, bytes.count};
    return NULL;
}

/* ---- Numbers that follow from two: x and y ---- */

typedef struct series {
    element type;
    uint64_t x, y, seed;
} series;

typedef uint64_t generator(const series *s, uint64_t i);

static uint64_t constant_element(const series *s, uint64_t i)
{
    return s->x;
}

static uint64_t ramp_element(const series *s, uint64_t i)
{
    if (s->type.kind != 'f')
        return s->x + i * s->y;
    double first = float_of_bits(s->type, s->x), step = float_of_bits(s->type, s->y);
    return step == 0 ? s->x : bits_of_float(s->type, first + (double)i * step);
}

/* SplitMix64. */
static uint64_t random_bits(uint64_t seed, uint64_t index)
{
    uint64_t x = (seed << 32 ^ (index + 1)) * 0x9e3779b97f4a7c15U;
    x = (x ^ x >> 30) * 0xbf58476d1ce4e5b9U;
    x = (x ^ x >> 27) * 0x94d049bb133111ebU;
    return x ^ x >> 31;
}

/* From x up to y; integers take any value if the two are equal. */
static uint64_t random_element(const series *s, uint64_t i)
{
    uint64_t random = random_bits(s->seed, i);
    if (s->type.kind != 'f')
        return s->x == s->y ? random : s->x + random % (s->y - s->x);
    double from = float_of_bits(s->type, s->x), to = float_of_bits(s->type, s->y);
    double fraction = ldexp((double)(random >> 11), -53);
    return bits_of_float(s->type, from + (to - from) * fraction);
}

static bool rises(const series *s, const fields *f)
{
    if (s->type.kind == 'f')
        return float_of_bits(s->type, s->x) <= float_of_bits(s->type, s->y);
    bool x_is_negative = strchr(f->x, '-') && s->x, y_is_negative = strchr(f->y, '-') && s->y;
    return x_is_negative == y_is_negative ? s->x < s->y : x_is_negative;
}

typedef struct generated_form {
    const char *name, *usage;
    generator *generate;
    unsigned allowed; /* a bit for each number of fields that may follow the count */
} generated_form;

static const generated_form generated_forms[] = {
    {"zeros", "zeros:TYPE:COUNT", constant_element, 1 << 0},
    {"out", "out:TYPE:COUNT", constant_element, 1 << 0},
    {"fill", "fill:TYPE:COUNT:VALUE", constant_element, 1 << 1},
    {"ramp", "ramp:TYPE:COUNT[:FIRST[:STEP]]", ramp_element, 1 << 0 | 1 << 1 | 1 << 2},
    {"random", "random:TYPE:COUNT[:FROM:TO]", random_element, 1 << 0 | 1 << 2},
};

static const char *parse_series(hd_arena *arena, const generated_form *form, const fields *f,
                                series *s)
{
    bool is_random = form->generate == random_element;
    const char *usual_y = is_random && s->type.kind != 'f' ? "0" : "1";
    const char *error = parse_value(arena, s->type, f->x ? f->x : "0", &s->x);
    error = error ? error : parse_value(arena, s->type, f->y ? f->y : usual_y, &s->y);
    return !error && is_random && f->y && !rises(s, f) ? "FROM must be less than TO" : error;
}

static const char *parse_generated(hd_arena *arena, const generated_form *form, const fields *f,
                                   uint64_t seed, argument *a)
{
    size_t count, size = a->type.size;
    if (!f->count || !parse_size(f->count, MAX_BUFFER_BYTES / size, &count))
        return "after the type comes the number of elements, which take at most 1 GiB";
    unsigned given = (f->x != NULL) + (f->y != NULL);
    if (!(form->allowed >> given & 1))
        return hd_format(arena, "the form is %s", form->usage);
    series s = {a->type, .seed = seed};
    const char *error = parse_series(arena, form, f, &s);
    if (error)
        return error;

    a->arg = (hd_arg){HD_ARG_BUFFER, hd_alloc(arena, count * size), count * size};
    a->printed = strcmp(form->name, "out") == 0;
    for (size_t i = 0; i < count; i++) {
        uint64_t bits = form->generate(&s, i);
        memcpy(a->arg.data + i * size, &bits, size);
    }
    return NULL;
}

/* ---- Telling the forms apart ---- */

static const generated_form *find_generated_form(const char *name)
{
    for (size_t i = 0; i < HD_COUNT(generated_forms); i++)
        if (strcasecmp(name, generated_forms[i].name) == 0)
            return &generated_forms[i];
    return NULL;
}

/* FORM:TYPE:... */
static const char *parse_typed_buffer(hd_arena *arena, const char *word, uint32_t seed, argument *a)
{
    char *rest = hd_format(arena, "%s", word);
    fields f;
    f.form = strsep(&rest, ":");
    f.type = strsep(&rest, ":");
    const generated_form *form = find_generated_form(f.form);
    if (!f.type || (!form && strcasecmp(f.form, "list") != 0))
        return "it has none of the forms that --help lists";
    if (!parse_element_type(f.type, &a->type))
        return hd_format(arena, "'%s' is no type; use one such as i8, u32 or f64", f.type);
    if (!form)
        return rest ? parse_list(arena, rest, HD_ARG_BUFFER, a) : "the form is list:TYPE:X,Y,...";

    f.count = strsep(&rest, ":");
    f.x = strsep(&rest, ":");
    f.y = rest;
    return parse_generated(arena, form, &f, seed, a);
}

const char *parse_argument(hd_arena *arena, const char *word, uint32_t seed, argument *a)
{
    *a = (argument){{HD_ARG_NULL}};
    char *rest = hd_format(arena, "%s", word);
    const char *form = strsep(&rest, ":");
    if (!rest && (isdigit((unsigned char)*word) || *word == '.'))
        return hd_format(arena, "a number needs its type, as in i32:%s or f32:%s", word, word);
    if (!rest)
        return strcasecmp(form, "null") == 0 ? NULL : "it has none of the forms that --help lists";

    if (strcasecmp(form, "bytes") == 0)
        return parse_hex(arena, rest, &a->arg);
    if (strcasecmp(form, "buf") == 0) {
        *a = (argument){{HD_ARG_BUFFER}, rest};
        return *rest ? NULL : "the form is buf:PATH";
    }
    if (strcasecmp(form, "local") == 0) {
        a->arg.kind = HD_ARG_LOCAL;
        return parse_size(rest, UINT32_MAX, &a->arg.size) ? NULL : "the form is local:BYTES";
    }
    if (parse_element_type(form, &a->type))
        return parse_list(arena, rest, HD_ARG_BYTES, a);
    return parse_typed_buffer(arena, word, seed, a);
}

const char *parse_print(run_call *c, const char *word)
{
    char *type = hd_format(&c->call.arena, "%s", word);
    size_t n;
    if (!parse_size(strsep(&type, ":"), UINT32_MAX, &n) || n >= c->arguments.count ||
        c->arguments.at[n].arg.kind != HD_ARG_BUFFER)
        return "it is not the number of a buffer argument, counting from 0";
    argument *a = &c->arguments.at[n];
    a->printed = true;
    return !type || parse_element_type(type, &a->shown_as) ? NULL : "there is no such type";
}
