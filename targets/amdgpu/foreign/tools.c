/* Runs LLVM's assembler or disassembler, and passes on what it complains of. */
#include "foreign.h"
#include "heddle/process.h"

#include <stdlib.h>

/* After a bad operand, llvm-mc never returns from a quote or a comment that the file leaves open.
 * This last line closes either with an error, and is otherwise a comment. */
#define STOPPER "\n// \" */ ]\n"

static const char *wave_feature(const foreign_file *file)
{
    return file->target.wave_size == 64 ? "+wavefrontsize64" : "+wavefrontsize32";
}

static hd_process_result run_assembler(foreign_file *file, hd_bytes input)
{
    hd_arena *arena = &file->m->arena;
    hd_strings argv = {0};
    hd_push(arena, argv, hd_llvm_program(arena, "llvm-mc"));
    hd_push(arena, argv, hd_format(arena, "-triple=%s", file->triple));
    hd_push(arena, argv, hd_format(arena, "-mcpu=%s", file->target.name));
    hd_push(arena, argv, hd_format(arena, "-mattr=%s%s", wave_feature(file), file->features));
    hd_push(arena, argv,
            hd_format(arena, "-I=%s", hd_amd_folder_of(arena, file->m->places.at[0].file)));
    hd_foreach(file->options.include_folders, folder)
        hd_push(arena, argv, hd_format(arena, "-I=%s", *folder));
    if (file->needs_sizes)
        hd_push(arena, argv, "-show-encoding");
    hd_push(arena, argv, NULL);

    hd_bytes closed = {0};
    hd_append(arena, &closed, input.at, input.count);
    hd_append(arena, &closed, "\n\n" STOPPER, strlen("\n\n" STOPPER));
    return hd_run_program(arena, argv.at, closed);
}

/* `error` points into the first line of a message. */
static hd_loc place_of_error(hd_module *m, const char *errors, const char *error)
{
    const char *line = error;
    while (line > errors && line[-1] != '\n')
        line--;
    /* Within a macro, the place is on a later line, where the user's file is named. */
    const char *place =
        hd_amd_starts_with(line, "<instantiation>") ? strstr(error, "<stdin>:") : NULL;
    place = place ? place : line;
    const char *colon = strchr(place, ':');
    const char *name =
        *place == '<' ? m->places.at[0].file : hd_copy(&m->arena, place, colon - place);
    return hd_new_loc(m, name, strtol(colon + 1, NULL, 10), 0);
}

char *hd_amd_expand(foreign_file *file, hd_bytes marked)
{
    hd_module *m = file->m;
    hd_process_result result = run_assembler(file, marked);
    if (result.succeeded)
        return (char *)result.output.at;

    /* The file as it is gets the messages with the right line numbers. */
    const hd_process_result plain = run_assembler(file, file->bytes);
    const char *errors = plain.succeeded ? result.errors : plain.errors;
    const char *error = strstr(errors, ": error: ");
    if (!error || plain.succeeded)
        hd_fail(m, 0, "LLVM's assembler failed: %.*s", (int)strcspn(errors, "\n"), errors);
    if (hd_amd_starts_with(error + strcspn(error, "\n"), STOPPER))
        hd_fail(m, 0, "a quote or a comment is not closed");
    const char *message = error + strlen(": error: ");
    hd_fail(m, place_of_error(m, errors, error), "%.*s", (int)strcspn(message, "\n"), message);
}

char *hd_amd_disassemble(foreign_file *file)
{
    hd_arena *arena = &file->m->arena;
    const char *argv[] = {hd_llvm_program(arena, "llvm-objdump"), "--disassemble",
                          hd_format(arena, "--mattr=%s", wave_feature(file)), "-", NULL};
    const hd_process_result result = hd_run_program(arena, argv, file->bytes);
    if (!result.succeeded)
        hd_fail(file->m, 0, "LLVM's disassembler failed: %.*s", (int)strcspn(result.errors, "\n"),
                result.errors);
    return (char *)result.output.at;
}
