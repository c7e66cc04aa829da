/* The text after a mnemonic: operands, and the modifiers that follow them. */
#include "parse.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

static bool accept(amd_parser *p, const char *text)
{
    return hd_accept_word(&p->line, text);
}

static void expect(amd_parser *p, const char *text)
{
    hd_expect_word(&p->line, text);
}

static unsigned parse_name(amd_parser *p, const char *const *names)
{
    for (unsigned i = 0; names[i]; i++) {
        if (accept(p, names[i]))
            return i;
    }
    hd_fail_unexpected(&p->line);
}

/* ---- Operands ---- */

static bool accept_named_register(amd_parser *p, hd_ref *r)
{
    static const char *const scratch[] = {"flat_scratch_lo", "flat_scratch_hi", "flat_scratch"};
    for (const struct hd_named_reg *named = p->f->target->named_regs; named->name; named++) {
        *r = named->reg;
        if (accept(p, named->name))
            return true;
    }
    for (unsigned i = 0; i < HD_COUNT(scratch) && hd_amd_is_gfx9(p->f); i++) {
        *r = hd_amd_sgpr(AMD_FLAT_SCRATCH_GFX9 + i % 2, 1 + i / 2);
        if (accept(p, scratch[i]))
            return true;
    }
    const bool is_local = accept(p, "src_shared_base");
    *r = hd_slot(is_local ? AMD_LOCAL_WINDOW : AMD_PRIVATE_WINDOW, 0);
    return is_local || accept(p, "src_private_base");
}

static bool accept_register(amd_parser *p, hd_ref *r)
{
    static const struct {
        const char *prefix;
        unsigned file, first, count;
    } files[] = {{"v", HD_FILE_LANE, 0, AMD_NUM_VGPRS},
                 {"a", HD_FILE_LANE, AMD_FIRST_AGPR, AMD_NUM_VGPRS},
                 {"s", HD_FILE_UNIFORM, 0, AMD_VCC},
                 {"ttmp", HD_FILE_UNIFORM, AMD_TRAP_TEMPS, 16}};

    for (unsigned i = 0; i < HD_COUNT(files) && hd_peek(&p->line); i++) {
        const size_t length = strlen(files[i].prefix);
        if (strncasecmp(p->line.at, files[i].prefix, length) != 0 ||
            (!isdigit((uint8_t)p->line.at[length]) && p->line.at[length] != '['))
            continue;
        p->line.at += length;
        const bool is_range = accept(p, "[");
        const int64_t first = hd_expect_integer(&p->line, 0, files[i].count - 1);
        const int64_t last =
            is_range && accept(p, ":")
                ? hd_expect_integer(&p->line, first, HD_MIN(first + 15, files[i].count - 1))
                : first;
        if (is_range)
            expect(p, "]");
        *r = hd_reg(files[i].file, files[i].first + first, last - first + 1);
        r->swizzle = !accept(p, ".l") && accept(p, ".h") ? AMD_WORD1 : 0;
        return true;
    }
    return accept_named_register(p, r);
}

static amd_operand parse_value(amd_parser *p)
{
    amd_operand x = {0};
    if (accept(p, "off") || accept_register(p, &x.ref))
        return x;

    x.is_literal = accept(p, "lit(");
    hd_peek(&p->line);
    x.is_real = p->line.at[strspn(p->line.at, "-0123456789")] == '.';
    const int64_t integer = x.is_real ? 0 : hd_expect_integer(&p->line, INT32_MIN, UINT32_MAX);
    x.ref = hd_imm(integer);
    x.is_negative = integer < 0;
    if (x.is_real)
        x.real = strtod(p->line.at, (char **)&p->line.at);
    if (x.is_literal)
        expect(p, ")");
    return x;
}

static void parse_operand(amd_parser *p)
{
    if (p->num_operands == AMD_MAX_OPERANDS)
        hd_fail_unexpected(&p->line);
    const bool extends = accept(p, "sext(");
    const bool calls_neg = !extends && accept(p, "neg(");
    const bool has_minus = !calls_neg && hd_peek(&p->line) == '-' &&
                           !isdigit((uint8_t)p->line.at[1]) && accept(p, "-");
    const bool has_bars = accept(p, "|");

    amd_operand *x = &p->operands[p->num_operands++];
    *x = parse_value(p);
    x->ref.neg = calls_neg || has_minus;
    x->ref.abs = has_bars;
    x->ref.swizzle |= extends ? AMD_SIGN_EXTEND : 0;
    if (has_bars)
        expect(p, "|");
    if (extends || calls_neg)
        expect(p, ")");
}

/* ---- Immediates that are written as calls ---- */

/* vmcnt(0) & lgkmcnt(1) */
static uint32_t parse_wait(amd_parser *p)
{
    static const char *const names[] = {"vmcnt", "expcnt", "lgkmcnt", NULL};
    amd_wait wait = hd_amd_unpack_wait(p->f, AMD_NO_WAITS);
    unsigned *const counts[] = {&wait.vm, &wait.exp, &wait.lgkm};
    do {
        unsigned *count = counts[parse_name(p, names)];
        expect(p, "(");
        *count = hd_expect_integer(&p->line, 0, *count);
        expect(p, ")");
    } while (accept(p, "&") || accept(p, "|") || accept(p, ",") || hd_peek(&p->line));
    return hd_amd_pack_wait(p->f, wait);
}

/* depctr_va_vdst(0) & depctr_vm_vsrc(1) */
static uint32_t parse_depctr(amd_parser *p)
{
    static const char *const names[] = {
        "depctr_sa_sdst", "depctr_va_vcc",  "depctr_vm_vsrc", "depctr_hold_cnt",
        "depctr_va_ssrc", "depctr_va_sdst", "depctr_va_vdst", NULL};
    static const uint32_t masks[] = {AMD_SA_SDST, AMD_VA_VCC,  AMD_VM_VSRC, AMD_HOLD_CNT,
                                     AMD_VA_SSRC, AMD_VA_SDST, AMD_VA_VDST};
    uint32_t bits = 0;
    for (size_t i = 0; i < HD_COUNT(masks); i++)
        bits |= masks[i];
    do {
        const uint32_t mask = masks[parse_name(p, names)], shift = __builtin_ctz(mask);
        expect(p, "(");
        bits = (bits & ~mask) | hd_expect_integer(&p->line, 0, mask >> shift) << shift;
        expect(p, ")");
    } while (accept(p, "&") || accept(p, ",") || hd_peek(&p->line));
    return bits;
}

/* instid0(VALU_DEP_1) | instskip(NEXT) | instid1(SALU_CYCLE_1) */
static uint32_t parse_delay(amd_parser *p)
{
    static const char *const names[] = {"instid0", "instskip", "instid1", NULL};
    static const unsigned shifts[] = {0, AMD_DELAY_SKIP_SHIFT, AMD_DELAY_SECOND_SHIFT};
    uint32_t bits = 0;
    do {
        const unsigned shift = shifts[parse_name(p, names)];
        expect(p, "(");
        bits |=
            parse_name(p, shift == AMD_DELAY_SKIP_SHIFT ? hd_amd_skip_names : hd_amd_delay_names)
            << shift;
        expect(p, ")");
    } while (accept(p, "|") || hd_peek(&p->line));
    return bits;
}

static uint32_t parse_calls(amd_parser *p)
{
    if (p->I.op == AMD_S_WAITCNT)
        return parse_wait(p);
    if (p->I.op == AMD_S_WAITCNT_DEPCTR)
        return parse_depctr(p);
    if (p->I.op == AMD_S_DELAY_ALU)
        return parse_delay(p);
    if (p->I.op != AMD_S_SENDMSG || !hd_amd_is_gfx11(p->f) || !accept(p, "sendmsg"))
        hd_fail_unexpected(&p->line);
    expect(p, "(");
    expect(p, "MSG_DEALLOC_VGPRS");
    expect(p, ")");
    return AMD_DEALLOC_VGPRS;
}

/* ---- What follows the operands ---- */

/* [1,0,1], with the first in the lowest `width` bits. */
static unsigned parse_list(amd_parser *p, unsigned width, unsigned most)
{
    unsigned bits = 0, count = 0;
    expect(p, "[");
    do
        bits |= hd_expect_integer(&p->line, 0, (1 << width) - 1) << width * count++;
    while (count < most && accept(p, ","));
    expect(p, "]");
    return bits;
}

static bool accept_mode(amd_parser *p)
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
        if (accept(p, modes[i].name)) {
            hd_amd_set_mode(&p->I, mask,
                            modes[i].value
                                ? modes[i].value
                                : hd_expect_integer(&p->line, 0, mask >> __builtin_ctzll(mask)));
            return true;
        }
    }
    return false;
}

static void parse_dpp_control(amd_parser *p)
{
    const amd_dpp_kind *kind = hd_amd_dpp_kinds;
    while (kind->name && !accept(p, kind->name))
        kind++;
    if (!kind->name)
        hd_fail_unexpected(&p->line);

    unsigned control = kind->first;
    if (kind->counts || control < AMD_ROW_SHL) {
        expect(p, ":");
        control = kind->counts ? (control & ~15U) | hd_expect_integer(&p->line, control & 15, 15)
                               : parse_list(p, 2, 4);
    }
    hd_amd_set_mode(&p->I, AMD_DPP_CONTROL, control);
}

/* Only the long form has the field. It has a bit for each source, and one for a result. */
static bool accept_op_sel(amd_parser *p, const amd_op *row)
{
    const amd_form form = hd_amd_mode(&p->I, AMD_FORM);
    if (!hd_amd_is_valu(&p->I) || form == AMD_SHORT || form == AMD_SDWA || !accept(p, "op_sel:"))
        return false;
    const bool is_plain = row->format == AMD_VOP;
    p->op_sel = parse_list(p, 1, hd_amd_permutes_rows(p->I.op) ? 2 : row->num_srcs + is_plain);
    hd_amd_set_mode(&p->I, AMD_FORM, is_plain ? AMD_LONG : form);
    return true;
}

static bool accept_packed_list(amd_parser *p, const amd_op *row)
{
    const bool is_packed = row->format == AMD_VOP3P;
    if ((is_packed || row->format == AMD_MIX) && accept(p, "op_sel_hi:"))
        p->op_sel_hi = parse_list(p, 1, row->num_srcs);
    else if ((is_packed || row->format == AMD_WHOLE) && accept(p, "neg_lo:"))
        p->neg_lo = parse_list(p, 1, row->num_srcs);
    else if (is_packed && accept(p, "neg_hi:"))
        p->neg_hi = parse_list(p, 1, row->num_srcs);
    else
        return false;
    return true;
}

static bool accept_sdwa_part(amd_parser *p, const amd_op *row)
{
    const amd_form form = hd_amd_mode(&p->I, AMD_FORM);
    const bool has_result = row->dsts[0] != 'm';
    if (row->format != AMD_VOP || (form != AMD_ANY_FORM && form != AMD_SDWA))
        return false;
    if (accept(p, "src0_sel:")) {
        p->src_sel[0] = parse_name(p, hd_amd_part_names);
    } else if (row->num_srcs > 1 && accept(p, "src1_sel:")) {
        p->src_sel[1] = parse_name(p, hd_amd_part_names);
    } else if (has_result && accept(p, "dst_sel:")) {
        p->dst_sel = parse_name(p, hd_amd_part_names);
    } else if (has_result && accept(p, "dst_unused:")) {
        hd_amd_set_mode(&p->I, AMD_UNUSED, parse_name(p, hd_amd_unused_names));
        p->has_dst_unused = true;
    } else {
        return false;
    }
    hd_amd_set_mode(&p->I, AMD_FORM, AMD_SDWA);
    return true;
}

static bool accept_offset(amd_parser *p, const amd_op *row)
{
    if (row->format == AMD_BUFFER && accept(p, "offen")) {
        p->has_offen = true;
        return true;
    }
    if (row->format < AMD_SMEM || !accept(p, "offset:"))
        return false;
    p->I.offset = hd_expect_integer(&p->line, INT32_MIN, INT32_MAX);
    /* gfx9 has a form without an offset too. */
    if (row->format == AMD_SMEM && !p->I.offset && hd_amd_is_gfx9(p->f))
        hd_amd_set_mode(&p->I, AMD_FORM, AMD_LONG);
    return true;
}

void hd_amd_parse_operands(amd_parser *p)
{
    const amd_op *row = hd_amd_op(p->I.op);
    const bool has_operands = row->num_dsts || row->num_srcs || hd_is(p->f, &p->I, HD_IS_BRANCH);
    if (row->format == AMD_SOPP && row->srcs[0] == 'j' && isalpha((uint8_t)hd_peek(&p->line))) {
        p->operands[p->num_operands++].ref = hd_imm(parse_calls(p));
    } else if (has_operands && hd_peek(&p->line)) {
        do
            parse_operand(p);
        while (accept(p, ","));
    }
    while (hd_peek(&p->line) && hd_peek(&p->line) != ':') {
        if (!accept_op_sel(p, row) && !accept_packed_list(p, row) && !accept_sdwa_part(p, row) &&
            !accept_offset(p, row) && !accept_mode(p))
            parse_dpp_control(p);
    }
    /* As in LLVM's assembler. */
    if (hd_amd_mode(&p->I, AMD_FORM) == AMD_SDWA && row->dsts[0] != 'm' && !p->has_dst_unused)
        hd_amd_set_mode(&p->I, AMD_UNUSED, AMD_REST_KEPT);
}
