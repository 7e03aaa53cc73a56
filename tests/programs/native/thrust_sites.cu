// Leaks three of Thrust's vectors, which are made through the standard library.
#include <memory>
#include <thread>
#include <thrust/device_vector.h>

namespace {
// A type that is local to the file leaves its templates without mangled names in DWARF.
struct Cell {
    float value;
};
} // namespace

__attribute__((noinline)) static void load()
{
    new thrust::device_vector<Cell>(1 << 20); // mark: load
}

int main()
{
    load();
    std::make_unique<thrust::device_vector<float>>(2 << 20).release(); // mark: main
    std::thread([] {
        new thrust::device_vector<float>(3 << 20); // mark: thread
    }).join();
}
