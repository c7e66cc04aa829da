/* The implicit arguments and the dispatch packet, through which amdgcn code reads its launch. */
#include "importer.h"

/* Besides the sysvals. */
enum { GRID_SIZE_X = HD_NUM_SYSVALS, NOTHING = GRID_SIZE_X + 3 };

/* `count` values of `bytes` each, from consecutive sources. */
typedef struct launch_field {
    uint8_t offset, bytes, count, source;
} launch_field;

/* Work-groups are whole, so the remainders at 18 are zero. */
static const launch_field implicit_args[] = {
    {0, 4, 3, HD_NUM_GROUPS_X},
    {12, 2, 3, HD_GROUP_SIZE_X},
    {18, 2, 11, NOTHING},
    {40, 8, 3, HD_GLOBAL_OFFSET_X},
    {64, 2, 1, HD_WORK_DIM},
    {66, 2, 3, NOTHING},
    {0},
};
static const launch_field implicit_args_before_v5[] = {{0, 8, 3, HD_GLOBAL_OFFSET_X}, {0}};
static const launch_field dispatch_packet[] = {
    {0, 2, 1, NOTHING},  {2, 2, 1, HD_WORK_DIM},  {4, 2, 3, HD_GROUP_SIZE_X},
    {10, 2, 1, NOTHING}, {12, 4, 3, GRID_SIZE_X}, {0},
};

/* As in llc, a module that does not say is of the current version. */
static bool is_before_v5(importer *im)
{
    const char *name = "amdhsa_code_object_version";
    LLVMMetadataRef flag = LLVMGetModuleFlag(im->unit->source, name, strlen(name));
    if (!flag)
        return false;
    LLVMValueRef node = LLVMMetadataAsValue(LLVMGetModuleContext(im->unit->source), flag);
    LLVMValueRef version = NULL;
    if (LLVMIsAValueAsMetadata(node))
        LLVMGetMDNodeOperands(node, &version);
    return LLVMIsAConstantInt(version) && LLVMConstIntGetZExtValue(version) < 500;
}

static hd_ref read_source(importer *im, unsigned source)
{
    if (source < HD_NUM_SYSVALS)
        return im_read_sysval(im, source);
    hd_ref groups = im_read_sysval(im, HD_NUM_GROUPS_X + source - GRID_SIZE_X);
    return hd_int(&im->b, HD_OP_MUL, groups,
                  im_read_sysval(im, HD_GROUP_SIZE_X + source - GRID_SIZE_X));
}

/* Up to 8 bytes, extended with zeros; HD_NONE if some of them are not known. */
static hd_ref read_bytes(importer *im, const launch_field *field, uint32_t offset, unsigned bytes)
{
    hd_ref result = hd_imm(0);
    for (const launch_field *f = field; bytes == 8 && f->bytes; f++)
        if (f->bytes == 8 && offset % 8 == 0 && offset - f->offset < 8u * f->count)
            return read_source(im, f->source + (offset - f->offset) / 8);
    if (bytes == 8) {
        hd_ref low = read_bytes(im, field, offset, 4), high = read_bytes(im, field, offset + 4, 4);
        return low.kind == HD_NONE || high.kind == HD_NONE ? hd_none() : hd_pair(&im->b, low, high);
    }
    for (unsigned done = 0, take; done < bytes; done += take) {
        while (field->bytes &&
               offset + done >= field->offset + (unsigned)field->bytes * field->count)
            field++;
        if (!field->bytes)
            return hd_none();
        unsigned index = (offset + done - field->offset) / field->bytes;
        unsigned skip = (offset + done - field->offset) % field->bytes;
        take = HD_MIN(bytes - done, HD_MIN(field->bytes, 4u) - skip % 4);
        if (field->source == NOTHING)
            continue;
        hd_ref part = hd_word(&im->b, read_source(im, field->source + index), skip / 4);
        if (take < HD_MIN(field->bytes, 4))
            part = hd_bit_field(&im->b, part, skip % 4 * 8, 8 * take, false);
        result = hd_int(&im->b, HD_OP_OR, result, hd_int_imm(&im->b, HD_OP_SHL, part, 8 * done));
    }
    return result;
}

hd_ref im_load_launch(importer *im, scalar pointer, unsigned bytes)
{
    const launch_field *fields = pointer.space == DISPATCH_PACKET ? dispatch_packet
                                 : is_before_v5(im)               ? implicit_args_before_v5
                                                                  : implicit_args;
    hd_ref offset = im_use(im, pointer);
    hd_ref result = hd_imm_of(&im->b, bytes == 8 ? HD_I64 : HD_I32, 0), candidate;
    if (offset.kind == HD_IMM) {
        result = read_bytes(im, fields, offset.value, bytes);
        if (result.kind == HD_NONE)
            im_fail(im, "byte %d of the %s is not supported", (int)offset.value,
                    fields == dispatch_packet ? "dispatch packet" : "implicit arguments");
        return result;
    }

    /* A run-time index: any of the places where a value of this size could start. */
    for (uint32_t at = 0; (candidate = read_bytes(im, fields, at, bytes)).kind != HD_NONE;
         at += bytes)
        if (!hd_is_imm(candidate, 0))
            result = hd_choose(&im->b, hd_test_imm(&im->b, HD_EQ, offset, at), candidate, result);
    return result;
}
