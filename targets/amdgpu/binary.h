/* What the writers and the reader of code objects share. */
#ifndef HEDDLE_AMDGPU_BINARY_H
#define HEDDLE_AMDGPU_BINARY_H

#include "amdgpu.h"
#include "heddle/elf.h"

/* Whether the hardware itself points a wave at its scratch memory. */
static inline bool hd_amd_has_architected_scratch(const hd_func *f)
{
    return f->target->chip == AMD_GFX942 || f->target->chip == AMD_GFX1100;
}

static inline unsigned hd_amd_max_group_size(const hd_func *f)
{
    return hd_largest_group(f) ? hd_largest_group(f) : f->target->max_group_size;
}

bool hd_amd_is_preloaded(const hd_func *f, amd_preload which);
unsigned hd_amd_user_sgprs(const hd_func *f);
unsigned hd_amd_preloaded_sgprs(const hd_func *f);

/* More bits of `kernel.abi`, for a kernel that was read from a code object: only what its
 * descriptor enables is preloaded, and the descriptor's count of user SGPRs follows. */
enum { AMD_DESCRIBED = AMD_NUM_PRELOADS, AMD_USER_SGPRS, AMD_USER_SGPRS_BITS = 5 };

/* And one for a function that was read with the kernels that call it. */
enum { AMD_CALLEE = AMD_USER_SGPRS + AMD_USER_SGPRS_BITS };

static inline bool hd_amd_is_kernel(const hd_func *f)
{
    return !(f->kernel.abi >> AMD_CALLEE & 1);
}

/* By system value; the name is null where there is no such parameter. */
typedef struct amd_hidden {
    const char *name;
    uint8_t offset, size;
} amd_hidden;

extern const amd_hidden hd_amd_hidden[HD_NUM_SYSVALS];

/* ---- Kernel descriptors and metadata ---- */

typedef struct amd_usage {
    unsigned vgprs, sgprs; /* the highest used, plus one */
    unsigned all_sgprs;    /* with VCC and the others that come out of the same file */
    unsigned segments;     /* a bit for each whose address the code asks for */
} amd_usage;

/* These sweep over the code. The second gives one for each function, in the module's arena. */
amd_usage hd_amd_usage(const hd_func *f);
const amd_usage *hd_amd_usages(hd_module *m);

typedef struct amd_descriptor {
    uint32_t local_bytes, private_bytes, param_bytes, reserved0;
    int64_t entry_offset; /* from the descriptor to the code */
    uint32_t reserved1[5];
    uint32_t rsrc3, rsrc1, rsrc2;
    uint32_t properties; /* the high half is the preloading of arguments */
    uint32_t reserved2;
} amd_descriptor;

_Static_assert(sizeof(amd_descriptor) == 64, "as the loader reads it");

enum { AMD_CODE_ALIGN = 256, AMD_METADATA_NOTE = 32 };

/* In `properties`. */
enum { AMD_WAVE32_BIT = 10, AMD_DYNAMIC_STACK_BIT, AMD_PRELOADED_ARGUMENTS_SHIFT = 16 };

/* In `rsrc1`, one less than the granules of VGPRs; and in `rsrc2`. */
enum { AMD_VGPR_GRANULES = 63, AMD_HAS_PRIVATE_MEMORY = 1 };

/* With `out`, it also prints the directives from which the assembler makes the same. */
amd_descriptor hd_amd_descriptor(const hd_func *f, amd_usage usage, uint32_t code_bytes, FILE *out);

/* The value of `kernel.abi` that a descriptor states. */
uint64_t hd_amd_described_abi(const hd_func *f, const amd_descriptor *descriptor);
unsigned hd_amd_vgpr_granule(const hd_func *f);

/* The `.value_kind` of each kind of parameter but the hidden one. */
extern const char *const hd_amd_param_kinds[HD_PARAM_HIDDEN];

hd_bytes hd_amd_pack_metadata(hd_module *m, const amd_usage *usages);
void hd_amd_print_metadata(FILE *out, hd_module *m, const amd_usage *usages);

/* Adds a function for each kernel that the metadata describes. */
void hd_amd_read_metadata(hd_module *m, const uint8_t *bytes, size_t size);

/* ---- Code objects ---- */

enum {
    AMD_RELOC_ABSOLUTE = 3,
    AMD_RELOC_DISTANCE = 5,
    AMD_RELOC_DISTANCE_LOW = 10,
    AMD_RELOC_DISTANCE_HIGH = 11,
    AMD_RELOC_RELATIVE = 13,
};

void hd_amd_link_object(hd_module *m, hd_elf *elf);

/* In `e_flags`. */
enum { AMD_MACHINE = 0xff, AMD_XNACK_ANY = 0x100, AMD_XNACK_ON = 0x300, AMD_SRAMECC_ANY = 0x400 };

/* By chip: the value of AMD_MACHINE. */
extern const uint8_t hd_amd_machines[AMD_NUM_KNOWN_CHIPS];

/* Instruction prefetch runs past the last kernel, so this word fills some cache lines there. */
typedef struct amd_padding {
    uint32_t word, align, bytes;
} amd_padding;

amd_padding hd_amd_end_padding(const hd_target *target);

/* Whether the module has this segment: data, or code that asks for its address. */
bool hd_amd_has_segment(const hd_module *m, const amd_usage *usages, hd_segment_id id);

/* Fails if one is out of reach, as it may be without `amd-far-branches`. */
void hd_amd_check_branches(const hd_func *f, uint32_t code_bytes);

void hd_amd_write_text(FILE *out, hd_module *m);
hd_bytes hd_amd_write_binary(hd_module *m);
bool hd_amd_read_binary(hd_module *m, const uint8_t *bytes, size_t size);

#endif
