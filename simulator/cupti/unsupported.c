/* Fallbacks for every export. They stand apart from the prototypes, which they do not match. */
#include "common/common.h"

enum { CUPTI_ERROR_NOT_SUPPORTED = 27 };

#define CALL(name) DEFINE_UNSUPPORTED(name, CUPTI_ERROR_NOT_SUPPORTED)
#include "cupti/calls.def"
