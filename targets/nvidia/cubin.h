/* The numbers and names that NVIDIA adds to ELF. */
#ifndef HEDDLE_NVIDIA_CUBIN_H
#define HEDDLE_NVIDIA_CUBIN_H

#include "heddle/elf.h"
#include "nvidia.h"

enum {
    SHT_CUDA_INFO = SHT_LOPROC,
    SHT_CUDA_CALLGRAPH = SHT_LOPROC + 1,
    SHT_CUDA_REL_ACTION = SHT_LOPROC + 0xb,
    SHT_CUDA_COMPAT = SHT_LOPROC + 0x86,
    SHF_CUDA_UNIT_NOTE = 0x1000000,
    SHF_CUDA_TOOL_NOTE = 0x2000000,
    NT_CUDA_UNIT = 1000,
    NT_CUDA_TOOL = 2000,
    ELFOSABI_CUDA_13 = 0x41,
    CUDA_ABI_VERSION = 8,
    STO_CUDA_ENTRY = 0x10,
    STO_CUDA_RESERVED_SHARED = 0xa0,
    R_CUDA_64 = 2,
    R_CUDA_G64 = 4,
};

/* Fields, each a first bit and a width: of `e_flags`, and of a code section's `sh_info`. */
#define FLAGS_SM 8, 8
#define FLAGS_UNIT_NOTE 24, 8
#define TEXT_SYMBOL 0, 24
#define TEXT_REGISTERS 24, 8

/* An attribute starts with this. In FORMAT_BYTES, `value` is the length of what follows. */
typedef struct attribute {
    uint8_t format, id;
    uint16_t value;
} attribute;

enum { FORMAT_FLAG = 1, FORMAT_BYTE, FORMAT_HALF, FORMAT_BYTES };

enum {
    ATTR_MAX_THREADS = 0x05,
    ATTR_PARAM_CBANK = 0x0a,
    ATTR_REQNTID = 0x10,
    ATTR_FRAME_SIZE = 0x11,
    ATTR_MIN_STACK_SIZE = 0x12,
    ATTR_KPARAM_INFO = 0x17,
    ATTR_CBANK_PARAM_SIZE = 0x19,
    ATTR_MAXREG_COUNT = 0x1b,
    ATTR_EXIT_OFFSETS = 0x1c,
    ATTR_REGCOUNT = 0x2f,
    ATTR_SW2861232_WAR = 0x35,
    ATTR_SW_WAR = 0x36,
    ATTR_API_VERSION = 0x37,
    ATTR_NUM_BARRIERS = 0x4c,
    ATTR_SPARSE_MMA_MASK = 0x50,
    ATTR_MERCURY_ISA_VERSION = 0x5f,
};

/* KPARAM_INFO does not tell a pointer from a number, so a section of heddle's own says it. */
#define PARAMS_SECTION ".heddle.params"

typedef struct param_record {
    uint32_t symbol; /* the kernel's */
    uint32_t pointee_align;
    uint16_t offset, size;
    uint16_t kind, sysval;
} param_record;

/* Both segments lie in one section, each under a symbol. */
#define DATA_SECTION ".nv.global.init"
static const char *const segment_symbols[HD_NUM_SEGMENTS] = {"$heddle.const", "$heddle.data"};

#endif
