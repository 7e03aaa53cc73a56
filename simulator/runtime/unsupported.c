/* Fallbacks for every export. They stand apart from the prototypes, which they do not match. */
#include "common/common.h"

enum { cudaErrorNotSupported = 801 };

#define CALL(name) DEFINE_UNSUPPORTED(name, cudaErrorNotSupported)
#include "runtime/calls.def"
