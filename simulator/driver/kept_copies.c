/* Without PyTorch, device memory reads as zeros, except that small copies from the host are kept,
 * so that lengths and indices make the round trip.
 *
 * Any kernel may have overwritten a kept copy, and a caching allocator may have reused its bytes
 * without our seeing. So once a kernel has been launched, a copy is returned only if it is read
 * whole. Scalars under 8 bytes are not returned even then: a stale float, read as the int that
 * counts a kernel's results, would make the program ask for gigabytes. */
#include "driver/kept_copies.h"

#include <stdlib.h>
#include <string.h>

#include "common/value_tracker.h"
#include "driver/memory.h"

enum { SMALLEST_LASTING_COPY = 8 };
#define MOST_KEPT_BYTES (16 * MIB)

struct kept_copy {
    struct range range;
    uint64_t kernels_before;
    TAILQ_ENTRY(kept_copy) link;
    unsigned char bytes[];
};

static struct range_set by_address;
static TAILQ_HEAD(, kept_copy) by_age = TAILQ_HEAD_INITIALIZER(by_age);
static size_t kept_bytes;
static uint64_t kernels;
static unsigned char scratch[LARGEST_KEPT_COPY];

void kept_copies_note_kernel(void)
{
    kernels++;
}

static void drop(struct kept_copy *copy)
{
    range_set_remove(&by_address, &copy->range);
    TAILQ_REMOVE(&by_age, copy, link);
    kept_bytes -= sizeof *copy + copy->range.size;
    free(copy);
}

void kept_copies_forget(CUdeviceptr start, size_t size)
{
    for (struct kept_copy *copy; (copy = range_set_find(&by_address, start, size));)
        drop(copy);
}

void kept_copies_write(CUdeviceptr start, const void *bytes, size_t size)
{
    kept_copies_forget(start, size);
    if (size > LARGEST_KEPT_COPY)
        return;
    if (kept_bytes > MOST_KEPT_BYTES) {
        while (kept_bytes > MOST_KEPT_BYTES / 2) {
            struct range oldest = TAILQ_FIRST(&by_age)->range;
            kept_copies_forget(oldest.start, oldest.size);
        }
    }
    struct kept_copy *copy = zeroed(sizeof *copy + size);
    copy->range = (struct range){start, size};
    copy->kernels_before = kernels;
    memcpy(copy->bytes, bytes, size);
    range_set_add(&by_address, &copy->range);
    TAILQ_INSERT_TAIL(&by_age, copy, link);
    kept_bytes += sizeof *copy + size;
}

static bool is_trusted(const struct kept_copy *copy, struct range read)
{
    return copy->kernels_before == kernels ||
           (copy->range.start == read.start && copy->range.size == read.size &&
            read.size >= SMALLEST_LASTING_COPY);
}

/* Writes what is known of `part` into the buffer of the whole read. */
static void gather(unsigned char *buffer, struct range read, struct range part)
{
    const struct kept_copy *copy = range_set_find(&by_address, part.start, part.size);
    if (!copy)
        return;
    uint64_t start = larger(part.start, copy->range.start);
    uint64_t end = smaller(range_end(&part), range_end(&copy->range));
    if (is_trusted(copy, read))
        memcpy(buffer + (start - read.start), copy->bytes + (start - copy->range.start),
               end - start);
    gather(buffer, read, (struct range){part.start, start - part.start});
    gather(buffer, read, (struct range){end, range_end(&part) - end});
}

void kept_copies_read(void *to, CUdeviceptr from, size_t size)
{
    memset(to, 0, size);
    gather(to, (struct range){from, size}, (struct range){from, size});
}

void kept_copies_copy(CUdeviceptr to, CUdeviceptr from, size_t size)
{
    if (size <= LARGEST_KEPT_COPY && range_set_find(&by_address, from, size)) {
        kept_copies_read(scratch, from, size);
        kept_copies_write(to, scratch, size);
    } else {
        kept_copies_forget(to, size);
    }
}

void kept_copies_fill(CUdeviceptr to, uint32_t pattern, size_t size)
{
    if (pattern == 0 || size > LARGEST_KEPT_COPY) {
        kept_copies_forget(to, size);
        return;
    }
    fill_with_pattern(scratch, pattern, size);
    kept_copies_write(to, scratch, size);
}
