/* Fallbacks for every export. They stand apart from the prototypes, which they do not match. */
#include "common/common.h"

enum { NVML_ERROR_NOT_SUPPORTED = 3 };

#define CALL(name) DEFINE_UNSUPPORTED(name, NVML_ERROR_NOT_SUPPORTED)
#include "nvml/calls.def"
