/* The global address space: where buffers, the module's data and the windows lie. */
#include "machine.h"

enum { MAX_IMAGE_BYTES = 1 << 30, BUFFER_ALIGN = 256 };

/* Buffers straddle a multiple of 2^32 where they can, so that a lost carry shows. */
static hd_region *add_region(hd_machine *machine, const char *name, uint8_t *bytes, size_t size,
                             size_t bytes_below)
{
    uint64_t base = ((uint64_t)machine->regions.count << HD_REGION_BITS) + ((uint64_t)1 << 32);
    hd_push(&machine->sim.arena, machine->regions,
            (hd_region){name, base - bytes_below, size, bytes, bytes});
    return &hd_last(machine->regions);
}

uint64_t hd_map_buffer(hd_machine *machine, const char *name, uint8_t *bytes, size_t size)
{
    hd_region *region =
        add_region(machine, name, bytes, size, size / 2 & ~(size_t)(BUFFER_ALIGN - 1));
    region->writable_to = size;
    return region->base;
}

uint64_t hd_sim_map(hd_sim *sim, const char *name, void *bytes, size_t size)
{
    return add_region((hd_machine *)sim, name, bytes, size, 0)->base;
}

/* The segments of a binary keep their distances from its code. */
static void map_image(hd_machine *machine)
{
    const hd_func *f = machine->sim.f;
    uint64_t size = 0;
    for (unsigned id = 0; id < HD_NUM_SEGMENTS; id++) {
        const hd_segment *segment = &f->module->segments[id];
        if (segment->address > MAX_IMAGE_BYTES)
            hd_fail_at(f, NULL, "its data lies past the first %d bytes", MAX_IMAGE_BYTES);
        if (segment->address)
            size = HD_MAX(size, segment->address + segment->bytes.count);
    }
    add_region(machine, "the module's data", hd_alloc(&machine->sim.arena, size), size, 0);
}

static uint8_t *map_segment(hd_machine *machine, hd_segment_id id)
{
    const hd_segment *segment = &machine->sim.f->module->segments[id];
    size_t size = segment->bytes.count;
    hd_region *region = &machine->regions.at[HD_IMAGE_REGION];
    if (!segment->address)
        region = add_region(machine, id == HD_CONST_SEGMENT ? "the constants" : "the variables",
                            hd_alloc(&machine->sim.arena, size), size, 0);
    if (id == HD_DATA_SEGMENT) {
        region->writable_from = segment->address;
        region->writable_to = segment->address + size;
    }
    machine->addresses.segments[id] = region->base + segment->address;
    return size ? memcpy(region->bytes + segment->address, segment->bytes.at, size) : NULL;
}

void hd_map_module(hd_machine *machine)
{
    const hd_func *f = machine->sim.f;

    /* No address is in the first, and each worker has its own local and private memory. */
    for (unsigned i = 0; i < HD_IMAGE_REGION; i++)
        add_region(machine, NULL, NULL, 0, 0);
    map_image(machine);

    uint8_t *bytes[HD_NUM_SEGMENTS];
    for (unsigned id = 0; id < HD_NUM_SEGMENTS; id++)
        bytes[id] = map_segment(machine, id);
    for (unsigned id = 0; id < HD_NUM_SEGMENTS; id++) {
        const hd_segment *segment = &f->module->segments[id];
        hd_foreach(segment->relocs, reloc) {
            uint64_t pointer;
            if (!bytes[id] || (uint64_t)reloc->offset + sizeof pointer > segment->bytes.count ||
                reloc->to >= HD_NUM_SEGMENTS)
                hd_fail_at(f, NULL, "a relocation lies outside its segment");
            memcpy(&pointer, bytes[id] + reloc->offset, sizeof pointer);
            pointer += machine->addresses.segments[reloc->to];
            memcpy(bytes[id] + reloc->offset, &pointer, sizeof pointer);
        }
    }
}

void hd_remember_buffers(hd_machine *machine)
{
    hd_foreach(machine->regions, region)
        if (region->writable_to)
            region->at_launch = hd_copy(&machine->sim.arena, region->bytes, region->size);
}
