/* Two processes on one card. */
#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "simulator/checks.h"

static int requests[2], replies[2];

static void send_bytes(const int *channel, const void *bytes, size_t size)
{
    REQUIRE(write(channel[1], bytes, size) == (ssize_t)size);
}

static void receive_bytes(const int *channel, void *bytes, size_t size)
{
    REQUIRE(read(channel[0], bytes, size) == (ssize_t)size);
}

/* The neighbour says when it has done its work, and then stays until it is killed. */
static pid_t start_neighbour(void (*work)(void))
{
    CHECK(pipe(requests) || pipe(replies));
    pid_t neighbour = fork();
    if (neighbour == 0) {
        char nothing;
        close(requests[1]);
        open_device(0);
        work();
        send_bytes(replies, "", 1);
        receive_bytes(requests, &nothing, 1);
    }
    close(replies[1]);
    open_device(0);
    return neighbour;
}

static void await_neighbour(void)
{
    receive_bytes(replies, &(char){0}, 1);
}

static void kill_neighbour(pid_t neighbour)
{
    CHECK(kill(neighbour, SIGKILL));
    REQUIRE(waitpid(neighbour, NULL, 0) == neighbour);
}

static void hold_memory_without_descriptors(void)
{
    allocate(600 * MIB);
    for (int file = replies[1] + 1; file < 100; file++)
        close(file);
}

static void a_killed_neighbour_gives_its_memory_back(void)
{
    CUdeviceptr address;
    pid_t neighbour = start_neighbour(hold_memory_without_descriptors);

    await_neighbour();
    REQUIRE(used() == CONTEXT + 600 * MIB);
    FAILS(cuMemAlloc_v2(&address, 600 * MIB), OUT_OF_MEMORY);
    kill_neighbour(neighbour);
    allocate(CAPACITY - CONTEXT);
}

static void open_twice(void)
{
    CUipcMemHandle handle;
    CUdeviceptr first, second;
    size_t size;

    receive_bytes(requests, &handle, sizeof handle);
    CHECK(cuIpcOpenMemHandle_v2(&first, handle, 1));
    CHECK(cuIpcOpenMemHandle(&second, handle, 1));
    CHECK(cuIpcCloseMemHandle(second));
    CHECK(cuMemGetAddressRange_v2(NULL, &size, first));
    REQUIRE(first == second && size == 200 * MIB);
}

static void imported_memory_is_counted_once(void)
{
    CUipcMemHandle handle;
    CUdeviceptr address;
    pid_t neighbour = start_neighbour(open_twice);

    CHECK(cuIpcGetMemHandle(&handle, allocate(200 * MIB)));
    FAILS(cuIpcOpenMemHandle_v2(&address, handle, 1), INVALID_CONTEXT);
    send_bytes(requests, &handle, sizeof handle);
    await_neighbour();
    REQUIRE(used() == CONTEXT + 200 * MIB);
    kill_neighbour(neighbour);
}

static void an_export_keeps_memory_alive(void)
{
    CUmemGenericAllocationHandle imported;
    int file;

    open_device(0);
    CUmemGenericAllocationHandle handle = new_physical(8 * MIB);
    CHECK(cuMemExportToShareableHandle(&file, handle, CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR, 0));
    CHECK(cuMemRelease(handle));
    REQUIRE(used() == 8 * MIB);
    CHECK(cuMemImportFromShareableHandle(&imported, (void *)(intptr_t)file,
                                         CU_MEM_HANDLE_TYPE_POSIX_FILE_DESCRIPTOR));
    close(file);
    REQUIRE(used() == 8 * MIB);
    CHECK(cuMemRelease(imported));
    REQUIRE(used() == 0);
}

static void a_forked_child_cannot_use_cuda(void)
{
    CUdeviceptr address;
    int status;

    open_device(0);
    allocate(10 * MIB);
    pid_t child = fork();
    if (child == 0)
        _exit(cuInit(0) == CUDA_ERROR_NOT_INITIALIZED ? (int)cuMemAlloc_v2(&address, MIB) : 0);
    REQUIRE(waitpid(child, &status, 0) == child);
    REQUIRE(WEXITSTATUS(status) == CUDA_ERROR_NOT_INITIALIZED && used() == 10 * MIB);
}

int main(int argc, char **argv)
{
    static const struct scenario scenarios[] = {
        SCENARIO(a_killed_neighbour_gives_its_memory_back),
        SCENARIO(imported_memory_is_counted_once),
        SCENARIO(an_export_keeps_memory_alive),
        SCENARIO(a_forked_child_cannot_use_cuda),
        {0},
    };
    (void)argc;
    return run_scenario(scenarios, argv);
}
