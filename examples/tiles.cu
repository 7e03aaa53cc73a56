// Smooths the tiles of an image. It has three faults, which docs/cpp.md finds.
//
//     nvcc -g -O2 -o tiles examples/tiles.cu
#include <cstdio>
#include <cstdlib>
#include <cuda_runtime.h>

constexpr size_t tile_pixels = 4 << 20;

static void check(cudaError_t result)
{
    if (result != cudaSuccess) {
        std::fprintf(stderr, "tiles: %s\n", cudaGetErrorString(result));
        std::exit(EXIT_FAILURE);
    }
}

template <typename T> struct Buffer {
    T *data;
    explicit Buffer(size_t count) { check(cudaMalloc(&data, count * sizeof(T))); }
    ~Buffer() { cudaFree(data); }
};

__global__ void smooth(const float *tile, const float *weights, float *result)
{
    size_t i = blockIdx.x * blockDim.x + threadIdx.x;
    result[i] = weights[0] * tile[i] + weights[1] * tile[i ^ 1];
}

// Made once, and meant to last as long as the program.
static const float *shared_weights()
{
    static auto *weights = new Buffer<float>(256);
    return weights->data;
}

static void process(const Buffer<float> &tile, float *staging)
{
    auto *result = new Buffer<float>(tile_pixels);
    smooth<<<tile_pixels / 256, 256>>>(tile.data, shared_weights(), result->data);
    check(cudaMemcpyAsync(staging, result->data, sizeof(float), cudaMemcpyDeviceToHost));
    check(cudaDeviceSynchronize());
}

static void clear(Buffer<float> tile)
{
    check(cudaMemset(tile.data, 0, tile_pixels * sizeof(float)));
}

int main()
{
    float *staging;
    check(cudaMallocHost(&staging, tile_pixels * sizeof(float)));
    Buffer<float> tile(tile_pixels);

    for (int i = 0; i < 4; i++)
        process(tile, staging);
    clear(tile);
    cudaFree(staging);
}
