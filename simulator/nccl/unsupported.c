/* Fallbacks for every export. They stand apart from the prototypes, which they do not match. */
#include "common/common.h"

enum { ncclInvalidUsage = 5 };

#define CALL(name) DEFINE_UNSUPPORTED(name, ncclInvalidUsage)
#include "nccl/calls.def"
