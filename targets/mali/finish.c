/* From allocated to final code: branches, ends, and the register mode.
 *
 *    branch r4 -> then, join     =>     BRANCHZ.eq.reconverge r4, join
 *    ret                                NOP.end
 *
 * One sweep. */
#include "heddle/select.h"
#include "mali.h"

/* A jump is a branch on the constant zero. */
static hd_instr *emit_branch(hd_builder *b, unsigned op, hd_ref condition)
{
    if (op == HD_OP_RET) {
        hd_instr *end = hd_emit(b, MALI_NOP, 0, 0);
        end->control = MALI_END;
        return end;
    }
    bool if_zero = op == HD_OP_JUMP || condition.inv;
    if (op == HD_OP_JUMP || condition.kind == HD_IMM)
        condition = hd_imm(op != HD_OP_JUMP && condition.value ? UINT32_MAX : 0);

    hd_instr *branch = hd_build(b, MALI_BRANCHZ, HD_NO_REFS, HD_REFS(hd_plain(condition)));
    branch->mode = if_zero ? MALI_IF_ZERO : 0;
    branch->control = MALI_RECONVERGE;
    return branch;
}

static bool lower_branches(hd_func *f)
{
    if (f->kernel.registers[HD_FILE_LANE] > MALI_REGISTERS / 2)
        f->kernel.abi |= MALI_ABI_ALL_REGISTERS;
    hd_lower_branches(f, emit_branch);
    return true;
}

HD_PASS("mali-branches", lower_branches, .summary = "make branches, and choose the register mode",
        .stages = HD_AT_ALLOCATED, .required = true, .only_for = hd_mali_ops);
