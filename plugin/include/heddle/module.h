/* A module, its data, and the description of a kernel that writers and the simulator share. */
#ifndef HEDDLE_MODULE_H
#define HEDDLE_MODULE_H

#include "heddle/support.h"

#include <stdio.h>

typedef struct hd_func hd_func;
typedef struct hd_module hd_module;

typedef enum hd_file {
    HD_FILE_LANE,    /* a word for each lane: VGPR, R */
    HD_FILE_UNIFORM, /* a word for the wave: SGPR, UR, shared. Lane masks live here on AMD. */
    HD_FILE_PRED,    /* a bit for each lane; at the generic stage, every boolean */
    HD_FILE_UPRED,   /* a bit for the wave */
    HD_FILE_BARRIER, /* a convergence barrier */
    HD_FILE_STATE,   /* other machine state, never allocated: SCC, a0 */
    HD_NUM_FILES
} hd_file;

/* What a launch tells a kernel: X(ID, name, words). x, y and z are consecutive. */
/* clang-format off */
#define HD_SYSVALS(X) \
    X(LOCAL_ID_X, "local_id_x", 1) \
    X(LOCAL_ID_Y, "local_id_y", 1) \
    X(LOCAL_ID_Z, "local_id_z", 1) \
    X(LANE_ID, "lane_id", 1) /* it and those above differ between lanes */ \
    X(GROUP_ID_X, "group_id_x", 1) \
    X(GROUP_ID_Y, "group_id_y", 1) \
    X(GROUP_ID_Z, "group_id_z", 1) \
    X(GROUP_SIZE_X, "group_size_x", 1) \
    X(GROUP_SIZE_Y, "group_size_y", 1) \
    X(GROUP_SIZE_Z, "group_size_z", 1) \
    X(NUM_GROUPS_X, "num_groups_x", 1) \
    X(NUM_GROUPS_Y, "num_groups_y", 1) \
    X(NUM_GROUPS_Z, "num_groups_z", 1) \
    X(GLOBAL_OFFSET_X, "global_offset_x", 2) \
    X(GLOBAL_OFFSET_Y, "global_offset_y", 2) \
    X(GLOBAL_OFFSET_Z, "global_offset_z", 2) \
    X(WORK_DIM, "work_dim", 1) \
    X(CONST_BASE, "const_base", 2) \
    X(DATA_BASE, "data_base", 2) /* of the module's segments */ \
    X(LOCAL_WINDOW, "local_window", 2) \
    X(PRIVATE_WINDOW, "private_window", 2) /* flat addresses */
/* clang-format on */

typedef enum hd_sysval {
#define X(id, ...) HD_##id,
    HD_SYSVALS(X)
#undef X
        HD_NUM_SYSVALS
} hd_sysval;

unsigned hd_sysval_size(hd_sysval sysval);

typedef enum hd_param_kind {
    HD_PARAM_VALUE,  /* bytes, as they lie in memory */
    HD_PARAM_BUFFER, /* a global address */
    HD_PARAM_LOCAL,  /* a local address of 4 or 8 bytes: the launch puts it past `local_bytes` */
    HD_PARAM_HIDDEN, /* a system value that the launch fills in; these come last */
} hd_param_kind;

typedef struct hd_param {
    const char *name; /* or null */
    hd_param_kind kind;
    hd_sysval sysval;
    uint32_t offset, size;
    uint32_t pointee_align; /* of a local one */
} hd_param;

typedef struct hd_kernel {
    const char *name;
    uint32_t loc; /* hd_loc */
    hd_vec(hd_param) params;
    uint32_t param_bytes, param_align;
    uint32_t local_bytes;             /* static; `extern __shared__` starts here */
    uint32_t private_bytes;           /* for each lane, spills included */
    uint32_t max_group_size;          /* 0 if not stated */
    uint32_t group_size[3];           /* required; zeros if not stated */
    uint32_t flush_denormals;         /* f32: the source allows it. Keeping them is right too. */
    uint32_t registers[HD_NUM_FILES]; /* from allocation on: highest used + 1 */
    uint32_t spills[HD_NUM_FILES];    /* registers' worth of spill instructions */
    uint64_t abi;                     /* the target's own: which registers are preloaded, say */
    hd_indices constants;             /* literals that the launch puts in a constant file */
} hd_kernel;

/* Module variables lie in two segments of global memory. */
typedef enum hd_segment_id { HD_CONST_SEGMENT, HD_DATA_SEGMENT, HD_NUM_SEGMENTS } hd_segment_id;

typedef struct hd_symbol {
    const char *name;
    uint32_t offset, size;
} hd_symbol;

/* The loader adds the address of segment `to` to the eight bytes at `offset`. */
typedef struct hd_reloc {
    uint32_t offset;
    hd_segment_id to;
} hd_reloc;

typedef struct hd_segment {
    hd_bytes bytes;
    uint32_t align;
    uint64_t address;          /* in a binary that was read: where its code expects the segment */
    hd_vec(hd_symbol) symbols; /* those visible to the host */
    hd_vec(hd_reloc) relocs;
} hd_segment;

/* A place in a source file: an index into the module's `places`. 0 is the input as a whole. */
typedef uint32_t hd_loc;

typedef struct hd_place {
    const char *file;
    uint32_t line, column; /* 0 if unknown */
} hd_place;

struct hd_module {
    const struct hd_target *target; /* may be null while all is generic */
    hd_vec(hd_func *) funcs;
    hd_segment segments[HD_NUM_SEGMENTS];
    hd_vec(hd_place) places;
    bool relocatable;  /* write an object for a linker, where the target has one */
    bool as_written;   /* set before reading: unoptimised input is not handed to LLVM's passes */
    const char *error; /* after a failure: "file:line: error: ...", without a newline */
    hd_arena arena;
    void *recovery;
    const struct hd_tuning *tuning; /* while passes run */
    const void *task;               /* in the copy that hd_work_on_funcs gives a function */
};

hd_module *hd_new_module(const char *file_name, const struct hd_target *target);
void hd_free_module(hd_module *m);

/* `file` must live as long as the module. */
hd_loc hd_new_loc(hd_module *m, const char *file, uint32_t line, uint32_t column);
const char *hd_describe_loc(hd_module *m, hd_loc loc); /* "file:line:column" */

/* Runs `work`. If it fails, returns false with `m->error` set; the module is then good only for
 * freeing. Failure is a jump, so `work` must own nothing but arena memory. Calls may nest. */
bool hd_try(hd_module *m, void (*work)(hd_module *m, void *data), void *data);

HD_NORETURN void hd_fail(hd_module *m, hd_loc loc, const char *format, ...) HD_PRINTF(3, 4);

/* Passes on the failure of an inner hd_try. */
HD_NORETURN void hd_fail_again(hd_module *m);

/* Calls `work` for each function, on up to `threads` threads, and fails as the first function that
 * fails does. `work` may read `f->module`, allocate there and fail; to change it, see below. */
typedef void hd_func_work(hd_func *f, void *data);
void hd_work_on_funcs(hd_module *m, unsigned threads, hd_func_work *work, void *data);

/* The module, for a pass that adds data to it. With threads it waits until the functions before f
 * are done, so the result is the same. Failures must still go to `f->module`. */
hd_module *hd_edit_module(hd_func *f);

/* The offset of the hidden parameter for a system value, which is added if it is new. */
uint32_t hd_hidden_param(hd_func *f, hd_sysval sysval);

#endif
