#include "client/routine.h"

#include <limits.h>
#include <string.h>

#define SMALLEST_NOTED_ESTIMATE (16 * MIB)

size_t data_type_size(cudaDataType type)
{
    switch (type) {
    case CUDA_R_16F:
    case CUDA_R_16BF:
        return 2;
    case CUDA_R_32F:
    case CUDA_C_16F:
    case CUDA_C_16BF:
    case CUDA_R_32I:
        return 4;
    case CUDA_R_64F:
    case CUDA_C_32F:
        return 8;
    case CUDA_C_64F:
        return 16;
    }
    return 1;
}

bool version_property(int version, libraryPropertyType part, int *value)
{
    const int parts[] = {version / 10000, version / 100 % 100, version % 100};
    REQUIRE(value && part < COUNT_OF(parts), false);
    *value = parts[part];
    return true;
}

static size_t *size_named(struct routine_call *call, char letter)
{
    size_t *const sizes[] = {&call->m, &call->n, &call->k, &call->b};
    static const char letters[] = "mnkbMNKB";
    const char *found = strchr(letters, letter);
    return found ? sizes[(found - letters) % COUNT_OF(sizes)] : NULL;
}

/* Every integer and pointer is passed as one word, of which an int fills the low half. */
struct routine_call routine_read(const char *name, size_t element, const char *signature,
                                 va_list arguments)
{
    struct routine_call call = {.name = name, .b = 1, .element = element};
    size_t results = 0;
    for (const char *letter = signature; *letter; letter++) {
        uintptr_t word = va_arg(arguments, uintptr_t);
        size_t *size = size_named(&call, *letter);
        if (size)
            *size = *letter >= 'a' ? (size_t)(int)word : word;
        else if (*letter == 't')
            call.element = data_type_size((cudaDataType)word);
        else if (*letter == 'o')
            call.object = (const void *)word;
        else if (*letter != '.')
            call.results[results++] = (struct routine_result){*letter, (void *)word};
    }
    return call;
}

/* Returns whether this is the first time for the name, which is a literal. */
static bool is_first(_Atomic(const char *) *told, size_t room, const char *name)
{
    for (size_t index = 0; index < room; index++) {
        const char *earlier = NULL;
        if (atomic_compare_exchange_strong(&told[index], &earlier, name))
            return true;
        if (earlier == name)
            break;
    }
    return false;
}

void note_estimate(const char *name, size_t bytes)
{
    static _Atomic(const char *) told[16];
    if (bytes >= SMALLEST_NOTED_ESTIMATE && is_first(told, COUNT_OF(told), name))
        note("The workspace of %zu MiB from %s is the simulated GPU's estimate. NVIDIA's library "
             "may ask for more or less.",
             bytes / MIB, name);
}

void warn_of_assumed_count(const char *name, size_t count)
{
    static _Atomic(const char *) told[16];
    if (is_first(told, COUNT_OF(told), name))
        warn("the simulated GPU assumed the most entries that %s could find, %zu, since no kernel "
             "counted them",
             name, count);
}

#define WRITE(place, type, value) \
    services->write_values((CUdeviceptr)(place), &(type){(type)(value)}, sizeof(type), BASIS_KNOWN)

/* The place may be on the host or on the device. */
static void give(const struct routine_call *call, struct routine_result result, size_t figure)
{
    static const char zeros[16];
    if (strchr("wyc", result.letter))
        WRITE(result.place, int, smaller(figure, INT_MAX));
    else if (strchr("YC", result.letter))
        WRITE(result.place, uint64_t, figure);
    else if (strchr("hIfX", result.letter))
        WRITE(result.place, uint64_t, result.letter == 'X');
    else if (strchr("ixp", result.letter))
        WRITE(result.place, int, result.letter == 'p' ? -1 : result.letter == 'x');
    else
        services->write_values((CUdeviceptr)result.place, zeros, call->element, BASIS_CHOSEN);
}

CUresult routine_finish(const struct routine_call *call, CUstream stream, size_t figure)
{
    size_t count = 0;
    char workspace = 0;
    REQUIRE((call->m | call->n | call->k | call->b) <= INT64_MAX, CUDA_ERROR_INVALID_VALUE);
    for (; count < COUNT_OF(call->results) && call->results[count].letter; count++) {
        if (!strchr("wyY", call->results[count].letter))
            continue;
        REQUIRE(call->results[count].place, CUDA_ERROR_INVALID_VALUE);
        workspace = call->results[count].letter;
    }
    if (workspace) {
        /* Some callers take an empty workspace for a failure. */
        figure = larger(figure, 1);
        note_estimate(call->name, saturating_product(figure, workspace == 'w' ? call->element : 1));
    } else {
        TRY(client_launch(stream));
    }
    for (size_t index = 0; index < count; index++) {
        if (call->results[index].place)
            give(call, call->results[index], figure);
    }
    return CUDA_SUCCESS;
}
