/* Fallbacks for every export. They stand apart from the prototypes, which they do not match. */
#include "common/common.h"

enum { NVML_ERROR_NOT_SUPPORTED = 3 };

#define CALL(name) DEFINE_FAILING(name, NVML_ERROR_NOT_SUPPORTED, complain_unsupported_query)
#include "nvml/calls.def"
