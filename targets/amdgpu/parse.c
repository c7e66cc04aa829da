/* A line as print.c writes it, back to an instruction. Letter case and spacing are free. Labels,
 * expressions and directives are left to LLVM's assembler. */
#include "heddle/line.h"
#include "heddle/sim.h"
#include "syntax.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

enum { MAX_OPERANDS = 6 };

/* A number's bits depend on the type of its place. */
typedef struct operand {
    hd_ref ref;
    double real;
    bool is_real, is_literal;
} operand;

typedef struct parser {
    hd_line line;
    const hd_func *f;
    operand operands[MAX_OPERANDS];
    unsigned num_operands, num_used;
    unsigned op_sel, op_sel_hi, neg_low, neg_high, parts[3];
    hd_instr I;
    hd_ref dst[3], src[MAX_OPERANDS];
} parser;

static unsigned parse_name(parser *p, const char *const *names)
{
    for (unsigned i = 0; names[i]; i++) {
        if (hd_accept_word(&p->line, names[i]))
            return i;
    }
    hd_fail_unexpected(&p->line);
}

/* ---- Operands ---- */

static bool accept_named_register(parser *p, hd_ref *r)
{
    static const char *const scratch[] = {"flat_scratch_lo", "flat_scratch_hi", "flat_scratch"};
    for (const struct hd_named_reg *named = p->f->target->named_regs; named->name; named++) {
        *r = named->reg;
        if (hd_accept_word(&p->line, named->name))
            return true;
    }
    for (unsigned i = 0; i < HD_COUNT(scratch) && hd_amd_is_gfx9(p->f); i++) {
        *r = hd_amd_sgpr(AMD_FLAT_SCRATCH_GFX9 + i % 2, 1 + i / 2);
        if (hd_accept_word(&p->line, scratch[i]))
            return true;
    }
    *r = (hd_ref){.kind = HD_SLOT,
                  .value = hd_accept_word(&p->line, "src_shared_base") ? AMD_LOCAL_WINDOW
                                                                       : AMD_PRIVATE_WINDOW};
    return r->value == AMD_LOCAL_WINDOW || hd_accept_word(&p->line, "src_private_base");
}

static bool accept_register(parser *p, hd_ref *r)
{
    static const struct {
        const char *prefix;
        unsigned file, first, count;
    } files[] = {{"v", HD_FILE_LANE, 0, 256},
                 {"a", HD_FILE_LANE, AMD_FIRST_AGPR, 256},
                 {"s", HD_FILE_UNIFORM, 0, AMD_VCC},
                 {"ttmp", HD_FILE_UNIFORM, AMD_TRAP_TEMPS, 16}};

    for (unsigned i = 0; i < HD_COUNT(files) && hd_peek(&p->line); i++) {
        const size_t length = strlen(files[i].prefix);
        if (strncasecmp(p->line.at, files[i].prefix, length) != 0 ||
            (!isdigit((uint8_t)p->line.at[length]) && p->line.at[length] != '['))
            continue;
        p->line.at += length;
        const bool is_range = hd_accept_word(&p->line, "[");
        const int64_t first = hd_expect_integer(&p->line, 0, files[i].count - 1);
        const int64_t last =
            is_range && hd_accept_word(&p->line, ":")
                ? hd_expect_integer(&p->line, first, HD_MIN(first + 15, files[i].count - 1))
                : first;
        if (is_range)
            hd_expect_word(&p->line, "]");
        *r = hd_reg(files[i].file, files[i].first + first, last - first + 1);
        r->swizzle =
            !hd_accept_word(&p->line, ".l") && hd_accept_word(&p->line, ".h") ? AMD_WORD1 : 0;
        return true;
    }
    return accept_named_register(p, r);
}

static operand parse_value(parser *p)
{
    operand x = {0};
    if (hd_accept_word(&p->line, "off") || accept_register(p, &x.ref))
        return x;

    x.is_literal = hd_accept_word(&p->line, "lit(");
    hd_peek(&p->line);
    x.is_real = p->line.at[strspn(p->line.at, "-0123456789")] == '.';
    x.ref = hd_imm(x.is_real ? 0 : hd_expect_integer(&p->line, INT32_MIN, UINT32_MAX));
    if (x.is_real)
        x.real = strtod(p->line.at, (char **)&p->line.at);
    if (x.is_literal)
        hd_expect_word(&p->line, ")");
    return x;
}

static void parse_operand(parser *p)
{
    if (p->num_operands == MAX_OPERANDS)
        hd_fail_unexpected(&p->line);
    const bool extends = hd_accept_word(&p->line, "sext("),
               calls_neg = hd_accept_word(&p->line, "neg(");
    const bool has_minus = hd_peek(&p->line) == '-' && !isdigit((uint8_t)p->line.at[1]) &&
                           hd_accept_word(&p->line, "-");
    const bool has_bars = hd_accept_word(&p->line, "|");

    operand *x = &p->operands[p->num_operands++];
    *x = parse_value(p);
    x->ref.neg = calls_neg || has_minus;
    x->ref.abs = has_bars;
    x->ref.swizzle |= extends ? AMD_SIGN_EXTEND : 0;
    if (has_bars)
        hd_expect_word(&p->line, "|");
    if (extends || calls_neg)
        hd_expect_word(&p->line, ")");
}

/* The immediates that are written as calls: "vmcnt(0) lgkmcnt(1)". */
static uint32_t parse_calls(parser *p)
{
    static const char *const calls[] = {"vmcnt",    "expcnt",  "lgkmcnt", "instid0",
                                        "instskip", "instid1", "sendmsg", NULL};
    const amd_wait most = hd_amd_unpack_wait(p->f, 0xffff);
    unsigned counts[] = {most.vm, most.exp, most.lgkm};
    uint32_t bits = 0;

    do {
        const char *start = p->line.at;
        const unsigned call = parse_name(p, calls);
        if (p->I.op != (call < 3 ? AMD_S_WAITCNT : call < 6 ? AMD_S_DELAY_ALU : AMD_S_SENDMSG)) {
            p->line.at = start;
            hd_fail_unexpected(&p->line);
        }
        hd_expect_word(&p->line, "(");
        if (call < 3)
            counts[call] = hd_expect_integer(&p->line, 0, counts[call]);
        else if (call < 6)
            bits |= parse_name(p, call == 4 ? hd_amd_skip_names : hd_amd_delay_names)
                    << (call == 3   ? 0
                        : call == 4 ? 4
                                    : 7);
        else
            bits =
                AMD_DEALLOC_VGPRS + parse_name(p, (const char *const[]){"MSG_DEALLOC_VGPRS", NULL});
        hd_expect_word(&p->line, ")");
    } while (hd_accept_word(&p->line, "|") || hd_accept_word(&p->line, "&") || hd_peek(&p->line));
    return p->I.op == AMD_S_WAITCNT
               ? hd_amd_pack_wait(p->f, (amd_wait){counts[0], counts[1], counts[2]})
               : bits;
}

/* ---- What follows the operands ---- */

static unsigned parse_list(parser *p, unsigned width)
{
    unsigned bits = 0, count = 0;
    hd_expect_word(&p->line, "[");
    do
        bits |= hd_expect_integer(&p->line, 0, (1 << width) - 1) << width * count++;
    while (count < 4 && hd_accept_word(&p->line, ","));
    hd_expect_word(&p->line, "]");
    return bits;
}

static bool accept_mode(parser *p)
{
    static const struct {
        const char *name; /* with a colon, a number follows */
        uint64_t mask;
        unsigned value;
    } modes[] = {
        {"clamp", AMD_CLAMP, 1},
        {"mul:2", AMD_OMOD, 1},
        {"mul:4", AMD_OMOD, 2},
        {"div:2", AMD_OMOD, 3},
        {"glc", AMD_GLC, 1},
        {"sc0", AMD_GLC, 1},
        {"slc", AMD_SLC, 1},
        {"nt", AMD_SLC, 1},
        {"dlc", AMD_DLC, 1},
        {"sc1", AMD_DLC, 1},
        {"offset0:", AMD_OFFSET0},
        {"offset1:", AMD_OFFSET1},
        {"row_mask:", AMD_ROW_MASK},
        {"bank_mask:", AMD_BANK_MASK},
        {"fi:", AMD_READS_INACTIVE},
        {"bound_ctrl:0", AMD_ZERO_IF_NONE, 1},
        {"bound_ctrl:1", AMD_ZERO_IF_NONE, 1},
    };
    for (unsigned i = 0; i < HD_COUNT(modes); i++) {
        const uint64_t mask = modes[i].mask;
        if (hd_accept_word(&p->line, modes[i].name)) {
            hd_amd_set_mode(&p->I, mask,
                            modes[i].value
                                ? modes[i].value
                                : hd_expect_integer(&p->line, 0, mask >> __builtin_ctzll(mask)));
            return true;
        }
    }
    return hd_accept_word(&p->line, "offen");
}

static void parse_dpp_control(parser *p)
{
    const amd_dpp_kind *kind = hd_amd_dpp_kinds;
    while (kind->name && !hd_accept_word(&p->line, kind->name))
        kind++;
    if (!kind->name)
        hd_fail_unexpected(&p->line);

    unsigned control = kind->first;
    if (kind->counts || control < AMD_ROW_SHL) {
        hd_expect_word(&p->line, ":");
        control = kind->counts ? (control & ~15U) | hd_expect_integer(&p->line, control & 15, 15)
                               : parse_list(p, 2);
    }
    hd_amd_set_mode(&p->I, AMD_DPP_CONTROL, control);
}

static void parse_modifier(parser *p)
{
    static const char *const lists[] = {"op_sel:", "op_sel_hi:", "neg_lo:", "neg_hi:"};
    static const char *const parts[] = {"src0_sel:", "src1_sel:", "dst_sel:"};
    unsigned *const fields[] = {&p->op_sel, &p->op_sel_hi, &p->neg_low, &p->neg_high};
    for (unsigned i = 0; i < HD_COUNT(lists); i++) {
        if (hd_accept_word(&p->line, lists[i])) {
            *fields[i] = parse_list(p, 1);
            return;
        }
        if (i < HD_COUNT(parts) && hd_accept_word(&p->line, parts[i])) {
            p->parts[i] = parse_name(p, hd_amd_part_names);
            return;
        }
    }
    if (hd_accept_word(&p->line, "dst_unused:")) {
        hd_amd_set_mode(&p->I, AMD_UNUSED, parse_name(p, hd_amd_unused_names));
    } else if (hd_accept_word(&p->line, "offset:")) {
        p->I.offset = hd_expect_integer(&p->line, INT32_MIN, INT32_MAX);
        /* gfx9 has a form without an offset too. */
        if (hd_amd_op(p->I.op)->format == AMD_SMEM && !p->I.offset && hd_amd_is_gfx9(p->f))
            hd_amd_set_mode(&p->I, AMD_FORM, AMD_LONG);
    } else if (!accept_mode(p)) {
        parse_dpp_control(p);
    }
}

/* ---- From the list of operands to their places ---- */

static unsigned code_of_number(const operand *x, char type, uint32_t *literal)
{
    *literal = x->ref.value;
    if (!x->is_real) {
        const int32_t n = (int32_t)x->ref.value;
        return n < -16 || n > 64 ? AMD_CODE_LITERAL : AMD_CODE_ZERO + (n >= 0 ? n : 64 - n);
    }
    for (unsigned i = 0; hd_amd_float_names[i]; i++) {
        if (strtof(hd_amd_float_names[i], NULL) == (float)x->real)
            return AMD_CODE_FLOATS + i;
    }
    uint64_t bits;
    memcpy(&bits, &x->real, sizeof bits);
    *literal = hd_amd_is_wide(type)         ? bits >> 32
               : type == 'h' || type == 'p' ? hd_to_half(x->real)
                                            : hd_imm_f32((float)x->real).value;
    return AMD_CODE_LITERAL;
}

static const operand *next_operand(parser *p)
{
    if (p->num_used == p->num_operands)
        hd_fail_line(&p->line, "an operand is missing");
    return &p->operands[p->num_used++];
}

static hd_ref take(parser *p, char type, unsigned size)
{
    const operand *x = next_operand(p);
    hd_ref r = x->ref;
    if (r.kind == HD_SLOT || hd_amd_is_sgpr(r, AMD_NULL))
        r.size = size;
    if (r.kind != HD_IMM)
        return r;

    uint32_t literal, unused;
    const unsigned code = code_of_number(x, type, &literal);
    r = hd_amd_operand_of(p->f, x->is_literal ? AMD_CODE_LITERAL : code, type, size, literal);
    hd_ref shortened = r;
    shortened.swizzle &= ~AMD_LITERAL;
    if (!x->is_literal && hd_amd_operand_code(p->f, shortened, type, &unused) != AMD_NO_CODE)
        r = shortened;
    r.neg = x->ref.neg;
    r.abs = x->ref.abs;
    r.swizzle |= x->ref.swizzle;
    return r;
}

static unsigned swizzle_of(const parser *p, const amd_op *row, unsigned s)
{
    const bool high = p->op_sel >> s & 1 && !hd_amd_permutes_rows(p->I.op),
               high_select = p->op_sel_hi >> s & 1;
    const unsigned part = high ? AMD_WORD1 : s < 2 ? p->parts[s] : 0;
    if (row->format == AMD_MIX)
        return high_select ? part ? part : AMD_WORD0 : 0;
    return part | (row->format == AMD_VOP3P && !high_select ? AMD_HIGH_READS_LOW : 0) |
           (p->neg_high >> s & 1 ? AMD_NEG_HIGH : 0);
}

static void place_source(parser *p, const amd_op *row, unsigned s, bool is_dual)
{
    const char letter = row->srcs[s];
    hd_ref *r = &p->src[s];
    if (letter == 't') {
        *r = p->dst[0];
    } else if (hd_amd_is_implicit(letter) || (letter == 'm' && is_dual)) {
        *r = hd_amd_fixed_operand(p->f, row, letter == 'm' ? 'C' : letter);
    } else if (hd_amd_swaps(p->I.op)) {
        *r = p->dst[1 - s];
    } else if (letter == 'k' || letter == 'j') {
        *r = next_operand(p)->ref;
        r->value = letter == 'k' && r->value <= 0xffff ? (uint32_t)(int16_t)r->value : r->value;
    } else {
        const unsigned swizzle = swizzle_of(p, row, s);
        r->swizzle = swizzle;
        p->operands[HD_MIN(p->num_used, MAX_OPERANDS - 1)].is_literal |= letter == 'l';
        *r = take(p, hd_amd_constant_type(&p->I, s),
                  hd_amd_operand_size(p->f, row, hd_amd_source_type(row, s)));
        r->swizzle |= swizzle;
        r->neg |= p->neg_low >> s & 1;
    }
}

static void place_alu_operands(parser *p, const amd_op *row, bool is_dual)
{
    const hd_func *f = p->f;
    hd_instr *I = &p->I;
    for (unsigned d = 0; d < row->num_dsts; d++) {
        const char letter = row->dsts[d];
        if (hd_amd_is_implicit(letter))
            p->dst[d] = hd_amd_fixed_operand(p->f, row, letter);
        else if (p->dst[d].kind == HD_NONE)
            p->dst[d] = take(p, letter, hd_amd_operand_size(f, row, letter));
    }
    if (hd_amd_permutes_rows(I->op))
        hd_amd_set_mode(I, AMD_READS_INACTIVE | AMD_ZERO_IF_NONE, p->op_sel);
    else if (row->num_dsts && row->format == AMD_VOP)
        p->dst[0].swizzle |= p->op_sel >> row->num_srcs & 1 ? AMD_WORD1 : p->parts[2];
    hd_foreach_src(I, s)
        place_source(p, row, s, is_dual);
    if (hd_is(f, I, HD_IS_BRANCH)) {
        const hd_ref distance = next_operand(p)->ref;
        if (distance.kind != HD_IMM || distance.value + 0x8000 > 0x17fff)
            hd_fail_line(&p->line, "a branch takes a 16-bit count of words");
        I->offset = ((int16_t)distance.value + 1) * 4;
    }
}

static void place_memory_operands(parser *p, const amd_op *row)
{
    hd_instr *I = &p->I;
    const unsigned kind = row->access.op;
    if (row->format >= AMD_GLOBAL && row->format <= AMD_BUFFER) {
        I->num_dsts = kind == HD_OP_LOAD || (kind != HD_OP_STORE && I->mode & AMD_GLC);
        I->num_srcs = 2 + (kind != HD_OP_LOAD) + (row->format == AMD_BUFFER);
        I->mode &= kind == HD_OP_LOAD || kind == HD_OP_STORE ? UINT64_MAX : ~AMD_GLC;
    }
    if (I->num_dsts)
        p->dst[0] = take(p, 'w', 1);
    for (const char *digit = hd_amd_source_order(p->f, row); *digit; digit++) {
        if (*digit - '0' < (int)I->num_srcs)
            p->src[*digit - '0'] = take(p, 'w', 1);
    }
    if (row->format == AMD_SMEM &&
        (p->src[1].kind == HD_IMM || hd_amd_is_sgpr(p->src[1], AMD_NULL))) {
        I->offset += p->src[1].kind == HD_IMM ? (int32_t)p->src[1].value : 0;
        p->src[1] = hd_none();
    }
}

/* ---- Whole instructions ---- */

/* Leaves in I the opcode, the condition and the write to EXEC that have this mnemonic. */
static bool find_mnemonic(parser *p, const char *mnemonic)
{
    const hd_func *f = p->f;
    hd_instr *I = &p->I;
    for (unsigned op = HD_OP_TARGET; op < AMD_AFTER_OPCODES; op++) {
        const amd_op *row = hd_amd_op(op);
        I->op = op;
        const unsigned variants = !hd_amd_has(f, I->op) ? 0
                                  : row->dsts[0] == 'm' ? 32
                                  : row->conditional    ? 16
                                                        : 1;
        for (unsigned i = 0; i < variants; i += row->conditional ? 1 : 16) {
            char buffer[AMD_MAX_MNEMONIC];
            const bool is_cmpx = i >= 16;
            I->mode = i & AMD_COND;
            I->num_dsts = row->num_dsts + (is_cmpx && hd_amd_is_gfx9(f));
            I->num_srcs = row->num_srcs;
            p->dst[0] = p->dst[1] = hd_none();
            if (is_cmpx)
                p->dst[I->num_dsts - 1] = hd_amd_exec(f);
            if (strcasecmp(hd_amd_mnemonic(f, I, buffer), mnemonic) == 0)
                return row->format != AMD_SEQUENCE && row->format != AMD_VOPD;
        }
    }
    return false;
}

static bool cut_suffix(char *word, const char *suffix)
{
    const size_t length = strlen(word), cut = strlen(suffix);
    const bool has_it = length > cut && strcasecmp(word + length - cut, suffix) == 0;
    if (has_it)
        word[length - cut] = '\0';
    return has_it;
}

static void parse_mnemonic(parser *p, bool is_dual)
{
    const char *start = (hd_peek(&p->line), p->line.at);
    const int length = (int)HD_MIN(hd_word_length(start), AMD_MAX_MNEMONIC - 1),
              skipped = is_dual ? (int)strlen("v_dual") : 0;
    char word[AMD_MAX_MNEMONIC + 1];
    snprintf(word, sizeof word, "%s%.*s", is_dual ? "v" : "", HD_MAX(length - skipped, 0),
             start + HD_MIN(skipped, length));

    const bool has_dpp = cut_suffix(word, "_dpp");
    amd_form form = cut_suffix(word, "_e64")    ? AMD_LONG
                    : cut_suffix(word, "_sdwa") ? AMD_SDWA
                                                : AMD_ANY_FORM;
    if (!form && (cut_suffix(word, "_e32") || has_dpp || is_dual))
        form = AMD_SHORT;
    if (!find_mnemonic(p, word))
        hd_fail_line(&p->line, "%s has no instruction '%.*s' that heddle knows", p->f->target->name,
                     length ? length : 1, start);

    const amd_format format = hd_amd_op(p->I.op)->format;
    hd_amd_set_mode(&p->I, AMD_FORM,
                    format <= AMD_SOPC  ? AMD_SHORT
                    : format == AMD_VOP ? form
                                        : AMD_ANY_FORM);
    p->I.mode |= has_dpp ? AMD_DPP | AMD_ROW_MASK | AMD_BANK_MASK : 0;
    p->op_sel_hi = format == AMD_MIX ? 0 : 7;
    p->line.at += length;
}

static void parse_instr(parser *p, bool is_dual)
{
    p->I = (hd_instr){.dst = p->dst, .src = p->src};
    parse_mnemonic(p, is_dual);
    const amd_op *row = hd_amd_op(p->I.op);

    if (row->format == AMD_SOPP && row->srcs[0] == 'j' && isalpha((uint8_t)hd_peek(&p->line))) {
        p->operands[p->num_operands++].ref = hd_imm(parse_calls(p));
    } else if ((row->num_dsts || row->num_srcs || hd_is(p->f, &p->I, HD_IS_BRANCH)) &&
               hd_peek(&p->line)) {
        do
            parse_operand(p);
        while (hd_accept_word(&p->line, ","));
    }
    while (hd_peek(&p->line) && hd_peek(&p->line) != ':')
        parse_modifier(p);

    if (row->format >= AMD_SMEM)
        place_memory_operands(p, row);
    else
        place_alu_operands(p, row, is_dual);
    if (p->num_used < p->num_operands)
        hd_fail_line(&p->line, "there are too many operands");
}

static void parse_second_half(parser *x)
{
    hd_expect_word(&x->line, "::");
    parser y = {x->line, x->f};
    parse_instr(&y, true);
    x->line = y.line;

    const int ops[2] = {hd_amd_dual_index(&x->I), hd_amd_dual_index(&y.I)};
    if (ops[0] < 0 || ops[1] < 0 || x->I.mode != y.I.mode)
        hd_fail_line(&x->line, "these two cannot be issued together");
    x->dst[x->I.num_dsts++] = y.dst[0];
    hd_foreach_src(&y.I, s)
        x->src[x->I.num_srcs++] = y.src[s];
    x->I.op = AMD_V_DUAL;
    x->I.mode = 0;
    hd_amd_set_mode(&x->I, AMD_DUAL_X, ops[0]);
    hd_amd_set_mode(&x->I, AMD_DUAL_Y, ops[1]);
}

void hd_amd_parse(hd_builder *b, const char *line)
{
    parser p = {{line, b, ";", .has_octal = true}, b->f};
    if (!hd_peek(&p.line))
        return;
    const bool is_dual = strncasecmp(p.line.at, "v_dual_", strlen("v_dual_")) == 0;
    parse_instr(&p, is_dual);
    if (is_dual)
        parse_second_half(&p);
    if (hd_peek(&p.line))
        hd_fail_unexpected(&p.line);

    /* As in LLVM's assembler, a mnemonic without a suffix is short if it fits as it stands. */
    const hd_instr *I = &p.I;
    if (!hd_amd_is_legal(b->f, I))
        hd_fail_line(&p.line, "%s cannot encode these operands and modifiers", b->f->target->name);
    if (hd_amd_op(I->op)->format == AMD_VOP && !(I->mode & AMD_FORM)) {
        hd_amd_set_mode(&p.I, AMD_FORM,
                        hd_amd_fits_form(b->f, I, AMD_SHORT) ? AMD_SHORT : AMD_LONG);
        if (!hd_amd_is_legal(b->f, I))
            p.I.mode &= ~AMD_FORM;
    }
    hd_instr *added = hd_build(b, I->op, p.dst, I->num_dsts, p.src, I->num_srcs);
    added->mode = I->mode;
    added->offset = I->offset;
}
