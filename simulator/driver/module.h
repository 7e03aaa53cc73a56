/* Code that the program has loaded. A library is a module that takes no memory until it is used,
 * and a kernel is the same object as its function. */
#ifndef SIMULATOR_MODULE_H
#define SIMULATOR_MODULE_H

#include <sys/queue.h>

#include "driver/driver.h"

struct CUfunc_st {
    CUmodule module;
    char *name;
    /* What the compiler has recorded, or 0 where that cannot be read. */
    unsigned registers;
    unsigned thread_bound;
    size_t frame_bytes;
    size_t shared_bytes;
    uint16_t *parameter_sizes;
    size_t parameter_count;
    /* The dynamic shared memory that the program has opted in to, or 0. */
    size_t allowed_shared_bytes;
    SLIST_ENTRY(CUfunc_st) link;
};

struct variable {
    char *name;
    size_t size;
    bool is_managed;
    CUdeviceptr addresses[SIMULATOR_MOST_GPUS];
    SLIST_ENTRY(variable) link;
};

struct CUmod_st {
    bool is_library;
    bool is_complete;   /* It has no functions or variables but those listed. */
    int architecture;   /* Of the code that suits the card, such as 86; 0 if there is none. */
    size_t data_bytes;  /* Of the variables that are on the card. */
    size_t frame_bytes; /* Of PTX: its largest local array, which stands for every function's. */
    SLIST_HEAD(, CUfunc_st) functions;
    SLIST_HEAD(, variable) variables;
};

/* Fills in the module from a fat binary, a cubin or PTX. */
void image_read(CUmodule module, const void *image);
/* The caller frees it. Refuses a file that is cut short, or is no code at all. */
CUresult image_from_file(char **image, const char *path);

CUfunction module_add_function(CUmodule module, const char *name);
/* Does nothing if the module has a variable of this name. */
void module_add_variable(CUmodule module, const char *name, size_t size, bool is_managed);

/* Any other handle stands for a kernel of which nothing is known, such as one of cuBLAS's. */
const struct CUfunc_st *function_describe(CUfunction function);
unsigned function_most_threads(const struct CUfunc_st *function);
size_t function_most_dynamic_shared(const struct CUfunc_st *function);

/* Some of a compilation's options are outputs. */
void jit_answer_options(unsigned count, const CUjit_option *names, void **values);

#endif
