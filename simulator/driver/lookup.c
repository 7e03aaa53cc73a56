/* The driver's table of exports. This file sees no prototypes, so that it can give every export a
 * fallback that fails by name. */
#include <string.h>

#include "abi/cuda_driver_types.h"
#include "driver/lookup.h"

#define CALL(name, since) DEFINE_UNSUPPORTED(name, CUDA_ERROR_NOT_SUPPORTED)
#include "driver/calls.def"
#undef CALL

static const struct driver_export {
    const char *name;
    int since;
    intptr_t (*function)(void);
} exports[] = {
#define CALL(name, since) {#name, since, name},
#include "driver/calls.def"
};

/* An export's name is the base name, then perhaps _v2 and the like, then perhaps _ptsz or _ptds. */
static bool has_base(const char *name, const char *base, size_t length, bool *is_per_thread)
{
    if (strncmp(name, base, length) != 0 || strchr(base, '_'))
        return false;
    *is_per_thread = strstr(name + length, "_pt");
    return name[length] == '\0' || name[length] == '_';
}

void *lookup_export(const char *base, int version, bool per_thread, bool *is_known)
{
    const struct driver_export *best[2] = {NULL, NULL};
    size_t length = strlen(base);
    bool has_twin = false;
    *is_known = false;
    for (const struct driver_export *row = exports; row < exports + COUNT_OF(exports); row++) {
        bool is_per_thread;
        if (!row->since || !has_base(row->name, base, length, &is_per_thread))
            continue;
        *is_known = true;
        has_twin |= is_per_thread;
        if (row->since <= version &&
            (!best[is_per_thread] || best[is_per_thread]->since < row->since))
            best[is_per_thread] = row;
    }
    const struct driver_export *found = best[per_thread && has_twin];
    return found ? (void *)found->function : NULL;
}
