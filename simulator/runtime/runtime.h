#ifndef SIMULATOR_RUNTIME_H
#define SIMULATOR_RUNTIME_H

#include "abi/cuda_runtime.h"
#include "client/client.h"

/* Keeps a failure as the thread's last error. The driver's results have the runtime's numbers. */
cudaError_t runtime_result(unsigned result);

/* The body of a call that starts a context if it must, and of one that never does. */
#define IN_CONTEXT(call) runtime_result(client_enter() ?: (unsigned)(call))
#define WITHOUT_CONTEXT(call) runtime_result(client_initialize() ?: (unsigned)(call))

#define REQUIRE_VALUE(condition) REQUIRE(condition, runtime_result(cudaErrorInvalidValue))

#endif
