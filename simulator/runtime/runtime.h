#ifndef SIMULATOR_RUNTIME_H
#define SIMULATOR_RUNTIME_H

#include "abi/cuda_runtime.h"
#include "client/client.h"
#include "runtime/result.h"

/* The body of a call that starts a context if it must, and of one that never does. */
#define IN_CONTEXT(call) runtime_result(client_enter() ?: (unsigned)(call))
#define WITHOUT_CONTEXT(call) runtime_result(client_initialize() ?: (unsigned)(call))

#define REQUIRE_VALUE(condition) REQUIRE(condition, runtime_result(cudaErrorInvalidValue))

#endif
