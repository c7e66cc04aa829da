/* A line as print.c writes it, back to an instruction: finds the mnemonic's row, and gives each
 * operand its place there. Labels, expressions and directives are left to LLVM's assembler. */
#include "parse.h"
#include "heddle/sim.h"

#include <math.h>
#include <stdlib.h>
#include <strings.h>

/* ---- From the list of operands to their places ---- */

static unsigned code_of_real(amd_parser *p, double real, char type, uint32_t *literal)
{
    enum { HALF_OVERFLOW = 65520 };
    const bool is_half = type == 'h' || type == 'p';
    for (unsigned i = 0; hd_amd_float_names[i]; i++) {
        if (strtof(hd_amd_float_names[i], NULL) == (float)real)
            return AMD_CODE_FLOATS + i;
    }
    if (is_half ? fabs(real) >= HALF_OVERFLOW : type != 'F' && isinf((float)real))
        hd_fail_line(&p->line, "operand %u is out of range", p->num_used);
    if ((hd_amd_is_wide(type) || hd_amd_is_half(type)) && !hd_amd_is_float(type) && real != 0)
        hd_fail_line(&p->line, "operand %u must be an integer", p->num_used);

    uint64_t bits;
    memcpy(&bits, &real, sizeof bits);
    *literal = hd_amd_is_wide(type) ? bits >> 32
               : is_half            ? hd_to_half(real)
                                    : hd_imm_f32((float)real).value;
    return AMD_CODE_LITERAL;
}

static hd_ref constant_of(amd_parser *p, const amd_operand *x, char type, unsigned size)
{
    const int32_t n = (int32_t)x->ref.value;
    if (hd_amd_is_half(type) && (n < INT16_MIN || n > UINT16_MAX))
        hd_fail_line(&p->line, "operand %u is out of range", p->num_used);

    uint32_t literal = n, unused;
    const unsigned code =
        x->is_real ? code_of_real(p, x->real, type, &literal) : hd_amd_integer_code(n);
    const bool would_turn_negative = hd_amd_is_wide(type) && n < 0 && !x->is_negative;
    if (x->is_literal || would_turn_negative)
        return hd_amd_operand_of(p->f, AMD_CODE_LITERAL, type, size, literal);

    /* The bits of an inline constant become that constant. */
    const hd_ref r = hd_amd_operand_of(p->f, code, type, size, literal);
    hd_ref shortened = r;
    shortened.swizzle &= ~AMD_LITERAL;
    return hd_amd_operand_code(p->f, shortened, type, &unused) != AMD_NO_CODE ? shortened : r;
}

static const amd_operand *next_operand(amd_parser *p)
{
    if (p->num_used == p->num_operands)
        hd_fail_line(&p->line, "an operand is missing");
    return &p->operands[p->num_used++];
}

/* For a field of the instruction's own, which has no inline constants. */
static hd_ref take_integer(amd_parser *p)
{
    const amd_operand *x = next_operand(p);
    if (x->ref.kind != HD_IMM || x->is_real || hd_has_mods(x->ref))
        hd_fail_line(&p->line, "operand %u must be an integer", p->num_used);
    return x->ref;
}

static hd_ref take(amd_parser *p, char type, unsigned size)
{
    const amd_operand *x = next_operand(p);
    hd_ref r = x->ref;
    if (r.kind == HD_SLOT || hd_amd_is_sgpr(r, AMD_NULL))
        r.size = size;
    if (r.kind != HD_IMM)
        return r;

    r = constant_of(p, x, type, size);
    r.neg = x->ref.neg;
    r.abs = x->ref.abs;
    r.swizzle |= x->ref.swizzle;
    return r;
}

static unsigned swizzle_of(const amd_parser *p, const amd_op *row, unsigned s)
{
    const bool high = p->op_sel >> s & 1 && !hd_amd_permutes_rows(p->I.op);
    const bool high_select = p->op_sel_hi >> s & 1;
    const unsigned part = high ? AMD_WORD1 : s < 2 ? p->src_sel[s] : 0;
    if (row->format == AMD_MIX)
        return !high_select ? 0 : high ? AMD_WORD1 : AMD_WORD0;
    return part | (row->format == AMD_VOP3P && !high_select ? AMD_HIGH_READS_LOW : 0) |
           (p->neg_hi >> s & 1 ? AMD_NEG_HIGH : 0);
}

static void place_source(amd_parser *p, const amd_op *row, unsigned s, bool is_dual)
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
        *r = take_integer(p);
        if (letter == 'k' && r->value <= UINT16_MAX)
            r->value = (int16_t)r->value;
    } else {
        const unsigned swizzle = swizzle_of(p, row, s);
        r->swizzle = swizzle; /* on which the type of a constant may depend */
        p->operands[HD_MIN(p->num_used, AMD_MAX_OPERANDS - 1)].is_literal |= letter == 'l';
        *r = take(p, hd_amd_constant_type(&p->I, s),
                  hd_amd_operand_size(p->f, row, hd_amd_source_type(row, s)));
        r->swizzle |= swizzle;
        r->neg |= p->neg_lo >> s & 1;
    }
}

static void place_alu_operands(amd_parser *p, const amd_op *row, bool is_dual)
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
        p->dst[0].swizzle |= p->op_sel >> row->num_srcs & 1 ? AMD_WORD1 : p->dst_sel;
    hd_foreach_src(I, s)
        place_source(p, row, s, is_dual);
    if (hd_is(f, I, HD_IS_BRANCH)) {
        const int32_t words = (int32_t)take_integer(p).value;
        if (words < INT16_MIN || words > UINT16_MAX)
            hd_fail_line(&p->line, "a branch takes a 16-bit count of words");
        I->offset = hd_amd_branch_offset((int16_t)words);
    }
}

static void place_memory_operands(amd_parser *p, const amd_op *row)
{
    hd_instr *I = &p->I;
    const unsigned kind = row->access.op;
    if (row->format >= AMD_GLOBAL && row->format <= AMD_BUFFER) {
        I->num_dsts = kind == HD_OP_LOAD || (kind != HD_OP_STORE && I->mode & AMD_GLC);
        I->num_srcs = 2 + (kind != HD_OP_LOAD) + (row->format == AMD_BUFFER);
        if (hd_amd_is_atomic(row))
            I->mode &= ~AMD_GLC;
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
    if (row->format == AMD_BUFFER && p->has_offen != (p->src[0].kind != HD_NONE))
        hd_fail_line(&p->line, "'offen' goes with an address in a VGPR, and only with one");
}

/* ---- Whole instructions ---- */

static bool has_mnemonic(amd_parser *p, unsigned op, unsigned cond, bool is_cmpx,
                         const char *mnemonic)
{
    const amd_op *row = hd_amd_op(op);
    hd_instr *I = &p->I;
    I->op = op;
    I->mode = cond;
    I->num_dsts = row->num_dsts + (is_cmpx && hd_amd_is_gfx9(p->f));
    I->num_srcs = row->num_srcs;
    p->dst[0] = p->dst[1] = hd_none();
    if (is_cmpx)
        p->dst[I->num_dsts - 1] = hd_amd_exec(p->f);
    char buffer[AMD_MAX_MNEMONIC];
    return strcasecmp(hd_amd_mnemonic(p->f, I, buffer), mnemonic) == 0;
}

/* Leaves in I the opcode, the condition and the write to EXEC that have this mnemonic. */
static bool find_mnemonic(amd_parser *p, const char *mnemonic)
{
    const char *type = strrchr(mnemonic, '_');
    for (unsigned op = HD_OP_TARGET; op < AMD_AFTER_OPCODES; op++) {
        const amd_op *row = hd_amd_op(op);
        const bool makes_mask = row->dsts[0] == 'm';
        if (!hd_amd_has(p->f, op) || row->format == AMD_SEQUENCE || row->format == AMD_VOPD)
            continue;
        /* Spares most lines the spelling of every comparison. */
        if (row->conditional && (!type || strncasecmp(row->name, mnemonic, strlen("v_cmp")) != 0 ||
                                 strcasecmp(strrchr(row->name, '_'), type) != 0))
            continue;
        for (unsigned cond = 0; cond <= (row->conditional ? AMD_COND : 0); cond++)
            if (has_mnemonic(p, op, cond, false, mnemonic) ||
                (makes_mask && has_mnemonic(p, op, cond, true, mnemonic)))
                return true;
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

static void parse_mnemonic(amd_parser *p, bool is_dual)
{
    hd_peek(&p->line);
    const char *start = p->line.at;
    const int length = (int)HD_MIN(hd_word_length(start), AMD_MAX_MNEMONIC - 1);

    /* A half, such as v_dual_mov_b32, has the row of v_mov_b32. */
    const int skipped = is_dual ? (int)strlen("v_dual") : 0;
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

static void parse_instr(amd_parser *p, bool is_dual)
{
    p->I = (hd_instr){.dst = p->dst, .src = p->src};
    parse_mnemonic(p, is_dual);
    hd_amd_parse_operands(p);

    const amd_op *row = hd_amd_op(p->I.op);
    if (row->format >= AMD_SMEM)
        place_memory_operands(p, row);
    else
        place_alu_operands(p, row, is_dual);
    if (p->num_used < p->num_operands)
        hd_fail_line(&p->line, "there are too many operands");
}

static void parse_second_half(amd_parser *x)
{
    hd_expect_word(&x->line, "::");
    amd_parser y = {x->line, x->f};
    parse_instr(&y, true);
    x->line = y.line;

    const int ops[2] = {hd_amd_dual_index(&x->I), hd_amd_dual_index(&y.I)};
    if (ops[0] < 0 || ops[1] < 0 || x->I.mode != y.I.mode || !hd_amd_is_legal(x->f, &x->I) ||
        !hd_amd_is_legal(y.f, &y.I))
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
    amd_parser p = {{line, b, ";", .has_octal = true}, b->f};
    if (!hd_peek(&p.line))
        return;
    const bool is_dual = strncasecmp(p.line.at, "v_dual_", strlen("v_dual_")) == 0;
    parse_instr(&p, is_dual);
    if (is_dual)
        parse_second_half(&p);
    if (hd_peek(&p.line))
        hd_fail_unexpected(&p.line);

    const hd_instr *I = &p.I;
    if (!hd_amd_is_legal(b->f, I))
        hd_fail_line(&p.line, "%s cannot encode these operands and modifiers", b->f->target->name);
    /* As in LLVM's assembler, a mnemonic without a suffix is short if it fits as it stands. */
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
