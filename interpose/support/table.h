/* A hash table from non-zero 64-bit keys to values of one size, stored in place. A zeroed table is
 * empty. Adding or removing an entry may move the others. The caller holds the lock. */
#ifndef VRAMTRACE_SUPPORT_TABLE_H
#define VRAMTRACE_SUPPORT_TABLE_H

#include <stddef.h>
#include <stdint.h>

struct table {
    uint64_t *slots; /* Each is a key, or 0, and then the value. */
    size_t slot_words;
    size_t capacity;
    size_t count;
};

void *table_find(const struct table *table, uint64_t key);

/* Returns the key's value, which is zeroed if it is new, or NULL if memory has run out. */
void *table_add(struct table *table, uint64_t key, size_t value_size);

/* The same for a cache, which is emptied once it has `most` entries. */
void *table_add_or_forget(struct table *table, uint64_t key, size_t value_size, size_t most);

void table_remove(struct table *table, void *value);
void table_clear(struct table *table);

/* Returns the value after `previous`, the first for NULL, and NULL after the last. */
void *table_next(const struct table *table, const void *previous);

/* Removes the entry, and returns the next one of the walk. Entries may be visited twice. */
void *table_remove_and_next(struct table *table, void *value);

static inline uint64_t table_key_of(const void *value)
{
    return ((const uint64_t *)value)[-1];
}

#endif
