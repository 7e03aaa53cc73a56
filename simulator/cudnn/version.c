/* PyTorch picks kernels by cuDNN's version, and some of those fail on large tensors. So the version
 * given is that of the cuDNN that the program would have loaded, where its wheel says. */
#include <dlfcn.h>
#include <limits.h>
#include <link.h>
#include <pthread.h>
#include <stdlib.h>
#include <string.h>

#include "cudnn/library.h"

enum { MAJOR, MINOR, PATCH, VERSION_PARTS };

static int version[VERSION_PARTS];

static bool read_header(const char *library_folder, int *parts)
{
    static const char *const prefixes[VERSION_PARTS] = {
        "#define CUDNN_MAJOR ", "#define CUDNN_MINOR ", "#define CUDNN_PATCHLEVEL "};
    char text[PATH_MAX];
    snprintf(text, sizeof text, "%s/../include/cudnn_version.h", library_folder);
    FILE *header = fopen(text, "re");
    int found = 0;
    while (header && found < VERSION_PARTS && fgets(text, sizeof text, header)) {
        size_t length = strlen(prefixes[found]);
        if (strncmp(text, prefixes[found], length) == 0)
            parts[found++] = (int)strtol(text + length, NULL, 10);
    }
    if (header)
        fclose(header);
    return found == VERSION_PARTS;
}

/* Searches the folders in which the loader would look on behalf of PyTorch. */
static bool find_installed(int *parts)
{
    void *framework = dlopen("libtorch_cuda.so", RTLD_LAZY | RTLD_NOLOAD);
    Dl_serinfo sizes;
    bool found = false;
    if (!framework)
        return false;
    if (dlinfo(framework, RTLD_DI_SERINFOSIZE, &sizes) == 0) {
        Dl_serinfo *search = memcpy(zeroed(sizes.dls_size), &sizes, sizeof sizes);
        const Dl_serpath *folders = search->dls_serpath;
        dlinfo(framework, RTLD_DI_SERINFO, search);
        for (unsigned index = 0; index < search->dls_cnt && !found; index++)
            found = read_header(folders[index].dls_name, parts) && parts[MAJOR] == version[MAJOR];
        free(search);
    }
    dlclose(framework);
    return found;
}

/* PyTorch refuses a minor version below the one that it was built with, and from 9.11 it refuses
 * cards older than Turing. */
static void choose_version(void)
{
    const struct gpu_profile *card = card_profile();
    const bool is_old_card = card->compute_major * 10 + card->compute_minor < 75;
    const int newest_minor = CUDA_MAJOR == 12 ? 9 : is_old_card ? 10 : 99;
    int installed[VERSION_PARTS];
    version[MAJOR] = CUDA_MAJOR == 12 ? 8 : 9;
    version[MINOR] = newest_minor;
    version[PATCH] = 7;
    if (find_installed(installed) && installed[MINOR] <= newest_minor)
        memcpy(version, installed, sizeof version);
}

static int version_part(int part)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, choose_version);
    return version[part];
}

size_t cudnnGetVersion(void)
{
    int major = version_part(MAJOR);
    return major * (major < 9 ? 1000 : 10000) + version_part(MINOR) * 100 + version_part(PATCH);
}

cudnnStatus_t cudnnGetProperty(libraryPropertyType property, int *value)
{
    REQUIRE_PARAMETER(value && (unsigned)property < VERSION_PARTS);
    *value = version_part((int)property);
    return CUDNN_STATUS_SUCCESS;
}
