/* Text to IR: the blocks and instructions of one kernel. */
#include "scanner.h"

enum { MAX_VALUE_NUMBER_BITS = 24, MAX_REGISTER_BITS = 16, MAX_RESULTS = 4096 };

/* An operand as written; what it leaves out is filled in once the opcode is known. */
typedef struct operand {
    hd_ref ref;
    bool has_class;
    const char *number; /* the text of a number, whose type is not yet known */
    hd_block *pred;     /* of a phi's source */
} operand;

typedef hd_vec(operand) operands;

typedef struct label {
    hd_block *block;
    hd_loc first_use;
    bool defined;
} label;

typedef struct written_phi {
    hd_instr *phi;
    hd_block **preds;
} written_phi;

typedef struct parser {
    scanner *in;
    hd_func *f;
    hd_builder b;
    hd_names opcodes, values, label_numbers; /* each to its index + 1 */
    hd_vec(label) labels;                    /* by block, in order of first mention */
    hd_blocks layout;
    hd_vec(written_phi) phis;
    operands dsts, srcs;
} parser;

/* ---- Names ---- */

static label *read_label(parser *p)
{
    hd_loc loc = here(p->in);
    bool unnamed = accept(p->in, "^");
    const char *name = read_name(p->in);
    const char *key = unnamed ? hd_format(&p->f->scratch, "\n%s", name) : name;
    uint32_t *number = hd_name_slot(&p->f->scratch, &p->label_numbers, key, strlen(key));
    if (!*number) {
        hd_block *B = hd_new_block(p->f, unnamed ? NULL : name);
        hd_push(&p->f->scratch, p->labels, (label){B, loc});
        *number = p->labels.count;
    }
    return &p->labels.at[*number - 1];
}

/* Numbered values keep their numbers, so named ones start above the highest of the kernel. */
static void reserve_numbered_values(parser *p)
{
    uint64_t count = 0;
    bool line_is_blank = true;
    for (const char *c = p->in->at; *c && !(*c == '}' && line_is_blank); c++) {
        line_is_blank = *c == '\n' || (line_is_blank && isspace((unsigned char)*c));
        if (*c == '%' && isdigit((unsigned char)c[1])) {
            uint64_t number = strtoull(c + 1, NULL, 10);
            count = number >> MAX_VALUE_NUMBER_BITS ? count : HD_MAX(count, number + 1);
        }
    }
    hd_reserve(&p->f->arena, p->f->defs, count);
    p->f->defs.count = count;
}

static uint32_t read_value(parser *p)
{
    hd_func *f = p->f;
    if (isdigit((unsigned char)*p->in->at)) {
        uint32_t number = read_number(p->in, MAX_VALUE_NUMBER_BITS);
        if (number >= f->defs.count)
            syntax_error(p->in, "a value's number is decimal");
        return number;
    }
    word name = read_word(p->in, "a value's name");
    uint32_t *number = hd_name_slot(&f->scratch, &p->values, name.text, name.length);
    if (!*number) {
        *number = hd_new_value(f, HD_FILE_LANE, 1).value + 1;
        hd_reserve(&f->arena, f->value_names, *number);
        f->value_names.count = *number;
        hd_last(f->value_names) = hd_copy(&f->arena, name.text, name.length);
    }
    return *number - 1;
}

/* ---- Operands ---- */

static hd_file read_file_letter(scanner *in)
{
    const char *letter = peek(in) ? strchr(file_letters, *in->at) : NULL;
    if (!letter)
        syntax_error(in, "expected an operand or a register file, one of %s", file_letters);
    in->at++;
    return letter - file_letters;
}

static unsigned checked_size(scanner *in, int64_t size)
{
    if (size < 1 || size > HD_MAX_SIZE)
        syntax_error(in, "an operand has 1 to %d registers", HD_MAX_SIZE);
    return size;
}

static hd_ref read_register(parser *p)
{
    scanner *in = p->in;
    const struct hd_named_reg *named = p->f->target ? p->f->target->named_regs : NULL;
    for (; named && named->name; named++)
        if (accept_word(in, named->name))
            return named->reg;

    hd_file file = read_file_letter(in);
    if (!accept(in, "["))
        return hd_reg(file, read_number(in, MAX_REGISTER_BITS), 1);
    int64_t first = (int64_t)read_number(in, MAX_REGISTER_BITS);
    expect(in, ":");
    unsigned size = checked_size(in, (int64_t)read_number(in, MAX_REGISTER_BITS) - first + 1);
    expect(in, "]");
    return hd_reg(file, first, size);
}

static bool at_number(scanner *in)
{
    return isdigit((unsigned char)in->at[peek(in) == '-']);
}

static operand read_bare_operand(parser *p)
{
    scanner *in = p->in;
    operand o = {.ref.size = 1};
    if (accept(in, "%")) {
        o.ref.kind = HD_SSA;
        o.ref.value = read_value(p);
    } else if (at_number(in)) {
        o.ref.kind = HD_IMM;
        o.number = in->at;
        char *stop;
        (void)strtod(in->at, &stop);
        in->at = stop;
    } else if (accept(in, "slot[")) {
        o.ref.kind = HD_SLOT;
        o.ref.value = read_number(in, 32);
        expect(in, "]");
    } else if (accept_word(in, "undef")) {
        o.ref.kind = HD_UNDEF;
    } else {
        o.has_class = true;
        o.ref = accept_word(in, "_")       ? hd_none()
                : accept_word(in, "true")  ? hd_bool(true)
                : accept_word(in, "false") ? hd_bool(false)
                                           : read_register(p);
    }
    if (!o.has_class && accept(in, ":")) {
        o.has_class = true;
        o.ref.file = read_file_letter(in);
        if (isdigit((unsigned char)*in->at))
            o.ref.size = checked_size(in, (int64_t)read_number(in, 32));
    }
    return o;
}

static void read_marks(scanner *in, hd_ref *r)
{
    while (accept(in, "(")) {
        if (accept(in, "swizzle="))
            r->swizzle = read_number(in, 12);
        else if (accept_word(in, "neg"))
            r->neg = 1;
        else if (accept_word(in, "tied"))
            r->tied = 1;
        else if (accept_word(in, "early"))
            r->early = 1;
        else if (accept_word(in, "last"))
            r->last = 1;
        else
            syntax_error(in, "expected neg, swizzle=, tied, early or last");
        expect(in, ")");
    }
}

static operand read_operand(parser *p)
{
    scanner *in = p->in;
    bool inv = accept(in, "~");
    bool neg = !at_number(in) && accept(in, "-");
    bool abs = accept(in, "|");
    operand o = read_bare_operand(p);
    if (abs)
        expect(in, "|");
    o.ref.inv = inv;
    o.ref.neg = neg;
    o.ref.abs = abs;
    read_marks(in, &o.ref);
    return o;
}

static void read_operands(parser *p, operands *list, bool labelled)
{
    do {
        if (labelled)
            expect(p->in, "[");
        operand o = read_operand(p);
        if (labelled) {
            expect(p->in, ",");
            o.pred = read_label(p)->block;
            expect(p->in, "]");
        }
        hd_push(&p->f->scratch, *list, o);
    } while (accept(p->in, ","));
}

/* An integer, or with a point the bits of a float that has this many words. */
static uint64_t number_bits(const parser *p, const char *text, hd_type type, unsigned size)
{
    scanner in = *p->in;
    in.at = text;
    char *stop;
    double real = strtod(text, &stop);
    if (!memchr(text, '.', stop - text)) {
        uint64_t bits = read_number(&in, 32 * size);
        if (in.at != stop)
            syntax_error(&in, "a float needs a decimal point");
        return bits;
    }
    uint64_t bits = 0;
    if (size == 2)
        memcpy(&bits, &real, sizeof real);
    else if (type == HD_F16)
        memcpy(&bits, &(_Float16){(_Float16)real}, 2);
    else
        bits = hd_imm_f32(strtof(text, NULL)).value;
    return bits;
}

static hd_ref with_shape(hd_ref r, hd_ref shape)
{
    if (shape.kind != HD_NONE) {
        r.file = shape.file;
        r.size = shape.size;
    }
    return r;
}

/* An SSA source with its definition's file and size, if that has been seen. */
static hd_ref as_defined(const hd_func *f, hd_ref r)
{
    const hd_instr *def = hd_def(f, r);
    if (def)
        hd_foreach_ssa_dst(def, d)
            if (def->dst[d].value == r.value)
                return with_shape(r, def->dst[d]);
    return r;
}

/* What the signature of a generic instruction says of its operand number i. */
static hd_ref implied_shape(const parser *p, const hd_instr *I, const char *signature, unsigned i)
{
    bool known = p->f->stage == HD_GENERIC && I->op < HD_OP_TARGET && i < strlen(signature);
    return known ? hd_operand_shape(I, signature[i]) : hd_none();
}

static hd_ref finish_source(parser *p, hd_instr *I, unsigned s)
{
    operand o = p->srcs.at[s];
    hd_ref shape = o.has_class ? hd_none() : implied_shape(p, I, hd_info(p->f, I)->srcs, s);
    if (!o.number)
        return o.ref.kind == HD_UNDEF ? with_shape(o.ref, shape) : as_defined(p->f, o.ref);

    hd_type type = I->from ? I->from : I->type;
    if (shape.size == 2) {
        hd_builder b = hd_before(I);
        return hd_imm64(&b, number_bits(p, o.number, type, 2));
    }
    o.ref.value = number_bits(p, o.number, type, 1);
    return o.ref;
}

/* At the generic stage, a copy's result is as wide as what it copies. */
static hd_ref copied_shape(const hd_instr *I)
{
    hd_ref shape = hd_undef(HD_FILE_LANE, 1);
    unsigned total = 0;
    hd_foreach_src(I, s) {
        total += I->src[s].size;
        if (I->src[s].file != HD_FILE_LANE || I->src[s].size != 1)
            shape = I->src[s];
    }
    if (I->op == HD_OP_COLLECT)
        return hd_undef(HD_FILE_LANE, HD_MIN(total, HD_MAX_SIZE));
    return I->op == HD_OP_SPLIT ? hd_none() : shape;
}

static hd_ref finish_result(parser *p, hd_instr *I, unsigned d)
{
    operand o = p->dsts.at[d];
    if (hd_def(p->f, o.ref))
        hd_fail(p->in->m, I->loc, "this value is defined twice");
    if (o.has_class || p->f->stage != HD_GENERIC)
        return o.ref;
    return with_shape(o.ref, hd_is(p->f, I, HD_IS_PSEUDO)
                                 ? copied_shape(I)
                                 : implied_shape(p, I, hd_info(p->f, I)->dsts, d));
}

/* ---- Instructions ---- */

static bool set_by_word(uint8_t *attribute, const char *const *words, word w)
{
    int value = find_word(words, w);
    if (value >= 0)
        *attribute = value;
    return value >= 0;
}

/* b8, b16 and so on. */
static bool set_bytes(hd_instr *I, word w)
{
    char *end = NULL;
    unsigned long bits = *w.text == 'b' ? strtoul(w.text + 1, &end, 10) : 0;
    bool valid = end == w.text + w.length && bits && bits % 8 == 0 && bits <= 32 * HD_MAX_SIZE;
    I->bytes = valid ? bits / 8 : I->bytes;
    return valid;
}

static bool apply_suffix(hd_instr *I, word w)
{
    int flag = find_word(flag_words, w);
    I->flags |= flag >= 0 ? 1 << flag : 0;
    return flag >= 0 || set_by_word(&I->variant, variant_words(I->op), w) ||
           set_by_word(I->type ? &I->from : &I->type, type_words, w) ||
           set_by_word(&I->space, space_words, w) || set_bytes(I, w) ||
           set_by_word(&I->order, order_words, w) || set_by_word(&I->scope, scope_words, w);
}

/* The opcode is the longest known start of the word, since a target's names may hold dots. */
static hd_instr *read_opcode(parser *p)
{
    word whole = peek_word(p->in);
    size_t length = whole.length;
    uint32_t number = 0;
    while (length && !(number = *hd_name_slot(&p->f->scratch, &p->opcodes, whole.text, length))) {
        const char *dot = memrchr(whole.text, '.', length);
        length = dot ? (size_t)(dot - whole.text) : 0;
    }
    if (!number)
        syntax_error(p->in, "unknown opcode '%.*s'", WORD_ARGS(whole));

    hd_instr *I = hd_emit(&p->b, number - 1, p->dsts.count, 0);
    while (length < whole.length) {
        word suffix = {whole.text + length + 1, 0};
        while (is_word_char(suffix.text[suffix.length]) && suffix.text[suffix.length] != '.')
            suffix.length++;
        if (!apply_suffix(I, suffix))
            syntax_error(p->in, "%s has no '.%.*s'", hd_info(p->f, I)->name, WORD_ARGS(suffix));
        length += suffix.length + 1;
    }
    p->in->at += whole.length;
    if (hd_is_update(I) && !I->bytes)
        I->bytes = hd_type_bytes(I->type);
    I->align = natural_align(I->bytes);
    return I;
}

static bool read_field(scanner *in, const hd_field *fields, word key, uint64_t *bits)
{
    const hd_field *field = hd_find_field(fields, key.text, key.length);
    if (!field)
        return false;

    scanner start = *in;
    if (field->values) {
        const char *name = read_name(in);
        for (uint64_t value = 0; value <= hd_low_mask(field->width); value++) {
            if (field->values[value] && strcmp(field->values[value], name) == 0) {
                *bits |= value << field->shift;
                return true;
            }
        }
    }
    *in = start;
    *bits |= read_number(in, field->width) << field->shift;
    return true;
}

static void read_setting(parser *p, hd_instr *I)
{
    scanner *in = p->in;
    const hd_target *target = p->f->target;
    word key = read_key(in);
    uint64_t control = 0;
    if (read_field(in, hd_info(p->f, I)->mode_fields, key, &I->mode) ||
        read_field(in, target ? target->control_fields : NULL, key, &control))
        I->control |= control;
    else if (word_is(key, "offset"))
        I->offset = (int32_t)read_number(in, 32);
    else if (word_is(key, "align"))
        I->align = read_number(in, 5);
    else if (word_is(key, "variant") && !variant_words(I->op))
        I->variant = read_number(in, 8);
    else if (word_is(key, "mode"))
        I->mode |= read_number(in, 64);
    else if (word_is(key, "control"))
        I->control |= read_number(in, 32);
    else
        syntax_error(in, "%s has no '%.*s'", hd_info(p->f, I)->name, WORD_ARGS(key));
}

/* The edges go straight into the lists: phis have their sources already. */
static void read_successors(parser *p, hd_graph graph)
{
    do {
        hd_block *S = read_label(p)->block;
        hd_push(&p->f->arena, *hd_succs(p->b.block, graph), S);
        hd_push(&p->f->arena, *hd_preds(S, graph), p->b.block);
    } while (accept(p->in, ","));
}

/* Results come first if there is a lone '=' before any comment or name. */
static bool has_results(scanner *in)
{
    if (peek(in) == '%')
        return true;
    const char *stop = in->at + strcspn(in->at, ";\"\n");
    for (const char *c = in->at + 1; c < stop; c++)
        if (*c == '=' && (isspace((unsigned char)c[-1]) || isspace((unsigned char)c[1])))
            return true;
    return false;
}

static void parse_instr(parser *p)
{
    scanner *in = p->in;
    p->b.loc = here(in);
    p->dsts.count = p->srcs.count = 0;
    if (has_results(in)) {
        read_operands(p, &p->dsts, false);
        expect(in, "=");
    }
    if (p->dsts.count > MAX_RESULTS)
        syntax_error(in, "an instruction has at most %d results", MAX_RESULTS);

    hd_instr *I = read_opcode(p);
    if (!at_line_end(in) && !at_setting(in) && !looking_at(in, "->") && !looking_at(in, "@"))
        read_operands(p, &p->srcs, I->op == HD_OP_PHI);
    while (at_setting(in))
        read_setting(p, I);
    if (accept(in, "->")) {
        if (I->op < HD_OP_TARGET)
            read_successors(p, HD_WAVE_GRAPH);
        else
            I->target = read_label(p)->block;
    }

    hd_resize_srcs(I, p->srcs.count);
    hd_foreach_src(I, s)
        I->src[s] = finish_source(p, I, s);
    hd_foreach_dst(I, d)
        hd_set_dst(p->f, I, d, finish_result(p, I, d));
    if (I->op == HD_OP_PHI) {
        if (I->num_dsts != 1)
            syntax_error(in, "a phi has one result");
        written_phi written = {I, hd_new(&p->f->scratch, hd_block *, I->num_srcs)};
        hd_foreach_src(I, s) {
            written.preds[s] = p->srcs.at[s].pred;
            if (I->src[s].kind == HD_UNDEF && !p->srcs.at[s].has_class && !p->f->stage)
                I->src[s] = with_shape(I->src[s], I->dst[0]);
        }
        hd_push(&p->f->scratch, p->phis, written);
    }
    I->loc = read_loc(in, I->loc);
}

/* ---- Blocks ---- */

static bool at_label(scanner *in)
{
    word w = peek_word(in);
    return *in->at == '^' || *in->at == '"' || (w.length && w.text[w.length] == ':');
}

static void parse_label(parser *p)
{
    label *l = read_label(p);
    if (l->defined)
        syntax_error(p->in, "this block is defined twice");
    l->defined = true;
    p->b.block = l->block;
    hd_push(&p->f->scratch, p->layout, l->block);
    expect(p->in, ":");
    if (p->f->has_wave_graph && accept_word(p->in, "lanes")) {
        expect(p->in, "->");
        read_successors(p, HD_LANE_GRAPH);
    }
}

/* A block's first phi in each graph gives the order of its predecessors; the others follow it. */
static void order_phi_sources(parser *p)
{
    hd_func *f = p->f;
    hd_ref *arriving = hd_new(&f->scratch, hd_ref, f->blocks.count);
    const hd_instr **named_by = hd_new(&f->scratch, const hd_instr *, f->blocks.count);
    uint64_t *ordered = hd_new_bits(&f->scratch, 2 * (size_t)f->blocks.count);
    hd_foreach(p->phis, written) {
        hd_instr *phi = written->phi;
        hd_blocks *preds = hd_phi_preds(phi);
        hd_foreach_src(phi, s) {
            arriving[written->preds[s]->index] = phi->src[s];
            named_by[written->preds[s]->index] = phi;
        }
        bool matches = preds->count == phi->num_srcs;
        hd_foreach_in_list(preds, P) {
            matches &= named_by[P->index] == phi;
            named_by[P->index] = NULL;
        }
        if (!matches)
            hd_fail(f->module, phi->loc, "a phi needs one source for each predecessor");

        size_t list = 2 * (size_t)phi->block->index + (preds != phi->block->preds);
        hd_foreach_src(phi, s) {
            if (!hd_test_bit(ordered, list))
                preds->at[s] = written->preds[s];
            phi->src[s] = arriving[preds->at[s]->index];
        }
        hd_set_bit(ordered, list);
    }
}

static void index_opcodes(parser *p)
{
    unsigned count = HD_OP_TARGET + (p->f->target ? p->f->target->num_ops : 0);
    for (unsigned op = count; op-- > 0;) {
        const char *name = hd_info(p->f, &(hd_instr){.op = op})->name;
        if (name)
            *hd_name_slot(&p->f->scratch, &p->opcodes, name, strlen(name)) = op + 1;
    }
}

void hd_parse_body(scanner *in, hd_func *f)
{
    parser p = {in, f, {f}};
    index_opcodes(&p);
    reserve_numbered_values(&p);
    for (; !p.b.block || !accept(in, "}"); next_line(in)) {
        if (at_label(in))
            parse_label(&p);
        else if (p.b.block && !at_line_end(in))
            parse_instr(&p);
        else
            syntax_error(in, p.b.block ? "expected '}'" : "expected a label, such as 'entry:'");
    }

    hd_foreach(p.labels, l)
        if (!l->defined)
            hd_fail(in->m, l->first_use, "there is no such block");
    hd_set_layout(f, p.layout.at, p.layout.count);
    hd_foreach_instr(f, I)
        hd_foreach_ssa_src(I, s)
            I->src[s] = as_defined(f, I->src[s]);
    order_phi_sources(&p);
    if (f->stage == HD_FINAL && !p.phis.count)
        hd_link_final_blocks(f);
}
