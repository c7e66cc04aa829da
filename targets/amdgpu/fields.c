/* Where the fields of each encoding lie on each chip, and those within DPP controls and waits. */
#include "encoding.h"

/* clang-format off */
#define SCALAR_DST [F_DST] = {16, 7}
#define SHORT_SRC0 [F_SRC0] = {0, 9}
#define LONG_FIELDS [F_DST] = {0, 8}, [F_ABS] = {8, 3}, [F_CLAMP] = {15, 1}, [F_SRC0] = {32, 9}, \
    [F_SRC1] = {41, 9}, [F_SRC2] = {50, 9}, [F_NEG] = {61, 3}
#define VOP3(match) {match, 0xfc000000, 8, {LONG_FIELDS, [F_OP] = {16, 10}, [F_SDST] = {8, 7}, \
    [F_OP_SEL] = {11, 4}, [F_OMOD] = {59, 2}}}
#define VOP3P(match) {match, 0xff800000, 8, {LONG_FIELDS, [F_OP] = {16, 7}, [F_OP_SEL] = {11, 3}, \
    [F_OP_SEL_HI2] = {14, 1}, [F_OP_SEL_HI] = {59, 2}}}
#define SDWA {0, 0, 8, {[F_SRC0] = {32, 8}, [F_DST_SEL] = {40, 3}, [F_UNUSED] = {43, 2}, \
    [F_CLAMP] = {45, 1}, [F_OMOD] = {46, 2}, [F_SDST] = {40, 7}, [F_HAS_SDST] = {47, 1}, \
    [F_SEL0] = {48, 8}, [F_SEL1] = {56, 8}}}
#define SMEM(match, ...) {match, 0xfc000000, 8, {[F_BASE] = {0, 6}, [F_DST] = {6, 7}, [F_OP] = {18, 8}, \
    [F_IMM] = {32, 21}, [F_SOFFSET] = {57, 7}, __VA_ARGS__}}
#define VECTOR_MEMORY(match, ...) {match, 0xfc000000, 8, {[F_ADDRESS] = {32, 8}, [F_DATA0] = {40, 8}, \
    __VA_ARGS__}}
#define DS(...) VECTOR_MEMORY(0xd8000000, [F_IMM] = {0, 16}, [F_DATA1] = {48, 8}, [F_DST] = {56, 8}, \
    __VA_ARGS__)
#define FLAT(...) VECTOR_MEMORY(0xdc000000, [F_OP] = {18, 7}, [F_BASE] = {48, 7}, [F_DST] = {56, 8}, \
    __VA_ARGS__)
#define OLD_FLAT(...) FLAT([F_SEGMENT] = {14, 2}, [F_GLC] = {16, 1}, [F_SLC] = {17, 1}, __VA_ARGS__)
#define MUBUF(...) VECTOR_MEMORY(0xe0000000, [F_IMM] = {0, 12}, [F_GLC] = {14, 1}, [F_OP] = {18, 7}, \
    [F_DST] = {40, 8}, [F_BASE] = {48, 5}, [F_SOFFSET] = {56, 8}, __VA_ARGS__)

#define ALL_CHIPS \
    [AMD_IN_SOP1] = {0xbe800000, 0xff800000, 4, {[F_SRC0] = {0, 8}, [F_OP] = {8, 8}, SCALAR_DST}}, \
    [AMD_IN_SOPC] = {0xbf000000, 0xff800000, 4, {[F_SRC0] = {0, 8}, [F_SRC1] = {8, 8}, [F_OP] = {16, 7}}}, \
    [AMD_IN_SOPP] = {0xbf800000, 0xff800000, 4, {[F_IMM] = {0, 16}, [F_OP] = {16, 7}}}, \
    [AMD_IN_SOPK] = {0xb0000000, 0xf0000000, 4, {[F_IMM] = {0, 16}, SCALAR_DST, [F_SRC0] = {16, 7}, [F_OP] = {23, 5}}}, \
    [AMD_IN_SOP2] = {0x80000000, 0xc0000000, 4, {[F_SRC0] = {0, 8}, [F_SRC1] = {8, 8}, SCALAR_DST, [F_OP] = {23, 7}}}, \
    [AMD_IN_VOP1] = {0x7e000000, 0xfe000000, 4, {SHORT_SRC0, [F_OP] = {9, 8}, [F_DST] = {17, 8}}}, \
    [AMD_IN_VOPC] = {0x7c000000, 0xfe000000, 4, {SHORT_SRC0, [F_SRC1] = {9, 8}, [F_OP] = {17, 8}}}, \
    [AMD_IN_VOP2] = {0x00000000, 0x80000000, 4, {SHORT_SRC0, [F_SRC1] = {9, 8}, [F_DST] = {17, 8}, [F_OP] = {25, 6}}}

#define GFX9 ALL_CHIPS, [AMD_IN_VOP3] = VOP3(0xd0000000), [AMD_IN_VOP3P] = VOP3P(0xd3800000), [AMD_IN_SDWA] = SDWA, \
    [AMD_IN_SMEM] = SMEM(0xc0000000, [F_HAS_SOFFSET] = {14, 1}, [F_GLC] = {16, 1}, [F_HAS_IMM] = {17, 1})
#define RDNA ALL_CHIPS, [AMD_IN_VOP3] = VOP3(0xd4000000), [AMD_IN_VOP3P] = VOP3P(0xcc000000), \
    [AMD_IN_DS] = DS([F_OP] = {18, 8})

const amd_layout hd_amd_layouts[AMD_NUM_CHIPS][AMD_NUM_ENCODINGS] = {
    [AMD_GFX900] = {GFX9,
        [AMD_IN_DS] = DS([F_OP] = {17, 8}),
        [AMD_IN_FLAT] = OLD_FLAT([F_IMM] = {0, 13}),
        [AMD_IN_MUBUF] = MUBUF([F_HAS_ADDRESS] = {12, 1}, [F_SLC] = {17, 1})},
    [AMD_GFX942] = {GFX9,
        [AMD_IN_DS] = DS([F_OP] = {17, 8}, [F_ACC] = {25, 1}),
        [AMD_IN_FLAT] = OLD_FLAT([F_IMM] = {0, 13}, [F_HAS_ADDRESS] = {13, 1}, [F_DLC] = {25, 1}, [F_ACC] = {55, 1}),
        [AMD_IN_MUBUF] = MUBUF([F_HAS_ADDRESS] = {12, 1}, [F_DLC] = {15, 1}, [F_SLC] = {17, 1}, [F_ACC] = {55, 1})},
    [AMD_GFX1030] = {RDNA,
        [AMD_IN_SDWA] = SDWA,
        [AMD_IN_SMEM] = SMEM(0xf4000000, [F_DLC] = {14, 1}, [F_GLC] = {16, 1}),
        [AMD_IN_FLAT] = OLD_FLAT([F_IMM] = {0, 12}, [F_DLC] = {12, 1}),
        [AMD_IN_MUBUF] = MUBUF([F_HAS_ADDRESS] = {12, 1}, [F_DLC] = {15, 1}, [F_SLC] = {54, 1})},
    [AMD_GFX1100] = {RDNA,
        [AMD_IN_VOPD] = {0xc8000000, 0xfc000000, 8, {SHORT_SRC0, [F_SRC1] = {9, 8}, [F_OP_Y] = {17, 5}, [F_OP] = {22, 4},
            [F_SRC0_Y] = {32, 9}, [F_SRC1_Y] = {41, 8}, [F_DST_Y] = {49, 7}, [F_DST] = {56, 8}}},
        [AMD_IN_SMEM] = SMEM(0xf4000000, [F_DLC] = {13, 1}, [F_GLC] = {14, 1}),
        [AMD_IN_FLAT] = FLAT([F_IMM] = {0, 13}, [F_DLC] = {13, 1}, [F_GLC] = {14, 1}, [F_SLC] = {15, 1},
            [F_SEGMENT] = {16, 2}, [F_HAS_ADDRESS] = {55, 1}),
        [AMD_IN_MUBUF] = MUBUF([F_SLC] = {12, 1}, [F_DLC] = {13, 1}, [F_HAS_ADDRESS] = {54, 1})},
};
/* clang-format on */

/* Sets of chips. */
enum { GFX942 = 1 << AMD_GFX942, OLD = 1 << AMD_GFX900 | GFX942, ALL = 0xff, NEW = ALL & ~OLD };

const amd_dpp_kind hd_amd_dpp_kinds[] = {
    {"quad_perm", 0, 0xff, ALL},
    {"row_shl", AMD_ROW_SHL + 1, AMD_ROW_SHL + 15, ALL, true},
    {"row_shr", AMD_ROW_SHR + 1, AMD_ROW_SHR + 15, ALL, true},
    {"row_ror", AMD_ROW_ROR + 1, AMD_ROW_ROR + 15, ALL, true},
    {"wave_shl:1", AMD_WAVE_SHL, AMD_WAVE_SHL, OLD},
    {"wave_rol:1", AMD_WAVE_ROL, AMD_WAVE_ROL, OLD},
    {"wave_shr:1", AMD_WAVE_SHR, AMD_WAVE_SHR, OLD},
    {"wave_ror:1", AMD_WAVE_ROR, AMD_WAVE_ROR, OLD},
    {"row_mirror", AMD_ROW_MIRROR, AMD_ROW_MIRROR, ALL},
    {"row_half_mirror", AMD_ROW_HALF_MIRROR, AMD_ROW_HALF_MIRROR, ALL},
    {"row_bcast:15", AMD_ROW_BCAST15, AMD_ROW_BCAST15, OLD},
    {"row_bcast:31", AMD_ROW_BCAST31, AMD_ROW_BCAST31, OLD},
    {"row_newbcast", AMD_ROW_SHARE, AMD_ROW_SHARE + 15, GFX942, true},
    {"row_share", AMD_ROW_SHARE, AMD_ROW_SHARE + 15, NEW, true},
    {"row_xmask", AMD_ROW_XMASK, AMD_ROW_XMASK + 15, NEW, true},
    {NULL},
};

const amd_dpp_kind *hd_amd_dpp_kind(const hd_func *f, const hd_instr *I)
{
    const unsigned control = hd_amd_mode(I, AMD_DPP_CONTROL);
    for (const amd_dpp_kind *kind = hd_amd_dpp_kinds; kind->name; kind++) {
        if (control >= kind->first && control <= kind->last && kind->chips >> f->target->chip & 1)
            return kind;
    }
    return NULL;
}

/* From the lowest bit up, gfx11 has expcnt at 0, lgkmcnt at 4 and vmcnt at 10. Older chips have
 * four bits of vmcnt at 0, expcnt at 4, lgkmcnt at 8, and two more of vmcnt at 14. */
uint32_t hd_amd_pack_wait(const hd_func *f, amd_wait wait)
{
    const unsigned vm = HD_MIN(wait.vm, 63), exp = HD_MIN(wait.exp, 7);
    const unsigned lgkm = HD_MIN(wait.lgkm, hd_amd_is_gfx9(f) ? 15U : 63U);
    if (hd_amd_is_gfx11(f))
        return vm << 10 | lgkm << 4 | exp;
    return vm >> 4 << 14 | lgkm << 8 | exp << 4 | (vm & 15);
}

amd_wait hd_amd_unpack_wait(const hd_func *f, uint32_t bits)
{
    if (hd_amd_is_gfx11(f))
        return (amd_wait){.vm = bits >> 10 & 63, .exp = bits & 7, .lgkm = bits >> 4 & 63};
    return (amd_wait){.vm = (bits >> 14 & 3) << 4 | (bits & 15),
                      .exp = bits >> 4 & 7,
                      .lgkm = bits >> 8 & (hd_amd_is_gfx9(f) ? 15 : 63)};
}
