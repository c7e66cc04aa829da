/* Random instructions of every AMD opcode, against LLVM's assembler: whatever heddle decodes, and
 * so takes for legal, must assemble from heddle's text to heddle's bytes, with either assembler.
 * The same goes for the shortest form of each. With a chip, a wave size and two file names, this
 * writes the text and the bytes.
 *
 * DEFINE: %{chip} =
 * DEFINE: %{wave} = 64
 * DEFINE: %{wave64} = --wave64
 * DEFINE: %{compare} = unit-amdgpu_encoding %{chip} %{wave} %t.s %t.bin && \
 * DEFINE:   llvm-mc -triple=amdgcn-amd-amdhsa -mcpu=%{chip} -mattr=+wavefrontsize%{wave} \
 * DEFINE:     -filetype=obj %t.s -o %t.o && \
 * DEFINE:   llvm-objcopy -O binary -j .text %t.o %t.llvm && cmp %t.bin %t.llvm && \
 * DEFINE:   heddle asm --raw -t %{chip} %{wave64} %t.s -o %t.again && cmp %t.bin %t.again
 * REDEFINE: %{chip} = gfx900
 * RUN: %{compare}
 * REDEFINE: %{chip} = gfx942
 * RUN: %{compare}
 * REDEFINE: %{chip} = gfx1030
 * RUN: %{compare}
 * REDEFINE: %{chip} = gfx1100
 * RUN: %{compare}
 * REDEFINE: %{wave} = 32
 * REDEFINE: %{wave64} =
 * RUN: %{compare}
 * REDEFINE: %{chip} = gfx1030
 * RUN: %{compare}
 */
#include "../../targets/amdgpu/encoding.h"

#include <setjmp.h>
#include <stdarg.h>
#include <stdlib.h>

#include <cmocka.h>

enum { SAMPLES = 8, DUAL_SAMPLES = 200, COMPARE_SAMPLES = 60, MAX_TRIES = 20000 };

typedef struct sampler {
    hd_builder b;
    unsigned seed;
    FILE *text, *bytes;
} sampler;

static uint32_t pick(sampler *s, uint32_t count)
{
    return (uint32_t)rand_r(&s->seed) % count;
}

/* Zero, aligned registers and constants are far more likely than by chance. */
static uint32_t pick_field(sampler *s, amd_field field)
{
    static const uint16_t codes[] = {106, 124, 125, 126, 127, 128, 129, 193,
                                     235, 240, 242, 248, 249, 255, 255};
    const bool is_register = field <= F_SDST || (field >= F_OP_Y && field <= F_SRC1_Y) ||
                             (field >= F_ADDRESS && field <= F_DATA1);
    switch (pick(s, 8)) {
    case 0:
    case 1: return pick(s, 1 << 24);
    case 2: return is_register ? codes[pick(s, HD_COUNT(codes))] : 0;
    case 3: return is_register ? AMD_CODE_VGPR + pick(s, 64) : 0;
    case 4: return is_register ? AMD_CODE_VGPR + 4 * pick(s, 16) : 0;
    case 5: return is_register ? 4 * pick(s, 16) : 0;
    default: return field == F_OP_SEL_HI ? 3 : 0;
    }
}

static uint64_t pick_bits(sampler *s, const amd_layout *layout, unsigned number)
{
    uint64_t bits = 0;
    for (amd_field field = 0; field < AMD_NUM_FIELDS; field++) {
        const uint64_t mask = hd_low_mask(layout->fields[field].width)
                              << layout->fields[field].shift;
        if (mask && (field != F_SDST || pick(s, 2)))
            bits = (bits & ~mask) | ((uint64_t)(field == F_OP ? number : pick_field(s, field))
                                         << layout->fields[field].shift &
                                     mask);
    }
    return bits | layout->match;
}

static amd_encoding pick_encoding(sampler *s, const amd_op *row, unsigned *number)
{
    static const amd_encoding encodings[] = {
        AMD_IN_SOP1, AMD_IN_SOP2,  AMD_IN_SOPC,  AMD_IN_SOPK,  AMD_IN_SOPP,  0,
        AMD_IN_VOP3, AMD_IN_VOP3P, AMD_IN_VOP3P, AMD_IN_VOP3P, AMD_IN_VOPD,  AMD_IN_SMEM,
        AMD_IN_DS,   AMD_IN_FLAT,  AMD_IN_FLAT,  AMD_IN_FLAT,  AMD_IN_MUBUF, AMD_IN_MUBUF};
    if (row->conditional || row->format == AMD_VOPD)
        *number += pick(s, 16);
    if (row->dsts[0] == 'm')
        *number += ((const unsigned[]){0, 0, 1, 0x10, 0x18, 0x80})[pick(s, 6)];
    if (!hd_amd_has_short_form(s->b.f, row) || pick(s, 2))
        return encodings[row->format];
    if (*number < AMD_VOP2_END)
        return *number < AMD_VOP2_BASE ? AMD_IN_VOPC : AMD_IN_VOP2;
    *number -= hd_amd_vop1_base(s->b.f);
    return AMD_IN_VOP1;
}

static hd_instr *try_to_decode(sampler *s, unsigned op)
{
    static const uint32_t literals[] = {0,          5,          1000,       0xffff,
                                        0xffff8000, 0x3f800000, 0x12345678, 0x3c00};
    const hd_func *f = s->b.f;
    unsigned number = hd_amd_op(op)->numbers[f->target->chip];
    const amd_layout *layout = hd_amd_layout(f, pick_encoding(s, hd_amd_op(op), &number));
    const uint64_t bits = pick_bits(s, layout, number);
    uint32_t words[3] = {bits, bits >> 32};

    words[layout->bytes / 4] = literals[pick(s, HD_COUNT(literals))];
    if (hd_amd_has_short_form(f, hd_amd_op(op)) && layout->bytes == 4 && !pick(s, 3)) {
        words[0] = (words[0] & ~0x1ffU) | AMD_CODE_SDWA;
        words[1] = pick_bits(s, hd_amd_layout(f, AMD_IN_SDWA), 0) >> 32;
    }
    if (hd_amd_op(op)->format == AMD_VOP && !pick(s, 6)) {
        words[layout->bytes / 8] = (words[layout->bytes / 8] & ~0x1ffU) | AMD_CODE_DPP;
        words[layout->bytes / 4] = (pick(s, 1 << 30) & (pick(s, 4) ? 0xff0dffff : UINT32_MAX));
    }
    return hd_amd_decode(&s->b, (const uint8_t *)words, sizeof words) && s->b.block->last->op == op
               ? s->b.block->last
               : NULL;
}

static void write_instr(const sampler *s, const hd_instr *I)
{
    uint8_t code[HD_MAX_INSTR_BYTES];
    assert_true(hd_amd_is_legal(s->b.f, I));
    hd_amd_print(s->text, s->b.f, I);
    const size_t size = hd_amd_encode(s->b.f, I, code);
    fwrite(code, 1, size, s->bytes);
    for (size_t i = 0; i < size; i++)
        fprintf(s->text, "%s0x%02x", i ? "," : " ; [", code[i]);
    fputs("]\n", s->text);
}

static void sample_opcode(sampler *s, unsigned op)
{
    const unsigned wanted = op == AMD_V_DUAL             ? DUAL_SAMPLES
                            : hd_amd_op(op)->conditional ? COMPARE_SAMPLES
                                                         : SAMPLES;
    unsigned found = 0;
    for (unsigned tries = 0; tries < MAX_TRIES && found < wanted; tries++) {
        hd_instr *I = try_to_decode(s, op);
        if (!I)
            continue;
        found++;
        write_instr(s, I);
        I->mode &= ~AMD_FORM;
        write_instr(s, I);
    }
    if (!found)
        fail_msg("no %s was decoded", hd_amd_op(op)->name);
}

static void sample_target(const hd_target *target, FILE *text, FILE *bytes)
{
    hd_module *m = hd_new_module("random", target);
    hd_func *f = hd_new_func(m, "random");
    sampler s = {hd_at_end(hd_new_block(f, NULL)), 1, text, bytes};
    f->stage = HD_FINAL;
    for (unsigned op = HD_OP_TARGET; op < AMD_AFTER_OPCODES; op++) {
        if (hd_amd_has(f, op) && hd_amd_op(op)->format != AMD_SEQUENCE &&
            (op != AMD_V_DUAL || target->wave_size == 32))
            sample_opcode(&s, op);
    }
    hd_free_module(m);
}

static void a_cut_instruction_is_unknown(void **state)
{
    static const uint32_t add_with_literal[] = {0xd6550000, 0x03fe0501, 0x12345678};
    hd_module *m = hd_new_module("cut", hd_find_target("gfx1100"));
    hd_builder b = hd_at_end(hd_new_block(hd_new_func(m, "cut"), NULL));
    b.f->stage = HD_FINAL;
    for (size_t size = 0; size <= sizeof add_with_literal; size++)
        assert_int_equal(hd_amd_decode(&b, (const uint8_t *)add_with_literal, size),
                         size == 12 ? 12 : 0);
    hd_free_module(m);
}

int main(int argc, char **argv)
{
    const struct CMUnitTest tests[] = {cmocka_unit_test(a_cut_instruction_is_unknown)};
    if (argc != 5)
        return cmocka_run_group_tests(tests, NULL, NULL);

    const hd_target *target = hd_find_target(argv[1]);
    FILE *text = fopen(argv[3], "w"), *bytes = fopen(argv[4], "wb");
    sample_target(strcmp(argv[2], "64") == 0 ? target->wave64 : target, text, bytes);
    return fclose(text) | fclose(bytes);
}
