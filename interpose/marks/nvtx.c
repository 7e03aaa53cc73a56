/* NVTX ranges. Each library has its own copy of NVTX, which opens the library that
 * NVTX_INJECTION64_PATH names and lets it fill in two tables of functions. */
#include <stdlib.h>
#include <string.h>
#include <wchar.h>

#include "marks/ranges.h"
#include "support/process.h"

#define NAME_BYTES 512

enum { CALLBACKS_TABLE = 1, MODULE_CORE = 1, MODULE_DOMAINS = 5 };
enum { MESSAGE_ASCII = 1, MESSAGE_WIDE = 2, MESSAGE_REGISTERED = 3 };

struct callbacks {
    size_t size;
    int (*functions_of)(int module, void ****slots, unsigned *count);
};

/* nvtxEventAttributes_t */
struct attributes {
    uint16_t version;
    uint16_t size;
    uint8_t appearance[28];
    int32_t message_type;
    const void *message;
};

/* These libraries wrap each of their calls in a range, which would bury the program's own. */
static const char *const library_domains[] = {"NCCL",     "CCCL",     "cuBLAS", "cuDNN",  "cuFFT",
                                              "cuSOLVER", "cuSPARSE", "cuFile", "NVSHMEM"};

/* A domain's handle is one of these two addresses. */
static const char recorded_domain;
static const char ignored_domain;

static const char *narrow(const wchar_t *wide, char *name)
{
    size_t length = 0;

    for (; wide && wide[length] && length < NAME_BYTES - 1; length++)
        name[length] = (char)(wide[length] < 0x80 ? wide[length] : '?');
    name[length] = '\0';
    return name;
}

static const char *name_of(const struct attributes *attributes, char *name)
{
    if (!attributes || attributes->size < sizeof *attributes)
        return "";
    if (attributes->message_type == MESSAGE_WIDE)
        return narrow(attributes->message, name);
    if (attributes->message_type == MESSAGE_ASCII || attributes->message_type == MESSAGE_REGISTERED)
        return attributes->message;
    return "";
}

static void mark(const char *name)
{
    if (name && strcmp(name, "step") == 0)
        mark_step();
}

static void mark_wide(const wchar_t *wide)
{
    mark(narrow(wide, (char[NAME_BYTES]){0}));
}

static uint64_t begin_wide(const wchar_t *wide)
{
    return range_begin(narrow(wide, (char[NAME_BYTES]){0}));
}

static int push_wide(const wchar_t *wide)
{
    return range_push(narrow(wide, (char[NAME_BYTES]){0}));
}

static void mark_described(const struct attributes *attributes)
{
    char name[NAME_BYTES];

    mark(name_of(attributes, name));
}

static uint64_t begin_described(const struct attributes *attributes)
{
    char name[NAME_BYTES];

    return range_begin(name_of(attributes, name));
}

static int push_described(const struct attributes *attributes)
{
    char name[NAME_BYTES];

    return range_push(name_of(attributes, name));
}

static void mark_in(const void *domain, const struct attributes *attributes)
{
    if (domain != &ignored_domain)
        mark_described(attributes);
}

static uint64_t begin_in(const void *domain, const struct attributes *attributes)
{
    return domain == &ignored_domain ? 0 : begin_described(attributes);
}

static void end_in(const void *domain, uint64_t id)
{
    if (domain != &ignored_domain)
        range_end(id);
}

static int push_in(const void *domain, const struct attributes *attributes)
{
    return domain == &ignored_domain ? 0 : push_described(attributes);
}

static int pop_in(const void *domain)
{
    return domain == &ignored_domain ? 0 : range_pop();
}

/* NVTX has no call that releases a registered string. */
static const char *register_string(const void *domain, const char *text)
{
    return text && domain != &ignored_domain ? strdup(text) : NULL;
}

static const char *register_wide(const void *domain, const wchar_t *wide)
{
    return register_string(domain, narrow(wide, (char[NAME_BYTES]){0}));
}

static const void *create_domain(const char *name)
{
    /* XLA takes a handle to mean a profiler, and then names every pass and operation. */
    if (name && strcmp(name, "TSL") == 0)
        return NULL;
    for (size_t i = 0; name && i < COUNT_OF(library_domains); i++) {
        if (strncmp(name, library_domains[i], strlen(library_domains[i])) == 0)
            return &ignored_domain;
    }
    return &recorded_domain;
}

static const void *create_wide_domain(const wchar_t *wide)
{
    return create_domain(narrow(wide, (char[NAME_BYTES]){0}));
}

/* By NvtxCallbackIdCore and NvtxCallbackIdCore2. */
static void *const core_functions[] = {
    [1] = mark_described, [2] = mark,       [3] = mark_wide,  [4] = begin_described,
    [5] = range_begin,    [6] = begin_wide, [7] = range_end,  [8] = push_described,
    [9] = range_push,     [10] = push_wide, [11] = range_pop,
};

static void *const domain_functions[] = {
    [1] = mark_in,        [2] = begin_in,       [3] = end_in,
    [4] = push_in,        [5] = pop_in,         [10] = register_string,
    [11] = register_wide, [12] = create_domain, [13] = create_wide_domain,
};

static void fill(const struct callbacks *callbacks, int module, void *const *functions,
                 size_t count)
{
    void ***slots = NULL;
    unsigned slot_count = 0;

    if (!callbacks->functions_of(module, &slots, &slot_count) || !slots)
        return;
    for (size_t i = 0; i < count && i < slot_count; i++) {
        if (functions[i] && slots[i])
            *slots[i] = functions[i];
    }
}

int InitializeInjectionNvtx2(const void *(*table_of)(uint32_t id));

EXPORT int InitializeInjectionNvtx2(const void *(*table_of)(uint32_t id))
{
    const struct callbacks *callbacks = table_of(CALLBACKS_TABLE);

    if (!callbacks || callbacks->size < sizeof *callbacks)
        return 0;
    fill(callbacks, MODULE_CORE, core_functions, COUNT_OF(core_functions));
    fill(callbacks, MODULE_DOMAINS, domain_functions, COUNT_OF(domain_functions));
    return 1;
}
