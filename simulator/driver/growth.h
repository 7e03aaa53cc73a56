/* What a context takes from the card as it is used, with no allocation to show for it. Each of
 * these can run out of memory. */
#ifndef SIMULATOR_GROWTH_H
#define SIMULATOR_GROWTH_H

#include "driver/context.h"
#include "driver/module.h"

/* These load code and its variables, unless the context has them. */
CUresult growth_load_module(CUcontext context, CUmodule module);
CUresult growth_load_function(CUcontext context, CUfunction function);
void growth_unload(CUmodule module);

/* Also makes room for the function's stack frame. */
CUresult growth_prepare_launch(CUcontext context, CUfunction function);

/* Takes or returns the memory by which the limit differs from its present value. */
CUresult growth_set_limit(CUcontext context, CUlimit limit, size_t value);

/* For a new stream, event or executable graph, which keeps too little to count. */
CUresult growth_need_page(CUcontext context);

/* Gives the limits the values that a context starts with, which its estimate covers. */
void growth_start(CUcontext context);
void growth_end(CUcontext context);

#endif
