/* Gives a row to each register, value, constant and temporary as translation meets it. Row 0 is a
 * mask, so in the tables here 0 means "none yet". */
#include "machine.h"

static uint32_t new_rows(hd_machine *machine, unsigned count, hd_row row)
{
    for (unsigned i = 0; i < count; i++)
        hd_push(&machine->sim.arena, machine->rows, row);
    return machine->rows.count - count;
}

hd_row *hd_row_info(const hd_translator *t, uint32_t row)
{
    return &t->machine->rows.at[row];
}

static uint32_t poison_of(const hd_machine *machine, hd_file file)
{
    return file == HD_FILE_PRED || file == HD_FILE_UPRED ? machine->poison & 1 : machine->poison;
}

static hd_row row_of_file(const hd_machine *machine, hd_file file)
{
    return (hd_row){poison_of(machine, file), .uniform = !(machine->sim.lane_files >> file & 1)};
}

uint32_t hd_register_row(hd_machine *machine, hd_file file, unsigned number)
{
    hd_indices *rows = &machine->register_rows[file];
    hd_reserve(&machine->sim.arena, *rows, number + 1);
    rows->count = HD_MAX(rows->count, number + 1);
    if (!rows->at[number]) {
        rows->at[number] = new_rows(machine, 1, row_of_file(machine, file));
        hd_push(&machine->sim.arena, machine->poisoned_rows, rows->at[number]);
    }
    return rows->at[number];
}

uint32_t hd_constant_row(hd_translator *t, uint32_t word)
{
    hd_arena *arena = &t->machine->sim.arena;
    uint32_t *row = hd_name_slot(arena, &t->constant_rows, hd_copy(arena, &word, 4), 4);
    if (!*row)
        *row = new_rows(t->machine, 1, (hd_row){word, .constant = true, .uniform = true});
    return *row;
}

uint32_t hd_temporary_row(hd_translator *t, bool uniform)
{
    if (t->temporaries_used == t->temporaries.count)
        hd_push(&t->machine->sim.arena, t->temporaries, new_rows(t->machine, 1, (hd_row){0}));
    uint32_t row = t->temporaries.at[t->temporaries_used++];
    hd_row_info(t, row)->uniform = uniform;
    return row;
}

uint32_t hd_sysval_row(hd_machine *machine, hd_sysval sysval)
{
    if (!machine->sysval_rows[sysval])
        machine->sysval_rows[sysval] =
            new_rows(machine, 1, (hd_row){.uniform = sysval > HD_LANE_ID});
    return machine->sysval_rows[sysval];
}

static uint32_t value_row(hd_translator *t, hd_ref r, unsigned word)
{
    if (r.value >= t->num_values)
        return t->lifted_rows.at[r.value - t->num_values][word];
    if (!t->value_rows[r.value])
        t->value_rows[r.value] = new_rows(t->machine, r.size, row_of_file(t->machine, r.file));
    return t->value_rows[r.value] + word;
}

static uint32_t undefined_row(hd_translator *t, hd_file file)
{
    if (!t->undefined_rows[file])
        t->undefined_rows[file] =
            new_rows(t->machine, 1, (hd_row){poison_of(t->machine, file), .uniform = true});
    return t->undefined_rows[file];
}

/* Words past an operand's size are zero. */
uint32_t hd_operand_row(hd_translator *t, hd_ref r, unsigned word)
{
    if (word >= r.size || r.kind == HD_NONE)
        return hd_constant_row(t, 0);
    switch (r.kind) {
    case HD_IMM: return hd_constant_row(t, word ? (uint32_t)((int32_t)r.value >> 31) : r.value);
    case HD_REG: return hd_register_row(t->machine, r.file, r.value + word);
    case HD_SSA: return value_row(t, r, word);
    case HD_UNDEF: return undefined_row(t, r.file);
    default: hd_fail_at(t->lifter.f, t->lifter.I, "the target's simulator cannot read a slot");
    }
}

uint32_t *hd_new_row_list(hd_translator *t, unsigned count)
{
    return hd_new(&t->machine->sim.arena, uint32_t, count);
}

void hd_start_rows(hd_translator *t)
{
    t->value_rows = hd_new_row_list(t, t->num_values);
    new_rows(t->machine, HD_NUM_MASKS, (hd_row){UINT32_MAX});
    t->zero_row = hd_constant_row(t, 0);
}
