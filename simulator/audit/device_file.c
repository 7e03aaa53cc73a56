/* JAX does not try CUDA unless the driver's device file exists. So Python's stat() finds one. */
#include "audit/device_file.h"

#include <stdbool.h>
#include <string.h>

#include "audit/data_slots.h"
#include "guard_settings.h"

/* These run in the program's threads, and pass the call on to the program's own C library. */
static int (*real_stat)(const char *path, void *status);
static int (*real_versioned_stat)(int version, const char *path, void *status);

static const char *simulated_path(const char *path)
{
    return path && strcmp(path, "/dev/nvidiactl") == 0 ? "/dev/null" : path;
}

static int simulated_stat(const char *path, void *status)
{
    return real_stat(simulated_path(path), status);
}

/* What stat() was before glibc 2.33. */
static int simulated_versioned_stat(int version, const char *path, void *status)
{
    return real_versioned_stat(version, simulated_path(path), status);
}

static bool starts_with(const char *text, const char *prefix)
{
    return strncmp(text, prefix, strlen(prefix)) == 0;
}

/* What a module that imports this name should call instead of `real`. */
static uintptr_t replacement_for(const char *name, uintptr_t real)
{
    if (real == (uintptr_t)simulated_stat || real == (uintptr_t)simulated_versioned_stat)
        return real;
    if (strcmp(name, "stat64") == 0 || strcmp(name, "stat") == 0) {
        real_stat = (void *)real;
        return (uintptr_t)simulated_stat;
    }
    if (strcmp(name, "__xstat64") == 0 || strcmp(name, "__xstat") == 0) {
        real_versioned_stat = (void *)real;
        return (uintptr_t)simulated_versioned_stat;
    }
    return real;
}

/* The modules that may be Python, until their slots are patched. The loader holds its lock. */
static struct waiting {
    struct link_map *module;
    bool is_relocated; /* Or will be, by the time that anything else is loaded. */
} waiting[8];

#define EACH_WAITING(each)                                                                       \
    for (struct waiting * (each) = waiting; (each) < waiting + sizeof waiting / sizeof *waiting; \
         (each)++)

unsigned int device_file_watch(struct link_map *module)
{
    const char *name = basename(module->l_name);
    if (starts_with(name, "libc.so") || strcmp(name, GUARD_LIBRARY) == 0)
        return LA_FLG_BINDTO;
    if (*name && !starts_with(name, "libpython"))
        return 0;
    EACH_WAITING(each)
    {
        if (!each->module) {
            *each = (struct waiting){module, false};
            break;
        }
    }
    return LA_FLG_BINDFROM;
}

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): link.h abbreviates. */
/* A cookie starts as its module's address. */
unsigned int la_objclose(uintptr_t *cookie)
{
    EACH_WAITING(each)
    {
        if ((uintptr_t)each->module == *cookie)
            each->module = NULL;
    }
    return 0;
}

static void patch_waiting(void)
{
    EACH_WAITING(each)
    {
        if (each->module && each->is_relocated) {
            data_slots_replace(each->module, replacement_for);
            each->module = NULL;
        }
    }
}

void la_preinit(uintptr_t *cookie)
{
    (void)cookie;
    patch_waiting();
}

/* A Python that is itself loaded late is patched as it loads its first extension. */
void la_activity(uintptr_t *cookie, unsigned int flag)
{
    (void)cookie;
    if (flag == LA_ACT_ADD)
        patch_waiting();
    EACH_WAITING(each)
    each->is_relocated |= flag == LA_ACT_CONSISTENT;
}

uintptr_t la_symbind64(Elf64_Sym *symbol, unsigned int index, uintptr_t *from, uintptr_t *to,
                       unsigned int *flags, const char *name)
{
    (void)index, (void)from, (void)to;
    *flags |= LA_SYMB_NOPLTENTER | LA_SYMB_NOPLTEXIT;
    return *flags & LA_SYMB_DLSYM ? symbol->st_value : replacement_for(name, symbol->st_value);
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
