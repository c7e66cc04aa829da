/* OpenCL C, CUDA and HIP to LLVM bitcode, by running clang. */
#include "command.h"
#include "heddle/process.h"

language language_of(const char *path)
{
    static const char *const suffixes[] = {[OPENCL] = ".cl", [CUDA] = ".cu", [HIP] = ".hip"};
    for (language l = OPENCL; l <= HIP; l++)
        if (has_suffix(path, suffixes[l]))
            return l;
    return NOT_SOURCE;
}

/* ---- The command line. The chips that it names only choose the dialect, and for HIP the size of a
 * wave. ---- */

typedef struct command {
    hd_module *m;
    hd_strings words;
} command;

static void add_list(command *c, const char *const *words)
{
    for (; *words; words++)
        hd_push(&c->m->arena, c->words, *words);
}

#define add_words(c, ...) add_list(c, (const char *const[]){__VA_ARGS__, NULL})

/* Drivers take a plain `inline` function as defined. In C99 it is not, where clang keeps a call. */
static void add_opencl_words(command *c, const char *extensions)
{
    add_words(c, "-x", "cl", "-cl-std=CL2.0", "-cl-kernel-arg-info", "-fgnu89-inline",
              "--target=amdgcn-amd-amdhsa", "-Xclang",
              hd_format(&c->m->arena, "-cl-ext=%s", extensions));
}

/* heddle's own headers stand in for the vendors' toolkits. */
static void add_offload_words(command *c, language l)
{
    const char *headers = hd_format(&c->m->arena, "%s/share/heddle/include", install_prefix(c->m));
    add_words(c, "--offload-device-only", "-nogpuinc", "-fno-math-errno", "-isystem", headers,
              "-include", "heddle_gpu.h");

    bool wave64 = c->m->target && c->m->target->wave_size >= 64;
    if (l == CUDA)
        add_words(c, "-x", "cuda", "--offload-arch=sm_80", "--cuda-feature=+ptx80",
                  "-Wno-unknown-cuda-version");
    else
        add_words(c, "-x", "hip", "--no-gpu-bundle-output",
                  wave64 ? "--offload-arch=gfx900" : "--offload-arch=gfx1100");
}

static hd_strings clang_command(hd_module *m, const invocation *call, language l,
                                const char *extensions)
{
    command c = {m};
    add_words(&c, hd_llvm_program(&m->arena, "clang"), "-O2", "-gline-tables-only",
              "-fno-discard-value-names", "-c", "-emit-llvm", "-nogpulib");
    if (l == OPENCL)
        add_opencl_words(&c, extensions);
    else
        add_offload_words(&c, l);
    hd_foreach(call->clang_args, word)
        add_words(&c, *word);

    bool looks_like_option = call->input[0] == '-';
    add_words(&c, "-o", "-",
              looks_like_option ? hd_format(&m->arena, "./%s", call->input) : call->input);
    return c.words;
}

/* As a shell would need it. */
static void print_word(const char *word)
{
    static const char harmless[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789+-=_./,:";
    if (*word && !word[strspn(word, harmless)]) {
        fputs(word, stderr);
        return;
    }
    fputc('\'', stderr);
    for (; *word; word++)
        if (*word == '\'')
            fputs("'\\''", stderr);
        else
            fputc(*word, stderr);
    fputc('\'', stderr);
}

/* ---- Running it ---- */

static hd_process_result run_clang(hd_module *m, const invocation *call, language l,
                                   const char *extensions)
{
    hd_strings words = clang_command(m, call, l, extensions);
    for (uint32_t i = 0; call->verbose && i < words.count; i++) {
        print_word(words.at[i]);
        fputc(i + 1 < words.count ? ' ' : '\n', stderr);
    }
    hd_push(&m->arena, words, NULL);
    return hd_run_program(&m->arena, words.at, (hd_bytes){0});
}

/* What a driver for the target would offer. Portable code asks for these by #ifdef, and without
 * cl_khr_fp64 a literal such as 0.1 is a float. */
static const char *opencl_extensions(hd_module *m)
{
    static const char everywhere[] =
        "-all,+cl_khr_byte_addressable_store,+cl_khr_fp16,"
        "+cl_khr_global_int32_base_atomics,+cl_khr_global_int32_extended_atomics,"
        "+cl_khr_local_int32_base_atomics,+cl_khr_local_int32_extended_atomics,"
        "+cl_khr_int64_base_atomics,+cl_khr_int64_extended_atomics,"
        "+__opencl_c_int64,+__opencl_c_generic_address_space,"
        "+__opencl_c_program_scope_global_variables,"
        "+__opencl_c_atomic_order_acq_rel,+__opencl_c_atomic_order_seq_cst,"
        "+__opencl_c_atomic_scope_device,+__opencl_c_atomic_scope_all_devices";
    bool has_f64 = !m->target || m->target->has_f64;
    return hd_format(&m->arena, "%s%s", everywhere, has_f64 ? ",+cl_khr_fp64" : "");
}

hd_bytes compile_source(hd_module *m, const invocation *call, language l)
{
    hd_process_result clang = run_clang(m, call, l, opencl_extensions(m));

    /* A file that needs more may still have kernels that do not, or get the rest by --link. */
    if (!clang.succeeded && l == OPENCL)
        clang = run_clang(m, call, l, "+all");
    fputs(clang.errors, stderr);
    if (!clang.succeeded)
        hd_fail(m, 0, "clang could not compile it");
    return clang.output;
}
