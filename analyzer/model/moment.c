#include "model/moment.h"

struct bookmark *bookmark_create(struct device *device)
{
    struct bookmark *bookmark = memory_zeroed(1, sizeof *bookmark);

    bookmark->device = device;
    bookmark->sums = device->sums;
    array_push(&device->bookmarks, bookmark);
    return bookmark;
}

void bookmark_destroy(struct bookmark *bookmark)
{
    struct device *device = bookmark->device;

    array_for_each (entry, &device->bookmarks) {
        if (*entry == bookmark) {
            *entry = device->bookmarks.items[--device->bookmarks.count];
            break;
        }
    }
    array_free(&bookmark->gone_blocks);
    array_free(&bookmark->gone_spans);
    free(bookmark);
}

void bookmark_move(struct bookmark *bookmark, const struct model *model)
{
    bookmark->at = (struct instant){model->event_number, model->time, (uint32_t)model->stack,
                                    bookmark->device->phase};
    bookmark->sums = bookmark->device->sums;
    bookmark->gone_blocks.count = 0;
    bookmark->gone_spans.count = 0;
}

void bookmarks_keep_span(struct device *device, const struct span *span)
{
    array_for_each (bookmark, &device->bookmarks) {
        if (span->born <= (*bookmark)->at.event_number)
            array_push(&(*bookmark)->gone_spans, *span);
    }
}

static int by_block_place(const void *left, const void *right)
{
    const struct block *first = left;
    const struct block *second = right;

    if (first->pool != second->pool)
        return COMPARE(first->pool, second->pool);
    if (first->address != second->address)
        return COMPARE(first->address, second->address);
    return COMPARE(first->born, second->born);
}

static int by_span_place(const void *left, const void *right)
{
    const struct span *first = left;
    const struct span *second = right;

    return first->pool != second->pool ? COMPARE(first->pool, second->pool)
                                       : COMPARE(first->address, second->address);
}

struct moment moment_at(const struct bookmark *bookmark)
{
    struct moment moment = {.at = bookmark->at, .ledger = ledger_from_sums(&bookmark->sums)};

    array_for_each (block, &bookmark->gone_blocks)
        array_push(&moment.blocks, *block);
    array_for_each (block, &bookmark->device->blocks) {
        if (block->born && block->born <= moment.at.event_number)
            array_push(&moment.blocks, *block);
    }
    array_for_each (span, &bookmark->gone_spans)
        array_push(&moment.spans, *span);
    array_for_each (pool, &bookmark->device->pools) {
        array_for_each (span, &(*pool)->spans) {
            if ((*span)->born <= moment.at.event_number)
                array_push(&moment.spans, **span);
        }
    }
    array_sort(&moment.blocks, by_block_place);
    array_sort(&moment.spans, by_span_place);
    return moment;
}

void moment_free(struct moment *moment)
{
    array_free(&moment->blocks);
    array_free(&moment->spans);
}
