/* What the libFuzzer targets share. */
#ifndef VRAMTRACE_TESTS_FUZZ_FUZZ_H
#define VRAMTRACE_TESTS_FUZZ_FUZZ_H

#include <stddef.h>
#include <stdint.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

/* Opens the bytes as a user's file, and puts whatever they are through the analyses and exports. */
void fuzz_file(const void *bytes, size_t size);

#endif
