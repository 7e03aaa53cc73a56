/* The driver's compiler and linker. No code is ever run, so all that a link keeps is the text of
 * its PTX, for the variables that it declares. */
#include <stdlib.h>
#include <string.h>

#include "driver/context.h"
#include "driver/module.h"

struct CUlinkState_st {
    char *text;
    size_t length;
};

struct options {
    unsigned count;
    const CUjit_option *names;
    void **values;
};

static void **value_of(struct options options, CUjit_option name)
{
    for (unsigned index = 0; index < options.count; index++) {
        if (options.names[index] == name)
            return &options.values[index];
    }
    return NULL;
}

static void empty_log(void **buffer, void **size)
{
    if (buffer && *buffer && size && (unsigned)(uintptr_t)*size)
        *(char *)*buffer = '\0';
    if (size)
        *size = NULL;
}

/* Nothing is compiled, which takes no time and logs nothing. */
void jit_answer_options(unsigned count, const CUjit_option *names, void **values)
{
    struct options options = {count, names, values};
    void **time = value_of(options, CU_JIT_WALL_TIME);
    if (time)
        *time = NULL;
    empty_log(value_of(options, CU_JIT_INFO_LOG_BUFFER),
              value_of(options, CU_JIT_INFO_LOG_BUFFER_SIZE_BYTES));
    empty_log(value_of(options, CU_JIT_ERROR_LOG_BUFFER),
              value_of(options, CU_JIT_ERROR_LOG_BUFFER_SIZE_BYTES));
}

#define LINK_ENTER(link) \
    DRIVER_ENTER();      \
    REQUIRE(object_is(OBJECT_LINK, link), CUDA_ERROR_INVALID_HANDLE)

static void append_line(CUlinkState link, const char *text, size_t length)
{
    link->text = resized(link->text, link->length + length + sizeof "\n");
    memcpy(mempcpy(link->text + link->length, text, length), "\n", sizeof "\n");
    link->length += length + 1;
}

CUresult cuLinkCreate_v2(unsigned int count, CUjit_option *options, void **values,
                         CUlinkState *link)
{
    CONTEXT_ENTER(context);
    REQUIRE_VALUE(link && (count == 0 || (options && values)));
    jit_answer_options(count, options, values);
    *link = object_new(OBJECT_LINK, sizeof **link);
    append_line(*link, "", 0);
    return CUDA_SUCCESS;
}

CUresult cuLinkAddData_v2(CUlinkState link, CUjitInputType type, void *data, size_t size,
                          UNUSED const char *name, UNUSED unsigned int count,
                          UNUSED CUjit_option *options, UNUSED void **values)
{
    LINK_ENTER(link);
    REQUIRE_VALUE(data);
    if (type == CU_JIT_INPUT_PTX)
        append_line(link, data, strnlen(data, size));
    return CUDA_SUCCESS;
}

CUresult cuLinkAddFile_v2(CUlinkState link, CUjitInputType type, const char *path,
                          unsigned int count, CUjit_option *options, void **values)
{
    size_t size;
    char *data = file_contents(path, &size);
    REQUIRE(data, CUDA_ERROR_FILE_NOT_FOUND);
    CUresult result = cuLinkAddData_v2(link, type, data, size, path, count, options, values);
    free(data);
    return result;
}

CUresult cuLinkComplete(CUlinkState link, void **image, size_t *size)
{
    LINK_ENTER(link);
    REQUIRE_VALUE(image);
    *image = link->text;
    if (size)
        *size = link->length + 1;
    return CUDA_SUCCESS;
}

CUresult cuLinkDestroy(CUlinkState link)
{
    LINK_ENTER(link);
    free(link->text);
    object_delete(OBJECT_LINK, link);
    return CUDA_SUCCESS;
}
