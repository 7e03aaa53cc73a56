/* Fallbacks for every export. They stand apart from the prototypes, which they do not match. */
#include "common/common.h"

enum { CUSOLVER_STATUS_NOT_SUPPORTED = 9 };

#define CALL(name) DEFINE_UNSUPPORTED(name, CUSOLVER_STATUS_NOT_SUPPORTED)
#include "cusolver/calls.def"
