/* Prepares the user's file for LLVM's assembler, and learns its wave size and XNACK on the way.
 *
 * The assembler's listing has no line numbers, so a directive that it echoes goes before each
 * statement. That survives macros, .rept and .if. Included files are pasted in and marked too. */
#include "foreign.h"

#include <ctype.h>
#include <stdlib.h>
#include <sys/stat.h>

enum { MAX_INCLUDE_DEPTH = 20, MAX_MARKED_BYTES = 1 << 28 };

typedef struct open_file {
    const char *path, *start, *at, *end;
    uint32_t line;
} open_file;

typedef struct marker {
    foreign_file *file;
    hd_arena *arena;
    hd_bytes out;
    hd_vec(open_file) files;
    unsigned macro_depth;
    bool in_comment;
    const char *block_end; /* of a block of data, in which no directive may stand */
} marker;

/* Skips blanks and block comments. */
static const char *skip_space(marker *k, const char *at, const char *end)
{
    for (; at < end; at++) {
        const bool toggles = at + 1 < end && at[0] == (k->in_comment ? '*' : '/') &&
                             at[1] == (k->in_comment ? '/' : '*');
        if (toggles) {
            k->in_comment = !k->in_comment;
            at++;
        } else if (!k->in_comment && !isspace((unsigned char)*at)) {
            break;
        }
    }
    return at;
}

static size_t word_length(const char *at, const char *end)
{
    const char *c = at;
    while (c < end && (isalnum((unsigned char)*c) || (*c && strchr("_.$@\\()", *c))))
        c++;
    return c - at;
}

/* Notes a block comment that the rest of the line leaves open. */
static void skip_rest(marker *k, const char *at, const char *end)
{
    for (bool in_string = false; at < end; at++) {
        at = in_string ? at : skip_space(k, at, end);
        if (at >= end || (!in_string && (*at == ';' || hd_amd_starts_with(at, "//"))))
            return;
        in_string ^= *at == '"';
        at += in_string && *at == '\\';
    }
}

static bool is_word(const char *at, size_t length, const char *word)
{
    return length == strlen(word) && strncasecmp(at, word, length) == 0;
}

static const char *quoted(marker *k, const char *at, const char *end)
{
    const char *open = memchr(at, '"', end - at);
    const char *close = open ? memchr(open + 1, '"', end - open - 1) : NULL;
    return close ? hd_copy(k->arena, open + 1, close - open - 1) : "";
}

static bool open_include(marker *k, const char *path)
{
    struct stat status;
    FILE *in =
        stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size < MAX_MARKED_BYTES
            ? fopen(path, "r")
            : NULL;
    if (!in)
        return false;
    char *text = hd_alloc(k->arena, status.st_size + 1);
    const size_t size = fread(text, 1, status.st_size, in);
    fclose(in);
    hd_push(k->arena, k->files, (open_file){path, text, text, text + size});
    return true;
}

/* One that is not found stays a directive: it may stand in a false `.if`. */
static bool include(marker *k, const char *name)
{
    if (k->files.count > MAX_INCLUDE_DEPTH)
        return false;
    for (uint32_t i = 0; i < k->files.count; i++) {
        const char *slash = strrchr(k->files.at[i].path, '/');
        if (strcmp(slash ? slash + 1 : k->files.at[i].path, name) == 0 && i + 1 < k->files.count)
            return false;
    }
    if (open_include(k, name) ||
        open_include(k, hd_format(k->arena, "%s/%s",
                                  hd_amd_folder_of(k->arena, hd_last(k->files).path), name)))
        return true;
    hd_foreach(k->file->options.include_folders, folder)
        if (open_include(k, hd_format(k->arena, "%s/%s", *folder, name)))
            return true;
    return false;
}

static void read_target(marker *k, const char *id)
{
    foreign_file *file = k->file;
    const char *chip = strstr(id, "-gfx");
    if (!chip)
        return;
    const size_t length = strcspn(++chip, ":+");
    if (!is_word(chip, length, file->options.chip))
        hd_fail(file->m, hd_new_loc(file->m, hd_last(k->files).path, hd_last(k->files).line, 0),
                "this file is for %.*s, not for %s", (int)length, chip, file->options.chip);
    size_t triple_length = chip - id;
    while (triple_length && id[triple_length - 1] == '-')
        triple_length--;
    file->triple = hd_copy(k->arena, id, triple_length);
    file->features = hd_format(k->arena, "%s%s",
                               strstr(chip, "sramecc+")   ? ",+sramecc"
                               : strstr(chip, "sramecc-") ? ",-sramecc"
                                                          : "",
                               strstr(chip, "xnack+")   ? ",+xnack"
                               : strstr(chip, "xnack-") ? ",-xnack"
                                                        : "");
    hd_amd_choose(&file->options.xnack, strstr(chip, "xnack+"));
}

static void read_wave_size(marker *k, const char *at, size_t length, const char *end)
{
    const char *value = at + length + strspn(at + length, " \t:=");
    if (value >= end || !isdigit((unsigned char)*value))
        return;
    const long number = strtol(value, NULL, 0);
    if (is_word(at, length, ".amdhsa_wavefront_size32"))
        hd_amd_choose(&k->file->options.wave64, number == 0);
    else if (is_word(at, length, ".wavefront_size") || is_word(at, length, "wavefront_size"))
        hd_amd_choose(&k->file->options.wave64, number == 64 || number == 6); /* or its logarithm */
}

/* Returns whether the line goes to the assembler. */
static bool follow_directive(marker *k, const char *at, size_t length, const char *end)
{
    static const char *const blocks[][2] = {
        {".amdhsa_kernel", ".end_amdhsa_kernel"},
        {".amdgpu_metadata", ".end_amdgpu_metadata"},
        {".amdgpu_pal_metadata", ".end_amdgpu_pal_metadata"},
        {".amd_kernel_code_t", ".end_amd_kernel_code_t"},
    };
    for (size_t i = 0; i < HD_COUNT(blocks); i++)
        if (is_word(at, length, blocks[i][0]))
            k->block_end = blocks[i][1];
    if (is_word(at, length, ".macro"))
        k->macro_depth++;
    if ((is_word(at, length, ".endm") || is_word(at, length, ".endmacro")) && k->macro_depth)
        k->macro_depth--;
    if (is_word(at, length, ".amdgcn_target"))
        read_target(k, quoted(k, at, end));
    return !is_word(at, length, ".ident") &&
           !(is_word(at, length, ".include") && include(k, quoted(k, at, end)));
}

static void copy_out(marker *k, const char *from, const char *to)
{
    hd_append(k->arena, &k->out, from, to - from);
}

static void add_mark(marker *k, const open_file *in, const char *line, const char *statement)
{
    foreign_file *file = k->file;
    const source_line found = {hd_new_loc(file->m, in->path, in->line, 0), k->files.count == 1,
                               k->macro_depth > 0, line - in->start, statement - in->start};
    char mark[32];
    hd_append(k->arena, &k->out, mark,
              snprintf(mark, sizeof mark, ".ident \"%u\"\n", file->lines.count));
    hd_push(k->arena, file->lines, found);
}

static void mark_line(marker *k, const char *line, const char *end)
{
    const char *at = skip_space(k, line, end);
    size_t length = word_length(at, end);
    if (k->block_end) {
        read_wave_size(k, at, length, end);
        k->block_end = is_word(at, length, k->block_end) ? NULL : k->block_end;
        copy_out(k, line, end);
        return;
    }
    while (length && at[length + strspn(at + length, " \t")] == ':') {
        at = skip_space(k, strchr(at, ':') + 1, end);
        length = word_length(at, end);
    }

    copy_out(k, line, at);
    const bool is_control =
        *at == '.' && (!strncasecmp(at, ".end", 4) || !strncasecmp(at, ".el", 3));
    if (length && !is_control)
        add_mark(k, &hd_last(k->files), line, at);
    if (at < end && *at != '#')
        skip_rest(k, at, end);
    if (!length || *at != '.' || follow_directive(k, at, length, end))
        copy_out(k, at, end);
    else if (k->in_comment)
        hd_fail(k->file->m, hd_last(k->file->lines).loc, "end this line's comment on the line");
}

hd_bytes hd_amd_mark_source(foreign_file *file)
{
    marker k = {file, &file->m->arena};
    const char *text = (const char *)file->bytes.at;
    const size_t byte_order_mark = hd_amd_starts_with(text, "\xef\xbb\xbf") ? 3 : 0;
    hd_push(k.arena, k.files,
            (open_file){file->m->places.at[0].file, text, text + byte_order_mark,
                        text + file->bytes.count});
    hd_push(k.arena, file->lines, (source_line){0});
    while (k.files.count) {
        open_file *in = &hd_last(k.files);
        if (in->at >= in->end) {
            k.files.count--;
            continue;
        }
        const char *line = in->at, *end = line + strcspn(line, "\r\n");
        end += end[0] == '\r' && end[1] == '\n';
        in->at = end + 1;
        in->line++;
        mark_line(&k, line, end);
        hd_push(k.arena, k.out, '\n');
        if (k.out.count > MAX_MARKED_BYTES)
            hd_fail(file->m, 0, "with its includes it has more than %d bytes", MAX_MARKED_BYTES);
    }
    return k.out;
}
