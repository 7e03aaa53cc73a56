#include "analysis/like_blocks.h"

#include "analysis/labels.h"

static uint64_t likeness(const struct holding *holding, const struct position *earlier)
{
    const struct block *block = holding->block;
    const bool is_left_over =
        block && block->born < earlier->event_number && block->phase == earlier->phase;

    return labels_key(holding) +
           (holding->term << 8 | (holding->strands > 0) << 2 | is_left_over << 1 | !block);
}

struct like_blocks like_blocks_of(const holding_list *holdings, const struct position *earlier)
{
    struct like_blocks like = {0};
    struct map places = {0};

    array_for_each (holding, holdings) {
        const uint64_t key = likeness(holding, earlier), place = map_get(&places, key);
        const struct block *block = holding->block ? holding->block : &(struct block){0};

        if (place) {
            like.holdings.items[place - 1].count += holding->count;
            like.holdings.items[place - 1].strands += holding->strands;
            like.sums.items[place - 1].size += block->size;
            like.sums.items[place - 1].requested += block->requested;
        } else {
            array_push(&like.holdings, *holding);
            array_push(&like.sums, *block);
            map_put(&places, key, like.holdings.count);
        }
    }
    for (size_t i = 0; i < like.holdings.count; i++) {
        if (like.holdings.items[i].block)
            like.holdings.items[i].block = &like.sums.items[i];
    }
    map_free(&places);
    return like;
}
