#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    if (size && data[0] != 0x80) /* Pickles have a fuzzer of their own. */
        fuzz_file(data, size);
    return 0;
}
