/* Has each of NVIDIA's libraries take device memory of its own. */
#include "abi/cublas.h"
#include "abi/cufft.h"
#include "abi/nccl.h"
#include "scenario.h"

#define FROM(library, name) ((__typeof__(name) *)dlsym(dlopen(library, RTLD_NOW), #name))

#define MAKE_PLAN(plan)                         \
    FROM("libcufft.so.12", cufftXtMakePlanMany) \
    (plan, 1, &length, NULL, 1, 0, CUDA_C_64F, NULL, 1, 0, CUDA_C_64F, 1, &work_size, CUDA_C_64F)

int main(void)
{
    long long length = 1 << 20;
    size_t work_size;
    cublasHandle_t handle;
    cufftHandle plan;
    ncclComm_t communicator;
    ncclUniqueId id;

    open_device(0);
    CHECK(FROM("libcublas.so.13", cublasCreate_v2)(&handle)); /* mark: cuBLAS */
    CHECK(FROM("libcufft.so.12", cufftCreate)(&plan));
    CHECK(MAKE_PLAN(plan)); /* mark: cuFFT */
    CHECK(FROM("libnccl.so.2", ncclGetUniqueId)(&id));
    CHECK(FROM("libnccl.so.2", ncclCommInitRank)(&communicator, 1, id, 0)); /* mark: NCCL */
    return 0;
}
