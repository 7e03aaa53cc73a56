/* Fallbacks for every export. They stand apart from the prototypes, which they do not match. */
#include "common/common.h"

enum { CUBLAS_STATUS_NOT_SUPPORTED = 15 };

#define CALL(name) DEFINE_UNSUPPORTED(name, CUBLAS_STATUS_NOT_SUPPORTED)
#include "cublas/calls.def"
