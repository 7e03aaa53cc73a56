/* Fallbacks for every export. They stand apart from the prototypes, which they do not match. */
#include "common/common.h"

enum { CUSPARSE_STATUS_NOT_SUPPORTED = 10 };

#define CALL(name) DEFINE_UNSUPPORTED(name, CUSPARSE_STATUS_NOT_SUPPORTED)
#include "cusparse/calls.def"
