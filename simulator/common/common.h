/* What every library of the simulated GPU uses. */
#ifndef SIMULATOR_COMMON_H
#define SIMULATOR_COMMON_H

#include <stdatomic.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifndef CUDA_MAJOR
#define CUDA_MAJOR 13
#endif

#define KIB ((size_t)1 << 10)
#define MIB ((size_t)1 << 20)
#define COUNT_OF(array) (sizeof(array) / sizeof *(array))
#define UNUSED __attribute__((unused))

/* Success is 0 in every one of NVIDIA's libraries. */
#define TRY(call)                        \
    do {                                 \
        __auto_type try_status = (call); \
        if (try_status)                  \
            return try_status;           \
    } while (0)

#define REQUIRE(condition, failure) \
    do {                            \
        if (!(condition))           \
            return failure;         \
    } while (0)

#define NAME_CASE(constant) \
    case constant:          \
        return #constant

/* Each library applies this to all of its exports. It is weak, so a real definition wins. A call
 * that returns a text or a figure needs one, since the caller would take `failure` for that. */
#define DEFINE_UNSUPPORTED(name, failure) DEFINE_FAILING(name, failure, complain_unsupported)
#define DEFINE_FAILING(name, failure, tell)   \
    intptr_t name(void);                      \
    __attribute__((weak)) intptr_t name(void) \
    {                                         \
        static atomic_bool told;              \
        if (!atomic_exchange(&told, true))    \
            tell(#name);                      \
        return failure;                       \
    }

__attribute__((format(printf, 1, 2))) void complain(const char *format, ...);
/* Leaves a note in the trace, if there is one. */
__attribute__((format(printf, 1, 2))) void note(const char *format, ...);
/* Does both, for what makes the run's figures wrong. */
__attribute__((format(printf, 1, 2))) void warn(const char *format, ...);
void complain_unsupported(const char *what);
/* The same with no note, for a call that could not have taken memory. */
void complain_unsupported_query(const char *what);

/* The whole file with a zero after it, for the caller to free, or NULL. */
char *file_contents(const char *path, size_t *size);

/* These end the process when the host has no memory: no CUDA error would tell the truth. */
__attribute__((returns_nonnull)) void *or_abort(void *block);
__attribute__((returns_nonnull)) void *zeroed(size_t size);
__attribute__((returns_nonnull)) void *resized(void *block, size_t size);

/* Saturates, so that an absurd request fails as too large instead of wrapping around. */
static inline size_t round_up(size_t size, size_t unit)
{
    return size > SIZE_MAX - unit ? SIZE_MAX / unit * unit : (size + unit - 1) / unit * unit;
}

static inline size_t saturating_product(size_t left, size_t right)
{
    size_t product;
    return __builtin_mul_overflow(left, right, &product) ? SIZE_MAX : product;
}

static inline size_t larger(size_t left, size_t right)
{
    return left > right ? left : right;
}

static inline size_t smaller(size_t left, size_t right)
{
    return left < right ? left : right;
}

#endif
