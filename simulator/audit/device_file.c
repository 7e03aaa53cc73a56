/* JAX does not try CUDA unless the driver's device file exists. So Python's stat() finds one. */
#include <link.h>
#include <stdbool.h>
#include <string.h>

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

/* NOLINTBEGIN(readability-inconsistent-declaration-parameter-name): link.h abbreviates. */
unsigned int la_objopen(struct link_map *module, Lmid_t space, uintptr_t *cookie)
{
    const char *name = basename(module->l_name);
    (void)cookie;
    if (space != LM_ID_BASE)
        return 0;
    if (starts_with(name, "libc.so"))
        return LA_FLG_BINDTO;
    return !*name || starts_with(name, "libpython") ? LA_FLG_BINDFROM : 0;
}

uintptr_t la_symbind64(Elf64_Sym *symbol, unsigned int index, uintptr_t *from, uintptr_t *to,
                       unsigned int *flags, const char *name)
{
    (void)index, (void)from, (void)to;
    *flags |= LA_SYMB_NOPLTENTER | LA_SYMB_NOPLTEXIT;
    if (*flags & LA_SYMB_DLSYM)
        return symbol->st_value;
    if (strcmp(name, "stat64") == 0) {
        real_stat = (void *)symbol->st_value;
        return (uintptr_t)simulated_stat;
    }
    if (strcmp(name, "__xstat64") == 0) {
        real_versioned_stat = (void *)symbol->st_value;
        return (uintptr_t)simulated_versioned_stat;
    }
    return symbol->st_value;
}
/* NOLINTEND(readability-inconsistent-declaration-parameter-name) */
