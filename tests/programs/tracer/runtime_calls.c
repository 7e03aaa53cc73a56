/* Uses the runtime API alone, which loads the driver in local scope. */
#include "abi/cuda_runtime.h"
#include "scenario.h"

static void *make_buffer(void)
{
    void *buffer;

    CHECK(cudaMalloc(&buffer, 8 * MIB)); /* mark: malloc */
    return buffer;
}

int main(void)
{
    void *buffer = make_buffer(); /* mark: caller */
    void *other;

    CHECK(cudaMallocAsync(&other, 4 * MIB, NULL)); /* mark: async */
    CHECK(cudaFree(buffer));                       /* mark: free */
    CHECK(cudaFree(NULL));
    CHECK(cudaMalloc(&buffer, 16 * MIB)); /* mark: second */
    CHECK(cudaMallocHost(&buffer, 2 * MIB));
    moment("before reset");
    CHECK(cudaDeviceReset());
    moment("after reset");
    return 0;
}
