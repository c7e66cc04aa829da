/* Room in a kernel's private and local memory. */
#include "importer.h"

static uint32_t reserve(importer *im, uint32_t *top, uint64_t size, unsigned align, uint32_t limit,
                        const char *what)
{
    uint64_t offset = hd_align_up(*top, HD_MAX(align, 4));
    if (size > limit || offset + size > limit)
        im_fail(im, "too much %s: it needs %llu bytes, and the limit is %u", what,
                (unsigned long long)(offset + size), limit);
    *top = hd_align_up(offset + size, 4);
    return offset;
}

uint32_t im_reserve_private(importer *im, uint64_t size, unsigned align)
{
    uint32_t limit = im->m->target ? im->m->target->max_private_bytes : MAX_STORAGE_BYTES;
    uint32_t offset =
        reserve(im, &im->private_top, HD_MAX(size, 1), align, limit, "private memory");
    hd_kernel *kernel = &im->b.f->kernel;
    kernel->private_bytes = HD_MAX(kernel->private_bytes, im->private_top);
    return offset;
}

uint32_t im_reserve_local(importer *im, uint64_t size, unsigned align, const char *name)
{
    uint32_t limit = im->m->target ? im->m->target->max_local_bytes : MAX_STORAGE_BYTES;
    return reserve(im, &im->b.f->kernel.local_bytes, size, align, limit,
                   hd_format(&im->scratch, "local memory with '%s'", name));
}
