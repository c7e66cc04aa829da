/* Puts spill slots in private memory, or in parts of per-lane registers, and emits their accesses.
 */
#include "homes.h"

static unsigned per_holder(const homes *h, hd_file file)
{
    return HD_MAX(h->model->files[file].spills_per_holder, 1);
}

static void find_spare_registers(homes *h)
{
    const hd_register_file *lanes = &h->model->files[HD_FILE_LANE];
    unsigned reg = h->f->kernel.registers[HD_FILE_LANE], limit = hd_register_limit(h->f);
    h->first_temporary = reg;
    for (reg += h->model->spill_temporaries; reg < limit; reg++)
        if (!is_reserved(lanes, physical(lanes, HD_FILE_LANE, reg).value))
            hd_push(&h->f->scratch, h->spare, reg);
}

void hd_ra_lay_out_homes(homes *h, const uint32_t num_slots[HD_NUM_FILES])
{
    uint32_t wanted[HD_NUM_FILES] = {0}, total = 0;
    for (hd_file file = 0; file < HD_NUM_FILES; file++) {
        h->areas[file].count = num_slots[file];
        h->has_slots |= num_slots[file] != 0;
        if (num_slots[file] || h->model->files[file].has_no_move)
            wanted[file] = (num_slots[file] + SPARE_SLOTS - 1) / per_holder(h, file) + 1;
        total += file == HD_FILE_LANE ? 0 : wanted[file];
    }
    if (!total && !wanted[HD_FILE_LANE])
        return;
    find_spare_registers(h);

    /* If the holders do not suffice, the first spare register ferries the rest to memory. */
    uint32_t next = total > h->spare.count ? 1 : 0;
    uint32_t offset = hd_align_up(h->f->kernel.private_bytes, 4);
    for (hd_file file = 0; file < HD_NUM_FILES; file++) {
        slot_area *area = &h->areas[file];
        uint32_t left = file == HD_FILE_LANE || next > h->spare.count ? 0 : h->spare.count - next;
        area->first_holder = next;
        area->num_holders = HD_MIN(wanted[file], left);
        area->offset = offset;
        next += area->num_holders;
        offset += 4 * (wanted[file] - area->num_holders);
    }
}

static hd_ref use_lane_registers(homes *h, unsigned first, unsigned count)
{
    uint32_t *used = &h->f->kernel.registers[HD_FILE_LANE];
    *used = HD_MAX(*used, first + count);
    hd_ref r = physical(&h->model->files[HD_FILE_LANE], HD_FILE_LANE, first);
    r.size = count;
    return r;
}

static hd_ref spare_register(homes *h, uint32_t i)
{
    if (i >= h->spare.count)
        hd_fail_at(h->f, h->b->before, "no per-lane register is left to copy through");
    return use_lane_registers(h, h->spare.at[i], 1);
}

static hd_home memory_home(homes *h, uint32_t offset)
{
    hd_kernel *kernel = &h->f->kernel;
    kernel->private_bytes = HD_MAX(kernel->private_bytes, offset + 4);
    if (kernel->private_bytes > h->f->target->max_private_bytes)
        hd_fail_at(h->f, NULL, "spills need more than the %u bytes of private memory that %s has",
                   h->f->target->max_private_bytes, h->f->target->name);

    hd_home home = {.offset = offset};
    if (h->model->spill_temporaries)
        home.temporary = use_lane_registers(h, h->first_temporary, h->model->spill_temporaries);
    return home;
}

static void access_home(homes *h, hd_ref reg, const hd_home *home, bool stores)
{
    if (!h->model->spill || !h->model->reload)
        hd_fail_at(h->f, h->b->before, "out of registers, and %s cannot spill", h->f->target->name);
    h->f->kernel.spills[reg.file]++;
    (stores ? h->model->spill : h->model->reload)(h->b, reg, home);
}

void hd_ra_access_slot(homes *h, hd_ref reg, hd_ref slot, bool stores)
{
    const slot_area *area = &h->areas[slot.file];
    uint32_t number = slot.value - FIRST_SLOT, parts = per_holder(h, slot.file);
    uint32_t holder = number / parts;
    if (holder < area->num_holders) {
        hd_ref held_in = spare_register(h, area->first_holder + holder);
        access_home(h, reg, &(hd_home){.holder = held_in, .part = number % parts}, stores);
        return;
    }

    hd_home memory = memory_home(h, area->offset + 4 * (holder - area->num_holders));
    if (slot.file == HD_FILE_LANE) {
        access_home(h, reg, &memory, stores);
        return;
    }
    hd_home ferry = {.holder = spare_register(h, 0), .part = number % parts};
    memory.all_lanes = hd_graph_of(slot.file) == HD_WAVE_GRAPH;
    if (!stores || parts > 1)
        access_home(h, ferry.holder, &memory, false);
    access_home(h, reg, &ferry, stores);
    if (stores)
        access_home(h, ferry.holder, &memory, true);
}
