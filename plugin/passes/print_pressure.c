/* Prints the live words beside each instruction. */
#include "heddle/liveness.h"
#include "heddle/pass.h"

static bool print_pressure(hd_func *f)
{
    const hd_liveness *live = hd_get_liveness(f);
    const uint32_t *lane = hd_pressure(live, HD_FILE_LANE, &f->scratch);
    const uint32_t *uniform = hd_pressure(live, HD_FILE_UNIFORM, &f->scratch);
    FILE *out = hd_tuning_of(f)->report;

    hd_foreach_block(f, B) {
        uint32_t position = live->block_start[B->index];
        fprintf(out, "%4u %4u  ", lane[position], uniform[position]);
        hd_print_block_name(out, B);
        fputs(":\n", out);
        hd_foreach_in_block(B, I) {
            position += 2;
            fprintf(out, "%4u %4u      ", lane[position + 1], uniform[position + 1]);
            hd_print_instr(out, f, I);
            fputc('\n', out);
        }
    }
    return false;
}

HD_PASS("print-pressure", print_pressure,
        .summary = "print the live per-lane and uniform words after each instruction",
        .stages = HD_AT_SSA);
