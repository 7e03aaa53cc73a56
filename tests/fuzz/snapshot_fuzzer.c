#include "fuzz.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size)
{
    /* A pickle, gzip, zstd, a page, a zip archive or JSON. */
    const uint8_t first_bytes[] = {0x80, 0x1f, 0x28, '<', 'P', '{'};

    for (size_t i = 0; size && i < sizeof first_bytes; i++) {
        if (data[0] == first_bytes[i])
            fuzz_file(data, size);
    }
    return 0;
}
