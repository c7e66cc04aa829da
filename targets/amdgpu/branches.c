/* The step to the final stage: terminators become branches on SCC or EXEC, or fall through. */
#include "amdgpu.h"
#include "heddle/select.h"

static hd_instr *emit_branch(hd_builder *b, unsigned op, hd_ref condition)
{
    if (op != HD_OP_BRANCH)
        op = op == HD_OP_RET ? AMD_S_ENDPGM : AMD_S_BRANCH;
    else if (condition.file == HD_FILE_STATE)
        op = condition.inv ? AMD_S_CBRANCH_SCC0 : AMD_S_CBRANCH_SCC1;
    else
        op = condition.inv ? AMD_S_CBRANCH_EXECZ : AMD_S_CBRANCH_EXECNZ;
    return hd_amd_emit_n(b, op, hd_none(), HD_NO_REFS);
}

static bool lower_branches(hd_func *f)
{
    hd_lower_branches(f, emit_branch);
    return true;
}

HD_PASS("amd-branches", lower_branches, .summary = "turn terminators into branches",
        .only_for = hd_amd_op_infos, .stages = HD_AT_ALLOCATED, .required = true);
