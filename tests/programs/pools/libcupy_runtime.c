/* The functions of CuPy's runtime binding that its pool needs, on the shared CUDA runtime. See
 * cupy_runtime.py. Each takes Cython's extra argument last. */
#include <stdint.h>

#include "abi/cuda_runtime.h"

void *PyImport_ImportModule(const char *name);
void *PyObject_CallMethod(void *object, const char *name, const char *format, ...);

int binding_getDevice(int skip_dispatch);
int binding_getDeviceCount(int skip_dispatch);
intptr_t binding_malloc(size_t size, int skip_dispatch);
intptr_t binding_mallocManaged(size_t size, int skip_dispatch, const void *optional);
void *binding_free(intptr_t address, int skip_dispatch);

/* Gives None, or raises CuPy's error. */
static void *check(cudaError_t status)
{
    return PyObject_CallMethod(PyImport_ImportModule("cupy_runtime"), "check", "i", status);
}

static int ask(cudaError_t (*function)(int *))
{
    int answer;

    return check(function(&answer)) ? answer : -1;
}

int binding_getDevice(int skip_dispatch)
{
    (void)skip_dispatch;
    return ask(cudaGetDevice);
}

int binding_getDeviceCount(int skip_dispatch)
{
    (void)skip_dispatch;
    return ask(cudaGetDeviceCount);
}

intptr_t binding_malloc(size_t size, int skip_dispatch)
{
    void *address;

    (void)skip_dispatch;
    return check(cudaMalloc(&address, size)) ? (intptr_t)address : 0;
}

intptr_t binding_mallocManaged(size_t size, int skip_dispatch, const void *optional)
{
    void *address;

    (void)skip_dispatch, (void)optional;
    return check(cudaMallocManaged(&address, size, 1)) ? (intptr_t)address : 0;
}

void *binding_free(intptr_t address, int skip_dispatch)
{
    (void)skip_dispatch;
    return check(cudaFree((void *)address));
}
