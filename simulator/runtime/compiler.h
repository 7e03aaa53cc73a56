/* The calls that nvcc writes into a program. Arguments that we never read are left out at the end.
 */
#ifndef SIMULATOR_COMPILER_H
#define SIMULATOR_COMPILER_H

#include "abi/cuda_runtime.h"

void **__cudaRegisterFatBinary(void *image);
void __cudaRegisterFatBinaryEnd(void **module);
void __cudaUnregisterFatBinary(void **module);
char __cudaInitModule(void **module);
void __cudaRegisterFunction(void **module, const char *function, char *device_function,
                            const char *name);
void __cudaRegisterHostVar(void **module);
void __cudaRegisterUnifiedTable(void **module);
void __cudaRegisterVar(void **module, char *symbol, char *device_address, const char *name,
                       int is_external, size_t size);
void __cudaRegisterManagedVar(void **module, void **pointer, char *device_address, const char *name,
                              int is_external, size_t size);
unsigned __cudaPushCallConfiguration(dim3 grid, dim3 block, size_t shared_bytes,
                                     cudaStream_t stream);
cudaError_t __cudaPopCallConfiguration(dim3 *grid, dim3 *block, size_t *shared_bytes,
                                       cudaStream_t *stream);
cudaError_t __cudaGetKernel(cudaKernel_t *kernel, const void *function);
cudaError_t __cudaLaunchKernel(cudaKernel_t kernel, dim3 grid, dim3 block, void **arguments,
                               size_t shared_bytes, cudaStream_t stream);

#endif
