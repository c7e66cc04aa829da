/* Instructions in the syntax of LLVM's assembler. */
#include "heddle/text.h"
#include "syntax.h"

typedef struct printer {
    FILE *out;
    const hd_func *f;
    uint32_t function; /* its place in the module */
    const hd_instr *I;
    const amd_op *row;
    const char *separator;
} printer;

void hd_amd_print_label(FILE *out, uint32_t function, const hd_block *B)
{
    fprintf(out, ".LBB%u_%u", function, B->index);
}

static void print_mnemonic(const printer *p)
{
    static const char *const forms[4] = {"", "_e32", "_e64", "_sdwa"};
    char buffer[AMD_MAX_MNEMONIC];
    hd_put(p->out, hd_amd_mnemonic(p->f, p->I, buffer));
    if (p->I->mode & AMD_DPP)
        hd_put(p->out, hd_amd_mode(p->I, AMD_FORM) == AMD_LONG ? "_e64_dpp" : "_dpp");
    else if (hd_amd_has_short_form(p->f, p->row) && !p->row->short_only &&
             (p->I->num_dsts || hd_amd_mode(p->I, AMD_FORM) != AMD_SHORT))
        hd_put(p->out, forms[hd_amd_mode(p->I, AMD_FORM)]);
}

static void next_operand(printer *p)
{
    hd_put(p->out, p->separator);
    p->separator = ", ";
}

static const char *pair_name(const hd_func *f, unsigned even)
{
    if (even == AMD_FLAT_SCRATCH_GFX9 && hd_amd_is_gfx9(f))
        return "flat_scratch";
    return even == AMD_VCC ? "vcc" : even == AMD_EXEC ? "exec" : NULL;
}

static void print_register(const printer *p, hd_ref r)
{
    const bool is_scalar = r.file == HD_FILE_UNIFORM;
    const char *pair = is_scalar && r.size <= 2 ? pair_name(p->f, r.value & ~1U) : NULL;
    const bool is_trap_temp = is_scalar && r.value >= AMD_TRAP_TEMPS;
    const char *file = is_trap_temp                ? "ttmp"
                       : is_scalar                 ? "s"
                       : r.value >= AMD_FIRST_AGPR ? "a"
                                                   : "v";
    const unsigned first = is_trap_temp ? r.value - AMD_TRAP_TEMPS : r.value % AMD_FIRST_AGPR;

    if (pair)
        fprintf(p->out, "%s%s", pair, r.size == 2 ? "" : r.value & 1 ? "_hi" : "_lo");
    else if (is_scalar && r.value >= AMD_NULL)
        hd_put(p->out, r.value == AMD_NULL ? "null" : "m0");
    else if (r.size == 1)
        hd_put_number(p->out, file, first);
    else
        fprintf(p->out, "%s[%u:%u]", file, first, first + r.size - 1);
}

/* The assembler would shorten a literal that has the value of an inline constant. */
static void print_literal(const printer *p, uint32_t literal, char type)
{
    uint32_t unused;
    const bool looks_inline =
        hd_amd_operand_code(p->f, hd_imm(literal), type, &unused) < AMD_CODE_LITERAL;
    fprintf(p->out, looks_inline ? "lit(0x%x)" : "0x%x", literal);
}

static void print_value(const printer *p, hd_ref r, char type)
{
    uint32_t literal = 0;
    const unsigned code = hd_amd_operand_code(p->f, r, type, &literal);

    if (r.kind == HD_REG) {
        print_register(p, r);
        if (hd_amd_is_gfx11(p->f) && hd_amd_is_half(type) && p->row->format == AMD_VOP &&
            r.file == HD_FILE_LANE)
            hd_put(p->out, r.swizzle ? ".h" : ".l");
    } else if (r.kind == HD_SLOT) {
        hd_put(p->out, code == AMD_LOCAL_WINDOW     ? "src_shared_base"
                       : code == AMD_PRIVATE_WINDOW ? "src_private_base"
                                                    : "0.15915494309189532");
    } else if (code == AMD_CODE_LITERAL) {
        print_literal(p, literal, type);
    } else if (code >= AMD_CODE_FLOATS) {
        hd_put(p->out, hd_amd_float_names[code - AMD_CODE_FLOATS]);
    } else {
        fprintf(p->out, "%d", (int32_t)hd_amd_operand_of(p->f, code, 'w', 1, 0).value);
    }
}

static void print_operand(printer *p, hd_ref r, char type)
{
    next_operand(p);
    if (r.kind == HD_NONE) {
        hd_put(p->out, "off");
        return;
    }
    const bool negates = r.neg && p->row->format != AMD_VOP3P && p->row->format != AMD_WHOLE;
    const bool as_call = negates && r.kind != HD_REG && !r.abs; /* a minus would join the number */
    const bool extends = r.swizzle & AMD_SIGN_EXTEND;
    hd_put(p->out, extends ? "sext(" : as_call ? "neg(" : negates ? "-" : "");
    hd_put(p->out, r.abs ? "|" : "");
    print_value(p, r, type);
    hd_put(p->out, r.abs ? "|" : "");
    hd_put(p->out, extends || as_call ? ")" : "");
}

static void print_wait(const printer *p, uint32_t bits)
{
    const amd_wait wait = hd_amd_unpack_wait(p->f, bits),
                   none = hd_amd_unpack_wait(p->f, AMD_NO_WAITS);
    if (hd_amd_pack_wait(p->f, wait) != bits || hd_amd_pack_wait(p->f, none) == bits) {
        fprintf(p->out, " 0x%x", bits);
        return;
    }
    if (wait.vm != none.vm)
        fprintf(p->out, " vmcnt(%u)", wait.vm);
    if (wait.exp != none.exp)
        fprintf(p->out, " expcnt(%u)", wait.exp);
    if (wait.lgkm != none.lgkm)
        fprintf(p->out, " lgkmcnt(%u)", wait.lgkm);
}

static bool print_delay(const printer *p, uint32_t bits)
{
    const unsigned first = bits & hd_low_mask(AMD_DELAY_SKIP_SHIFT);
    const unsigned skip = (bits & hd_low_mask(AMD_DELAY_SECOND_SHIFT)) >> AMD_DELAY_SKIP_SHIFT;
    const unsigned second = bits >> AMD_DELAY_SECOND_SHIFT;
    if (bits >> AMD_DELAY_BITS || !hd_amd_delay_names[first] || !hd_amd_skip_names[skip] ||
        !hd_amd_delay_names[second])
        return false;
    fprintf(p->out, " instid0(%s)", hd_amd_delay_names[first]);
    if (skip)
        fprintf(p->out, " | instskip(%s)", hd_amd_skip_names[skip]);
    if (second)
        fprintf(p->out, " | instid1(%s)", hd_amd_delay_names[second]);
    return true;
}

static void print_immediate(printer *p, uint32_t bits)
{
    const unsigned op = p->I->op;
    if (op == AMD_S_WAITCNT) {
        print_wait(p, bits);
    } else if (op != AMD_S_DELAY_ALU || !print_delay(p, bits)) {
        next_operand(p);
        if (op == AMD_S_SENDMSG && bits == AMD_DEALLOC_VGPRS && hd_amd_is_gfx11(p->f))
            hd_put(p->out, "sendmsg(MSG_DEALLOC_VGPRS)");
        else
            fprintf(p->out, bits < 10 ? "%u" : "0x%x", bits & 0xffff);
    }
}

static void print_operands(printer *p)
{
    const hd_instr *I = p->I;
    const bool hides_result = hd_amd_hides_result(p->f, I);
    for (unsigned d = 0; d < p->row->num_dsts; d++) {
        if (!hd_amd_is_implicit(p->row->dsts[d]) && !hides_result)
            print_operand(p, I->dst[d], p->row->dsts[d]);
    }
    for (unsigned s = 0; s < I->num_srcs && !hd_amd_swaps(I->op); s++) {
        const char letter = p->row->srcs[s];
        if (letter == 'k' || letter == 'j') {
            print_immediate(p, I->src[s].value);
        } else if (letter == 'l') {
            next_operand(p);
            hd_put_hex(p->out, I->src[s].value & (p->row->dsts[0] == 'h' ? 0xffff : UINT32_MAX));
        } else if (!hd_amd_is_implicit(letter)) {
            print_operand(p, I->src[s], hd_amd_constant_type(I, s));
        }
    }
}

/* A bit for each source, then perhaps one for the result; left out if they are as usual. */
static void print_bits(const printer *p, const char *name, unsigned bits, unsigned count,
                       unsigned usual)
{
    if (bits == usual)
        return;
    fprintf(p->out, " %s:", name);
    for (unsigned i = 0; i < count; i++)
        fprintf(p->out, "%c%u", i ? ',' : '[', bits >> i & 1);
    putc_unlocked(']', p->out);
}

static void print_selects(const printer *p)
{
    const hd_instr *I = p->I;
    unsigned high = 0, scalars = 0, parts = 0, high_reads_low = 0, neg_low = 0, neg_high = 0;
    hd_foreach_src(I, s) {
        const hd_ref r = I->src[s];
        high |= ((r.swizzle & AMD_PART) == AMD_WORD1) << s;
        parts |= ((r.swizzle & AMD_PART) != 0) << s;
        high_reads_low |= ((r.swizzle & AMD_HIGH_READS_LOW) != 0) << s;
        scalars |= !hd_amd_is_vgpr(r) << s;
        neg_low |= r.neg << s;
        neg_high |= ((r.swizzle & AMD_NEG_HIGH) != 0) << s;
    }

    const unsigned count = I->num_srcs, all = (1U << count) - 1;
    if (hd_amd_permutes_rows(I->op))
        print_bits(p, "op_sel", hd_amd_mode(I, AMD_READS_INACTIVE | AMD_ZERO_IF_NONE), 2, 0);
    if (p->row->format == AMD_VOP) {
        const bool has_result = I->num_dsts && p->row->dsts[0] != 'm';
        if (!hd_amd_is_gfx11(p->f) || high & scalars)
            print_bits(p, "op_sel", high | (has_result && I->dst[0].swizzle) << count,
                       count + has_result, 0);
        return;
    }
    print_bits(p, "op_sel", high, count, 0);
    if (p->row->format == AMD_MIX) {
        print_bits(p, "op_sel_hi", parts, count, 0);
        return;
    }
    print_bits(p, "op_sel_hi", all & ~high_reads_low, count, all);
    print_bits(p, "neg_lo", neg_low, count, 0);
    print_bits(p, "neg_hi", neg_high, count, 0);
}

static void print_sdwa(const printer *p)
{
    const hd_instr *I = p->I;
    if (p->row->dsts[0] != 'm')
        fprintf(p->out, " dst_sel:%s dst_unused:%s",
                hd_amd_part_names[I->dst[0].swizzle & AMD_PART],
                hd_amd_unused_names[hd_amd_mode(I, AMD_UNUSED)]);
    for (unsigned s = 0; s < HD_MIN(I->num_srcs, 2); s++)
        fprintf(p->out, " src%u_sel:%s", s, hd_amd_part_names[I->src[s].swizzle & AMD_PART]);
}

static void print_dpp(const printer *p)
{
    const hd_instr *I = p->I;
    const amd_dpp_kind *kind = hd_amd_dpp_kind(p->f, I);
    const unsigned control = hd_amd_mode(I, AMD_DPP_CONTROL);
    fprintf(p->out, " %s", kind->name);
    if (kind->counts)
        hd_put_number(p->out, ":", control & 15);
    else if (control < AMD_ROW_SHL)
        fprintf(p->out, ":[%u,%u,%u,%u]", control & 3, control >> 2 & 3, control >> 4 & 3,
                control >> 6);
    fprintf(p->out, " row_mask:0x%x bank_mask:0x%x%s%s", hd_amd_mode(I, AMD_ROW_MASK),
            hd_amd_mode(I, AMD_BANK_MASK), I->mode & AMD_ZERO_IF_NONE ? " bound_ctrl:1" : "",
            I->mode & AMD_READS_INACTIVE ? " fi:1" : "");
}

static void print_alu(printer *p)
{
    static const char *const scales[4] = {"", " mul:2", " mul:4", " div:2"};
    const hd_instr *I = p->I;
    const amd_form form = hd_amd_mode(I, AMD_FORM);
    print_mnemonic(p);
    print_operands(p);

    if (hd_is(p->f, I, HD_IS_BRANCH)) {
        next_operand(p);
        if (I->target)
            hd_amd_print_label(p->out, p->function, I->target);
        else
            hd_put_number(p->out, "", (uint16_t)hd_amd_branch_words(I));
    }
    if (!hd_amd_is_valu(I))
        return;
    if (p->row->format != AMD_VOP || form == AMD_LONG)
        print_selects(p);
    hd_put(p->out, I->mode & AMD_CLAMP ? " clamp" : "");
    hd_put(p->out, scales[hd_amd_mode(I, AMD_OMOD)]);
    if (form == AMD_SDWA)
        print_sdwa(p);
    if (I->mode & AMD_DPP)
        print_dpp(p);
}

/* For a half of a pair, or a part of a sequence. */
static printer printer_for(const printer *whole, const hd_instr *part)
{
    return (printer){whole->out, whole->f, whole->function, part, hd_amd_op(part->op), " "};
}

static void print_dual(const printer *whole)
{
    for (unsigned half = 0; half < 2; half++) {
        hd_instr part = hd_amd_dual_half(whole->I, half);
        printer p = printer_for(whole, &part);
        fprintf(p.out, "%sv_dual_%s", half ? " :: " : "", p.row->name + strlen("v_"));
        part.num_srcs -= part.op == AMD_V_CNDMASK_B32;
        print_operands(&p);
    }
}

static void print_pc_label(const printer *p)
{
    fprintf(p->out, ".Lpost_getpc%u_%u", p->function, p->I->block->index);
}

/* A word of the distance that a sequence adds to the program counter, for the assembler to find. */
static void print_distance(const printer *p, unsigned word)
{
    if (p->I->op == AMD_S_SEGMENT) {
        fprintf(p->out, "%s@rel32@%s+%u", hd_amd_segment_labels[hd_amd_mode(p->I, AMD_DATA)],
                word ? "hi" : "lo", hd_amd_segment_literal(p->f, word));
        return;
    }
    putc_unlocked('(', p->out);
    hd_amd_print_label(p->out, p->function, p->I->target);
    putc_unlocked('-', p->out);
    print_pc_label(p);
    hd_put(p->out, word ? ")>>32" : ")&4294967295");
}

static void print_sequence(const printer *whole)
{
    amd_sequence sequence;
    hd_amd_spell_out(whole->f, whole->I, &sequence);
    for (unsigned i = 0; i < sequence.count; i++) {
        hd_instr *part = &sequence.parts[i].I;
        const bool adds_distance = part->op == AMD_S_ADD_U32 || part->op == AMD_S_ADDC_U32;
        printer p = printer_for(whole, part);
        hd_put(p.out, i ? "\n\t" : "");
        part->num_srcs -= adds_distance;
        print_alu(&p);
        if (adds_distance) {
            next_operand(&p);
            print_distance(whole, part->op == AMD_S_ADDC_U32);
        } else if (part->op == AMD_S_GETPC_B64 && whole->I->target) {
            putc_unlocked('\n', p.out);
            print_pc_label(whole);
            putc_unlocked(':', p.out);
        }
    }
}

static void print_offset(printer *p)
{
    const hd_instr *I = p->I;
    if (p->row->format == AMD_BUFFER && I->src[0].kind != HD_NONE)
        hd_put(p->out, " offen");
    if (p->row->format == AMD_SMEM &&
        (I->src[1].kind == HD_NONE || I->offset || I->mode & AMD_FORM))
        fprintf(p->out, "%s%s0x%x",
                I->src[1].kind == HD_NONE ? ", " : " offset:", I->offset < 0 ? "-" : "",
                I->offset < 0 ? -I->offset : I->offset);
    else if (I->offset)
        fprintf(p->out, " offset:%d", I->offset);
    if (I->mode & AMD_OFFSET0)
        hd_put_number(p->out, " offset0:", hd_amd_mode(I, AMD_OFFSET0));
    if (I->mode & AMD_OFFSET1)
        hd_put_number(p->out, " offset1:", hd_amd_mode(I, AMD_OFFSET1));
}

static void print_memory(printer *p)
{
    const hd_instr *I = p->I;
    print_mnemonic(p);
    if (I->num_dsts)
        print_operand(p, I->dst[0], 'w');
    for (const char *digit = hd_amd_source_order(p->f, p->row); *digit; digit++) {
        const unsigned s = *digit - '0';
        if (s < I->num_srcs && (p->row->format != AMD_SMEM || I->src[s].kind != HD_NONE))
            print_operand(p, I->src[s], 'w');
    }
    if (I->num_srcs)
        print_offset(p);

    const bool has_scopes = p->f->target->chip == AMD_GFX942 && p->row->format != AMD_SMEM;
    const bool is_atomic = hd_amd_is_atomic(p->row);
    if (p->row->format != AMD_DS && (is_atomic ? I->num_dsts : I->mode & AMD_GLC))
        hd_put(p->out, has_scopes ? " sc0" : " glc");
    if (I->mode & AMD_SLC)
        hd_put(p->out, has_scopes ? " nt" : " slc");
    if (I->mode & AMD_DLC)
        hd_put(p->out, has_scopes ? " sc1" : " dlc");
}

void hd_amd_print_in(FILE *out, const hd_func *f, uint32_t function, const hd_instr *I)
{
    amd_copy copy;
    I = hd_amd_settled(f, I, &copy);
    printer p = {out, f, function, I, hd_amd_op(I->op), " "};

    if (p.row->format == AMD_SEQUENCE)
        print_sequence(&p);
    else if (p.row->format == AMD_VOPD)
        print_dual(&p);
    else if (p.row->format >= AMD_SMEM)
        print_memory(&p);
    else
        print_alu(&p);
}

void hd_amd_print(FILE *out, const hd_func *f, const hd_instr *I)
{
    uint32_t function = 0;
    while (I->target && function < f->module->funcs.count && f->module->funcs.at[function] != f)
        function++;
    hd_amd_print_in(out, f, function, I);
}
