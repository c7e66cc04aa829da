/* What the importer's files share. docs/input.md says what it accepts.
 *
 * Each LLVM value becomes a list of scalars, so vectors and aggregates cost no instructions. A
 * scalar stays symbolic for as long as it can: a constant is emitted where it is used, and a
 * pointer carries its constant offset until an access takes it. */
#ifndef HEDDLE_IMPORTER_H
#define HEDDLE_IMPORTER_H

#include "heddle/compile.h"
#include "heddle/expand.h"

#include <llvm-c/Core.h>
#include <llvm-c/Target.h>

#pragma GCC visibility push(hidden)

enum {
    MAX_KERNEL_WORK = 1 << 21, /* instructions after inlining and scalarising */
    MAX_MODULE_WORK = 1 << 23,
    MAX_NESTING = 256, /* of types and of constants */
    MAX_SCALARS = 1 << 16,
    MAX_INTEGER_BITS = 1 << 13,
    MAX_SEGMENT_BYTES = 1 << 28,
    MAX_STORAGE_BYTES = 1 << 24, /* local or private, where no target says less */
};

/* ---- Scalars and values ---- */

typedef enum scalar_kind { INTEGER, FLOAT, BFLOAT, POINTER } scalar_kind;

/* What is known of a scalar. Where two meet, what is known of both still holds. */
enum {
    ZEROS_ABOVE = 1 << 0, /* an integer's carrier is extended with zeros */
    SIGNS_ABOVE = 1 << 1, /* or with its sign */
    NOT_NULL = 1 << 2,
    READ_ONLY = 1 << 3, /* points to memory that nothing writes during the launch */
};

/* Besides hd_space: structures that describe an AMD launch. Loads from them become sysvals. */
enum { IMPLICIT_ARGS = HD_PARAM + 1, DISPATCH_PACKET };

/* Its value is `ref` + `addend`, where HD_NONE counts as zero. The carrier is a boolean for one
 * bit, and one or two words up to 64 bits; a longer integer is an array of words. A pointer is
 * carried as an address in the space that it really points to, where a short null is -1. */
typedef struct scalar {
    union {
        hd_ref ref;
        const hd_ref *words;
    };
    uint64_t addend;
    uint16_t bits;
    uint8_t kind, known;
    uint8_t space;    /* HD_NO_SPACE while a pointer is undefined */
    uint8_t declared; /* the space that a pointer's type names */
} scalar;

typedef struct value {
    scalar *at;
    uint32_t count;
} value;

/* The scalars of an LLVM type, all undefined, and the bit where each lies in memory. */
typedef struct layout {
    scalar *shapes;
    uint64_t *offsets;
    uint32_t count;
    bool is_sized; /* these two are for im_size_of */
    uint64_t size;
} layout;

typedef struct table {
    struct entry {
        const void *key;
        union {
            void *data;
            value value;
        };
    } *entries;
    uint32_t count, capacity;
} table;

/* ---- Calls of what LLVM or a library defines ---- */

typedef struct importer importer;

enum { MAX_ARGS = 8 };

typedef struct call {
    LLVMValueRef site;
    const char *name; /* of its row */
    unsigned count;
    scalar arg[MAX_ARGS]; /* one element of each argument */
    scalar result;        /* undefined, of the element's type */
    unsigned element;
    unsigned field; /* of a result that is a structure */
    int variant;
    uint16_t fast_math; /* flags: only an operation that is the whole result may take them */
} call;

/* `each` is called for each element of the result, or once if there is none; `whole` takes vectors
 * as they are. With neither, the call does nothing and has no result. */
typedef struct intrinsic {
    const char *name; /* without "llvm." and type suffixes, or a prefix and "*"; null ends a list */
    scalar (*each)(importer *im, const call *c);
    int variant;
    value (*whole)(importer *im, const call *c);
} intrinsic;

extern const intrinsic im_integer_intrinsics[], im_float_intrinsics[], im_maths_intrinsics[];
extern const intrinsic im_amdgcn_intrinsics[], im_nvvm_intrinsics[];

/* ---- The importer ---- */

typedef enum dialect { AMDGCN, NVPTX, SPIR } dialect;

/* Where a function lies in a .ll file. */
typedef struct text_function {
    const char *name;
    uint32_t line;
    hd_indices instruction_lines;
} text_function;

typedef hd_vec(text_function) text_functions;

/* The input or a library. Each has a context of its own, so they share no type and no constant. */
typedef struct unit {
    const char *path; /* of a library */
    LLVMMemoryBufferRef file;
    LLVMContextRef own_context;
    LLVMModuleRef source;
    LLVMTargetDataRef data_layout;
    dialect dialect;
    unsigned fpmath_kind, invariant_kind;
} unit;

typedef struct source_block {
    LLVMBasicBlockRef source;
    const uint32_t *lines; /* of its instructions, or null */
    const char *label;     /* for a kernel */
    bool seen;
    bool is_loop_header; /* an edge comes from it or from a later block */
    /* The rest is for the copy that is being inlined. */
    hd_block *block;
    bool done;
    uint32_t place; /* among the predecessors of the block whose phis are being filled */
    hd_block *gate; /* what the edges of the current switch go through */
} source_block;

typedef struct definition {
    LLVMValueRef value;
    unit *unit;
} definition;

typedef struct source_function {
    hd_vec(source_block *) order; /* the reachable blocks in reverse post-order */
    const text_function *text;
    bool has_loop, active;
    /* What a declaration stands for: one of these. */
    const intrinsic *intrinsic;
    definition definition;
} source_function;

struct importer {
    hd_builder b;
    hd_module *m;
    const hd_input *input;
    unit main, *unit;         /* the input, and the one that is being read */
    hd_vec(unit *) libraries; /* those that were linked, then the maths library */
    uint32_t num_linked;
    bool links_maths;
    hd_arena arena;
    table facts;                  /* about types, functions, blocks, variables and phis */
    hd_vec(definition) unwritten; /* variables that have a place but no contents yet */
    hd_names file_names;
    hd_vec(const char *) files;
    uint32_t module_work, nesting;
    LLVMValueRef current; /* the instruction, function or variable that a refusal names */
    LLVMMetadataRef last_place;

    /* One kernel. */
    LLVMValueRef kernel;
    hd_arena scratch;
    table values;
    hd_vec(source_block *) origins; /* by block: whose terminator it ends with */
    hd_indices frozen;              /* the numbers of the values that a `freeze` has read */
    hd_instr *prologue;      /* a marker: code before it is emitted once and seen everywhere */
    hd_instr *dynamic_local; /* the start of `extern __shared__`, which is known last */
    hd_ref segment_base[HD_NUM_SEGMENTS];
    uint32_t attempt, work, private_top, dynamic_local_align;
    uint16_t fast_math; /* of the current instruction */
    bool has_flat_access, has_dead_code;
    bool escapes;       /* a local or private address has been made flat */
    bool copies_params; /* parameters that are passed in memory get a private copy */
    bool retry;         /* a guess about a pointer was wrong */
};

/* module.c */
void im_import(hd_module *m, const hd_input *input, LLVMModuleRef source, text_functions text);
void im_describe_unit(importer *im, unit *u);
hd_builder im_enter_prologue(importer *im); /* returns the cursor to go back to */

/* attributes.c */
LLVMAttributeRef im_attribute(LLVMValueRef function_or_call, unsigned index, const char *name);
const char *im_string_attribute(importer *im, LLVMValueRef function, const char *name);
LLVMValueRef *im_kernel_metadata(importer *im, const char *name, unsigned count);
uint32_t im_number_in(LLVMValueRef operand); /* of such metadata; or 0 */
void im_read_attributes(importer *im, hd_kernel *kernel);

/* parameters.c */
void im_import_params(importer *im);

/* storage.c */
uint32_t im_reserve_private(importer *im, uint64_t size, unsigned align);
uint32_t im_reserve_local(importer *im, uint64_t size, unsigned align, const char *name);

/* read.c: `is_lazy` leaves the bodies of bitcode functions to im_read_body */
LLVMModuleRef im_parse(hd_module *m, const hd_input *input, LLVMContextRef context,
                       const char *name, bool is_lazy);
void im_read_body(importer *im, definition function);

/* optimise.c */
bool im_is_unoptimised(LLVMModuleRef source);
hd_bytes im_optimise(hd_module *m, LLVMModuleRef source);

/* libraries.c: a function or variable of this name; its value is null if there is none */
definition im_find_linked(importer *im, const char *name);
scalar im_call_maths(importer *im, const char *name, const scalar *args, unsigned count);
void im_open_libraries(importer *im);
void im_close_libraries(importer *im);

/* builtins.c: null if the function is not one that it knows */
const intrinsic *im_find_builtin(importer *im, LLVMValueRef function, const char *name);

/* places.c */
text_functions im_scan_text(hd_arena *arena, const char *text, size_t size);
const char *im_name(importer *im, LLVMValueRef v);
void im_locate(importer *im, LLVMValueRef v, uint32_t text_line);
uint32_t im_label_blocks(importer *im, LLVMValueRef function); /* returns its instructions */
hd_loc im_locate_function(importer *im, LLVMValueRef function);
_Noreturn void im_fail(importer *im, const char *format, ...) HD_PRINTF(2, 3);

/* types.c */
const layout *im_layout(importer *im, LLVMTypeRef type);
uint64_t im_size_of(importer *im, LLVMTypeRef type);

/* constants.c: im_value calls it once for each */
value im_constant_value(importer *im, LLVMValueRef constant);

/* values.c */
void im_make_room(hd_arena *arena, table *t, uint32_t count);
struct entry *im_entry(hd_arena *arena, table *t, const void *key); /* zeroed if it is new */
void *im_fact(importer *im, const void *key, size_t size);          /* likewise */
void im_count_work(importer *im, uint64_t amount);
void im_descend(importer *im); /* into a type or a constant; the caller takes `nesting` back */
value im_new_value(importer *im, uint32_t count);
value im_undefined(importer *im, LLVMTypeRef type);
value im_value(importer *im, LLVMValueRef v);
void im_define(importer *im, LLVMValueRef v, value x);
scalar im_operand(importer *im, LLVMValueRef user, unsigned index);
hd_ref im_use(importer *im, scalar x);
scalar im_select(importer *im, hd_ref condition, scalar x, scalar y);

static inline source_block *im_block_info(importer *im, LLVMBasicBlockRef block)
{
    return im_fact(im, block, sizeof(source_block));
}

static inline bool is_wide(scalar x)
{
    return x.bits > 64;
}

static inline bool is_constant(scalar x)
{
    return !is_wide(x) && x.ref.kind == HD_NONE;
}

static inline unsigned word_count(unsigned bits)
{
    return (bits + 31) / 32;
}

/* A scalar of the same type as `like`. */
static inline scalar with_ref(scalar like, hd_ref ref)
{
    like.ref = ref.kind == HD_IMM ? hd_none() : ref;
    like.addend = ref.kind == HD_IMM ? ref.value & hd_low_mask(like.bits) : 0;
    like.known = 0;
    return like;
}

static inline scalar integer(unsigned bits, hd_ref ref)
{
    return with_ref((scalar){.bits = bits}, ref);
}

/* The same bits as another kind of number. */
static inline scalar as_kind(scalar x, scalar_kind kind)
{
    x.kind = kind;
    return x;
}

/* integers.c */
typedef enum extension { ANY_BITS, WITH_ZEROS = ZEROS_ABOVE, WITH_SIGN = SIGNS_ABOVE } extension;

scalar im_constant(importer *im, unsigned bits, int64_t n);
hd_ref im_extended(importer *im, scalar x, extension how);
const hd_ref *im_words(importer *im, scalar x, extension how);
scalar im_from_words(importer *im, unsigned bits, const hd_ref *words);
scalar im_resize(importer *im, scalar x, unsigned bits, extension how);
hd_ref im_word(importer *im, scalar x, extension how); /* resized to 32 bits */
scalar im_arithmetic(importer *im, unsigned op, scalar x, scalar y, unsigned wrap_flags);
scalar im_binary(importer *im, unsigned op, scalar x, scalar y);
scalar im_binary_imm(importer *im, unsigned op, scalar x, int64_t y);
hd_ref im_compare(importer *im, hd_cond cond, scalar x, scalar y);
hd_ref im_compare_imm(importer *im, hd_cond cond, scalar x, int64_t y);
scalar im_count_bits(importer *im, unsigned op, scalar x);

/* floats.c */
hd_type im_float_type(scalar x); /* what it is computed in */
scalar im_float_constant(scalar like, double x);
scalar im_float_n(importer *im, unsigned op, const scalar *args, size_t count);
#define im_float(im, op, ...)                                                                      \
    im_float_n(im, op, (const scalar[]){__VA_ARGS__},                                              \
               sizeof((const scalar[]){__VA_ARGS__}) / sizeof(scalar))
hd_ref im_float_compare(importer *im, unsigned outcomes, scalar x, scalar y);
scalar im_convert(importer *im, unsigned op, scalar x, scalar to);

/* pointers.c */
scalar im_pointer_shape(importer *im, unsigned address_space);
scalar im_pointer(scalar shape, unsigned space, hd_ref base, uint64_t offset);
scalar im_null(importer *im, scalar shape);
scalar im_in_space(importer *im, scalar p, unsigned space);
scalar im_meet(scalar x, scalar y); /* the shape that holds either */
scalar im_cast_pointer(importer *im, scalar p, scalar shape);
scalar im_to_bits(importer *im, scalar x);
scalar im_from_bits(importer *im, scalar x, scalar shape);
scalar im_advance(importer *im, scalar p, scalar index, uint64_t stride);
hd_ref im_compare_pointers(importer *im, hd_cond cond, scalar p, scalar q);
value im_element_address(importer *im, LLVMValueRef gep);

/* variables.c */
scalar im_variable(importer *im, LLVMValueRef variable);
void im_write_variables(importer *im);
bool im_is_visible(LLVMValueRef global);

/* memory.c */
typedef struct memory_access {
    scalar pointer;
    unsigned align;
    uint16_t flags;
    uint8_t order, scope;
} memory_access;

value im_reinterpret(importer *im, value x, const layout *to);
value im_load(importer *im, memory_access from, const layout *type);
void im_store(importer *im, memory_access to, const layout *type, value x);
scalar im_load_scalar(importer *im, memory_access from, scalar shape);
void im_store_scalar(importer *im, memory_access to, scalar x);
void im_copy(importer *im, memory_access to, memory_access from, scalar length, bool may_overlap);
scalar im_private_copy(importer *im, memory_access from, LLVMTypeRef type);
void im_fill(importer *im, memory_access to, scalar byte, scalar length);
hd_ref im_describe_access(importer *im, hd_instr *I, memory_access at, unsigned bytes, bool writes);

/* atomics.c */
memory_access im_access_of(importer *im, LLVMValueRef instruction, unsigned pointer_operand);
void im_fence(importer *im, hd_order order, hd_scope scope);
void im_barrier(importer *im, hd_scope scope); /* with the fences that CUDA and OpenCL imply */
value im_atomic(importer *im, memory_access at, LLVMAtomicRMWBinOp op, value operand);
scalar im_compare_exchange(importer *im, memory_access at, scalar expected, scalar desired);
value im_atomic_instruction(importer *im, LLVMValueRef instruction, LLVMOpcode opcode);

/* instructions.c */
uint16_t im_fast_math(importer *im, LLVMValueRef v, LLVMOpcode opcode);
hd_ref im_predicate(importer *im, unsigned predicate, scalar x, scalar y);
value im_compute(importer *im, LLVMValueRef v, LLVMOpcode opcode);

/* calls.c */
const source_function *im_callee(importer *im, LLVMValueRef site);
value im_call_intrinsic(importer *im, LLVMValueRef site, const intrinsic *which);
const intrinsic *im_intrinsic_named(const char *name); /* exactly as its row is; or null */
scalar im_sysval(importer *im, const call *c);
hd_ref im_read_sysval(importer *im, hd_sysval sysval);
scalar im_first_argument(importer *im, const call *c);
scalar im_points_into(importer *im, const call *c);

/* integer_intrinsics.c */
scalar im_integer_operation(importer *im, const call *c);
scalar im_multiply_high(importer *im, const call *c);
scalar im_clamp_to(importer *im, scalar x, unsigned bits, bool is_signed);
scalar im_multiply_24(importer *im, const call *c);

/* float_intrinsics.c */
scalar im_float_operation(importer *im, const call *c);
scalar im_minimum(importer *im, unsigned op, scalar x, scalar y); /* a NaN wins */
scalar im_float_class(importer *im, const call *c);
scalar im_frexp(importer *im, const call *c);
scalar im_saturate(importer *im, unsigned op, scalar x, scalar to);

/* maths.c */
scalar im_maths(importer *im, const call *c); /* any function of libm, by its name */
scalar im_sincos(importer *im, const call *c);
scalar im_with_denormals(importer *im, unsigned op, scalar x); /* an approximate operation */

/* wave.c */
unsigned im_assumed_lanes(importer *im);
hd_scope im_wave_scope(importer *im); /* the narrowest that holds an assumed wave */
scalar im_wave_barrier(importer *im, const call *c);
hd_ref im_lane(importer *im);
scalar im_ballot(importer *im, hd_ref condition);
scalar im_shuffle(importer *im, scalar x, hd_ref lane);
scalar im_read_first(importer *im, scalar x);

/* launch.c */
hd_ref im_load_launch(importer *im, scalar pointer, unsigned bytes);

/* phis.c */
void im_meet_all(importer *im, value *shapes, value x); /* an empty `shapes` becomes x's */
scalar im_new_phi(importer *im, scalar shape);
void im_set_source(importer *im, scalar phi, uint32_t place, scalar x);
value im_start_phi(importer *im, source_block *block, LLVMValueRef phi);
void im_fill_phis(importer *im, const source_block *block);

/* freeze.c */
scalar im_freeze(importer *im, scalar x);
void im_settle_frozen(importer *im); /* once the kernel's phis are filled */

/* blocks.c */
void im_find_blocks(importer *im, LLVMValueRef function, source_function *body);
hd_block *im_new_block(importer *im, const char *name);
void im_enter_block(importer *im, hd_block *B);

/* branches.c: `br` or `switch` */
void im_import_branch(importer *im, source_block *from, LLVMValueRef terminator);

/* control.c */
void im_import_body(importer *im, LLVMValueRef kernel);
scalar im_inline(importer *im, definition function, const scalar *args, unsigned count);

#pragma GCC visibility pop
#endif
