/* The kernels and variables that nvcc registers. PyTorch has tens of thousands, so a fat binary
 * goes to the driver, and a symbol into the index, only when it is first used. */
#include "runtime/symbols.h"

#include <pthread.h>
#include <search.h>
#include <stdlib.h>
#include <sys/queue.h>

#include "runtime/compiler.h"

enum symbol_kind { SYMBOL_KERNEL, SYMBOL_VARIABLE, SYMBOL_MANAGED };

struct symbol {
    const void *address;
    enum symbol_kind kind;
    const char *name;
    size_t size;
    struct binary *binary;
    CUkernel kernel;
    bool is_indexed;
    SLIST_ENTRY(symbol) link;
};

struct binary {
    const void *image;
    CUlibrary library;
    SLIST_HEAD(, symbol) symbols;
    LIST_ENTRY(binary) link;
};

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static LIST_HEAD(, binary) binaries;
static void *used_symbols;

#define EACH_SYMBOL(each, binary)                                        \
    for (struct symbol * (each) = SLIST_FIRST(&(binary)->symbols); each; \
         (each) = SLIST_NEXT(each, link))

static int compare_symbols(const void *left_symbol, const void *right_symbol)
{
    uintptr_t left = (uintptr_t)((const struct symbol *)left_symbol)->address;
    uintptr_t right = (uintptr_t)((const struct symbol *)right_symbol)->address;
    return (left > right) - (left < right);
}

void **__cudaRegisterFatBinary(void *image)
{
    struct binary *binary = zeroed(sizeof *binary);
    binary->image = image;
    pthread_mutex_lock(&lock);
    LIST_INSERT_HEAD(&binaries, binary, link);
    pthread_mutex_unlock(&lock);
    return (void **)binary;
}

void __cudaRegisterFatBinaryEnd(UNUSED void **module)
{
}

void __cudaUnregisterFatBinary(void **module)
{
    struct binary *binary = (struct binary *)module;
    pthread_mutex_lock(&lock);
    LIST_REMOVE(binary, link);
    for (struct symbol *symbol; (symbol = SLIST_FIRST(&binary->symbols));) {
        SLIST_REMOVE_HEAD(&binary->symbols, link);
        if (symbol->is_indexed)
            tdelete(symbol, &used_symbols, compare_symbols);
        free(symbol);
    }
    pthread_mutex_unlock(&lock);
    if (binary->library)
        driver.cuLibraryUnload(binary->library);
    free(binary);
}

char __cudaInitModule(UNUSED void **module)
{
    return true;
}

static void add_symbol(void **module, enum symbol_kind kind, const void *address, const char *name,
                       size_t size)
{
    struct binary *binary = (struct binary *)module;
    struct symbol *symbol = zeroed(sizeof *symbol);
    *symbol = (struct symbol){
        .address = address, .kind = kind, .name = name, .size = size, .binary = binary};
    pthread_mutex_lock(&lock);
    SLIST_INSERT_HEAD(&binary->symbols, symbol, link);
    pthread_mutex_unlock(&lock);
}

void __cudaRegisterFunction(void **module, const char *function, UNUSED char *device_function,
                            const char *name)
{
    add_symbol(module, SYMBOL_KERNEL, function, name, 0);
}

void __cudaRegisterVar(void **module, char *symbol, UNUSED char *device_address, const char *name,
                       UNUSED int is_external, size_t size)
{
    add_symbol(module, SYMBOL_VARIABLE, symbol, name, size);
}

void __cudaRegisterManagedVar(void **module, void **pointer, UNUSED char *device_address,
                              const char *name, int is_external, size_t size)
{
    if (is_external)
        return;
    *pointer = zeroed(size);
    add_symbol(module, SYMBOL_MANAGED, *pointer, name, size);
}

void __cudaRegisterHostVar(UNUSED void **module)
{
}

void __cudaRegisterUnifiedTable(UNUSED void **module)
{
}

/* Returns whether the binary has code for the card. */
static bool load(struct symbol *symbol)
{
    struct binary *binary = symbol->binary;
    if (!binary->library) {
        if (driver.cuLibraryLoadData(&binary->library, binary->image, NULL, NULL, 0, NULL, NULL, 0))
            return false;
        EACH_SYMBOL(each, binary)
        {
            if (each->kind == SYMBOL_VARIABLE)
                services->declare_variable(binary->library, each->name, each->size);
        }
    }
    if (symbol->kind != SYMBOL_KERNEL)
        return true;
    int architecture = 0;
    driver.cuLibraryGetKernel(&symbol->kernel, binary->library, symbol->name);
    driver.cuKernelGetAttribute(&architecture, CU_FUNC_ATTRIBUTE_PTX_VERSION, symbol->kernel, 0);
    return architecture;
}

/* A template's kernel may be in several binaries, and not all need be built for this card. */
static struct symbol *search(const void *address)
{
    struct symbol *found = NULL;
    for (struct binary *binary = LIST_FIRST(&binaries); binary; binary = LIST_NEXT(binary, link)) {
        EACH_SYMBOL(each, binary)
        {
            if (each->address != address)
                continue;
            found = each;
            if (load(found))
                return found;
        }
    }
    return found;
}

static const struct symbol *find(const void *address)
{
    pthread_mutex_lock(&lock);
    struct symbol **used =
        tfind(&(struct symbol){.address = address}, &used_symbols, compare_symbols);
    struct symbol *symbol = used ? *used : search(address);
    if (symbol && !used)
        symbol->is_indexed = or_abort(tsearch(symbol, &used_symbols, compare_symbols));
    pthread_mutex_unlock(&lock);
    return symbol;
}

CUfunction kernel_at(const void *address)
{
    const struct symbol *symbol = find(address);
    return symbol ? (CUfunction)symbol->kernel : (CUfunction)address;
}

static unsigned locate(void **start, size_t *size, const void *address)
{
    const struct symbol *symbol = find(address);
    REQUIRE(symbol && symbol->kind != SYMBOL_KERNEL, cudaErrorInvalidSymbol);
    *start = (void *)address;
    *size = symbol->size;
    if (symbol->kind == SYMBOL_MANAGED)
        return cudaSuccess;
    return driver.cuLibraryGetGlobal((CUdeviceptr *)start, size, symbol->binary->library,
                                     symbol->name);
}

cudaError_t variable_span(void **start, const void *symbol, size_t offset, size_t size)
{
    size_t whole = 0;
    TRY(IN_CONTEXT(locate(start, &whole, symbol)));
    REQUIRE_VALUE(offset <= whole && size <= whole - offset);
    *start = (char *)*start + offset;
    return cudaSuccess;
}

cudaError_t cudaGetSymbolAddress(void **address, const void *symbol)
{
    REQUIRE_VALUE(address);
    return variable_span(address, symbol, 0, 0);
}

cudaError_t cudaGetSymbolSize(size_t *size, const void *symbol)
{
    void *start;
    REQUIRE_VALUE(size);
    return IN_CONTEXT(locate(&start, size, symbol));
}
