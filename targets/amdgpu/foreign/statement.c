/* Finds the mnemonic and the registers in a line of LLVM's listing. */
#include "statement.h"

#include <ctype.h>

enum { XNACK_MASK = AMD_FLAT_SCRATCH_GFX9 + 2 };

static bool is_name_char(char c)
{
    return isalnum((unsigned char)c) || c == '_' || c == '.' || c == '$';
}

static bool read_named_register(const char *word, size_t length, hd_span *span)
{
    static const struct {
        const char *name;
        hd_span span;
    } named[] = {
        {"vcc", {AMD_VCC, 2}},
        {"vcc_lo", {AMD_VCC, 1}},
        {"vcc_hi", {AMD_VCC + 1, 1}},
        {"exec", {AMD_EXEC, 2}},
        {"exec_lo", {AMD_EXEC, 1}},
        {"exec_hi", {AMD_EXEC + 1, 1}},
        {"m0", {AMD_M0, 1}},
        {"flat_scratch", {AMD_FLAT_SCRATCH_GFX9, 2}},
        {"flat_scratch_lo", {AMD_FLAT_SCRATCH_GFX9, 1}},
        {"flat_scratch_hi", {AMD_FLAT_SCRATCH_GFX9 + 1, 1}},
        {"xnack_mask", {XNACK_MASK, 2}},
        {"xnack_mask_lo", {XNACK_MASK, 1}},
        {"xnack_mask_hi", {XNACK_MASK + 1, 1}},
        {"src_vccz", {AMD_VCC, 2, .roles = AMD_AS_ZERO_FLAG}},
        {"src_execz", {AMD_EXEC, 2, .roles = AMD_AS_ZERO_FLAG}},
        {"src_lds_direct", {AMD_M0, 1, .roles = AMD_AS_M0}},
    };
    for (size_t i = 0; i < HD_COUNT(named); i++) {
        if (*word == *named[i].name && strncmp(word, named[i].name, length) == 0 &&
            !named[i].name[length]) {
            *span = named[i].span;
            return true;
        }
    }
    return false;
}

/* v3, v3.h, s[4:7], a0, ttmp2. Returns the end of it, or null. */
static const char *read_numbered_register(const char *word, hd_span *span)
{
    const bool is_trap = hd_amd_starts_with(word, "ttmp");
    const char *at = word + (is_trap ? strlen("ttmp") : 1);
    const bool is_range = *at == '[';
    if (!(is_trap || strchr("vsa", *word)) || !isdigit((unsigned char)at[is_range]))
        return NULL;

    char *end;
    const unsigned long first = strtoul(at + is_range, &end, 10);
    const unsigned long last = is_range && *end == ':' ? strtoul(end + 1, &end, 10) : first;
    if (is_range && *end == ']')
        end++;
    else if (hd_amd_starts_with(end, ".l") || hd_amd_starts_with(end, ".h"))
        end += strlen(".l");
    if (is_name_char(*end) || last >= AMD_NUM_VGPRS || first > last)
        return NULL;
    const unsigned base = is_trap        ? AMD_TRAP_TEMPS
                          : *word == 'v' ? AMD_VECTOR_UNITS
                          : *word == 'a' ? AMD_ACCUMULATOR_UNITS
                                         : 0;
    *span = (hd_span){base + first, last - first + 1};
    return end;
}

/* Adds the word to the registers if it is one. Returns its end. */
static const char *read_word(const char *word, statement *s)
{
    hd_span span;
    const char *end = read_numbered_register(word, &span);
    if (!end) {
        for (end = word; is_name_char(*end);)
            end++;
        if (!read_named_register(word, end - word, &span))
            return end;
    }
    span.operand = s->last_operand;
    if (!span.roles)
        span.roles = span.first < AMD_SCALAR_UNITS ? AMD_AS_SCALAR : AMD_AS_VECTOR;
    if (s->num_registers < MAX_REGISTER_OPERANDS)
        s->registers[s->num_registers++] = span;
    return end;
}

const char *hd_amd_read_statement(const char *text, statement *s)
{
    const size_t length = strcspn(text, " \t"), kept = HD_MIN(length, MAX_MNEMONIC);
    memset(s->mnemonic, 0, 3); /* `matches` looks at so many */
    memcpy(s->mnemonic, text, kept);
    s->mnemonic[kept] = 0;
    s->rest = text + length;
    s->num_registers = s->last_operand = 0;

    const char *at = s->rest;
    for (unsigned depth = 0; *at && !(at[0] == ':' && at[1] == ':');) {
        if (is_name_char(*at)) {
            at = read_word(at, s);
            continue;
        }
        depth += (*at == '[' || *at == '(') - (*at == ']' || *at == ')');
        s->last_operand += *at == ',' && !depth;
        at++;
    }
    return at;
}
