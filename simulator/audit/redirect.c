/* An LD_AUDIT module that gives the loader our libraries whenever it looks for NVIDIA's.
 *
 * LD_LIBRARY_PATH loses to the RPATHs and absolute paths that Python wheels use. LD_PRELOAD would
 * put the driver into the global scope, where the real one never is, and load every stand-in into
 * every process. */
#include <dlfcn.h>
#include <fcntl.h>
#include <limits.h>
#include <link.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/sendfile.h>
#include <unistd.h>

#include "audit/device_file.h"
#include "audit/static_runtime.h"
#include "simulator_settings.h"

struct stand_in {
    const char *stem;
    const char *major;
};

/* A name without a version gets the first row that has its stem. */
static const struct stand_in stand_ins[] = {
    {"libcuda", "1"},      {"libnvidia-ml", "1"}, {"libcudart", "13"},   {"libcudart", "12"},
    {"libcublas", "13"},   {"libcublas", "12"},   {"libcublasLt", "13"}, {"libcublasLt", "12"},
    {"libcudnn", "9"},     {"libcudnn", "8"},     {"libnccl", "2"},      {"libcufft", "12"},
    {"libcufft", "11"},    {"libcupti", "13"},    {"libcupti", "12"},    {"libcurand", "10"},
    {"libcusolver", "12"}, {"libcusolver", "11"}, {"libcusparse", "12"},
};

/* auditwheel renames a library that it bundles: libcudart-9335f6a2.so.12. */
static size_t hash_length(const char *text)
{
    const size_t digits = 8;
    bool separated = *text == '-' || *text == '.';
    return separated && strspn(text + 1, "0123456789abcdef") == digits ? 1 + digits : 0;
}

static bool matches(const struct stand_in *stand_in, const char *file, bool *renamed)
{
    size_t length = strlen(stand_in->stem);
    if (strncmp(file, stand_in->stem, length) != 0)
        return false;
    size_t hash = hash_length(file + length);
    const char *suffix = file + length + hash;
    *renamed = hash > 0;
    if (strncmp(suffix, ".so.", 4) != 0)
        return strcmp(suffix, ".so") == 0;
    /* The driver's file carries the driver's version, not the ABI's. */
    return strcmp(stand_in->major, "1") == 0 ||
           strtol(suffix + 4, NULL, 10) == strtol(stand_in->major, NULL, 10);
}

/* If the file is loaded already, the loader forgets the name that was asked for and then aborts
 * while it checks symbol versions. A renamed library therefore gets a copy of its own. */
static void switch_to_copy(char path[static PATH_MAX], const char *stem)
{
    int original = open(path, O_RDONLY | O_CLOEXEC);
    if (original < 0)
        return;
    int copy = memfd_create(stem, MFD_CLOEXEC);
    if (copy >= 0) {
        while (sendfile(copy, original, NULL, INT_MAX) > 0) {
        }
        snprintf(path, PATH_MAX, "/proc/self/fd/%d", copy);
    }
    close(original);
}

static bool is_hidden(const struct stand_in *stand_in)
{
    return simulator_nvml_is(SIMULATOR_NVML_MISSING) && strcmp(stand_in->stem, "libnvidia-ml") == 0;
}

/* The loader holds its lock during a search, so one buffer serves. */
static char *path_of(const struct stand_in *stand_in, bool renamed)
{
    static char path[PATH_MAX];
    Dl_info self;
    if (!dladdr(stand_ins, &self))
        return NULL;
    int folder_length = (int)(basename(self.dli_fname) - self.dli_fname);
    snprintf(path, sizeof path, "%.*s%s%s.so.%s", folder_length, self.dli_fname,
             is_hidden(stand_in) ? "missing/" : "", stand_in->stem, stand_in->major);
    if (renamed)
        switch_to_copy(path, stand_in->stem);
    return path;
}

unsigned int la_version(unsigned int version)
{
    return version < LAV_CURRENT ? version : LAV_CURRENT;
}

/* NOLINTNEXTLINE(readability-inconsistent-declaration-parameter-name): link.h abbreviates. */
unsigned int la_objopen(struct link_map *module, Lmid_t space, uintptr_t *cookie)
{
    (void)cookie;
    if (space != LM_ID_BASE)
        return 0;
    static_runtime_redirect(module);
    return device_file_watch(module);
}

char *la_objsearch(const char *name, uintptr_t *cookie, unsigned int flag)
{
    (void)cookie;
    for (size_t row = 0; flag == LA_SER_ORIG && row < sizeof stand_ins / sizeof *stand_ins; row++) {
        bool renamed;
        if (matches(&stand_ins[row], basename(name), &renamed))
            return path_of(&stand_ins[row], renamed);
    }
    return (char *)name;
}
