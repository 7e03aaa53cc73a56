/* Fallbacks for every export. They stand apart from the prototypes, which they do not match. */
#include "common/common.h"

enum { CURAND_STATUS_INTERNAL_ERROR = 999 };

#define CALL(name) DEFINE_UNSUPPORTED(name, CURAND_STATUS_INTERNAL_ERROR)
#include "curand/calls.def"
