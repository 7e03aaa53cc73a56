/* A call of one of PyTorch's CUDA kernels. It runs as it would without us, so it asks for the same
 * memory; we only look at its arguments before, and at its results after. */
#ifndef SIMULATOR_VALUES_CALL_H
#define SIMULATOR_VALUES_CALL_H

#include "values/evaluate.h"

/* The probe has the same list. */
enum trait {
    TRAIT_COMPUTES = 1 << 0,  /* The CPU has a kernel for it, and it is not a model's layer. */
    TRAIT_DECIDES = 1 << 1,   /* It makes integers or booleans of real numbers. */
    TRAIT_RANKS = 1 << 2,     /* The real numbers that it picks count as chosen too. */
    TRAIT_BOUNDS = 1 << 3,    /* Its results lie between two of its arguments. */
    TRAIT_PRODUCT = 1 << 4,   /* It is real computation, unless tiny and of no trained operand. */
    TRAIT_COUNTS = 1 << 5,    /* It reads back what its kernels count, such as its result's size. */
    TRAIT_RANDOM = 1 << 6,    /* It takes a generator. */
    TRAIT_ALLOCATES = 1 << 7, /* It leaves its result unwritten. */
    TRAIT_RESIZES = 1 << 8,
    TRAIT_COPIES = 1 << 9,
};

struct torch_operator {
    void *entry;
    boxed_kernel *kernel;
    unsigned number;
    unsigned traits;
    size_t argument_count, return_count;
    const char *roles; /* One for each argument. */
};

struct argument_tensor {
    struct tensor tensor;
    enum role role;
};

struct call {
    const struct torch_operator *kind;
    struct call *outer;
    struct argument_tensor *tensors;
    size_t tensor_count, tensor_room;
    struct recipe *recipe;
    const void *generator;
    struct pieces resized;
    /* The serial of the latest work that it gave the device itself. We cannot see what that wrote.
     */
    uint64_t worked_at;
    struct count count;
    bool has_count;
    bool is_transfer; /* Between the host and the device, which the driver reports. */
    bool is_captured;
    bool has_returned;
};

/* This thread's innermost, or NULL. */
struct call *call_current(void);

void call_run(const struct torch_operator *kind, void *functor,
              const struct operator_handle *handle, uint64_t keys, struct arguments *stack);

/* What is known of a span of the tensor, as the calls around this one have left it. The caller
 * holds the values' lock. */
struct pieces call_get(const struct call *call, const struct tensor *tensor, struct range span);

/* The argument that has the span, or NULL. */
const struct tensor *call_tensor_at(const struct call *call, struct range span);

#endif
