#ifndef SIMULATOR_RUNTIME_RESULT_H
#define SIMULATOR_RUNTIME_RESULT_H

#include "abi/cuda_runtime_types.h"

/* Keeps a failure as the thread's last error. The driver's results have the runtime's numbers. */
cudaError_t runtime_result(unsigned result);

#endif
