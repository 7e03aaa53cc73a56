/* Fallbacks for every export. They stand apart from the prototypes, which they do not match. */
#include "common/common.h"
#include "runtime/result.h"

#define CALL(name) DEFINE_UNSUPPORTED(name, runtime_result(cudaErrorNotSupported))
#include "runtime/calls.def"
