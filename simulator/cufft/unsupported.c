/* Fallbacks for every export. They stand apart from the prototypes, which they do not match. */
#include "common/common.h"

enum { CUFFT_NOT_SUPPORTED = 16 };

#define CALL(name) DEFINE_UNSUPPORTED(name, CUFFT_NOT_SUPPORTED)
#include "cufft/calls.def"
