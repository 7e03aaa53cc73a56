/* Reads demangled C++ names. Those of other languages pass through as they are. */
#ifndef VRAMTRACE_SYMBOLS_CXX_NAMES_H
#define VRAMTRACE_SYMBOLS_CXX_NAMES_H

#include <stdbool.h>

struct short_name {
    char text[96];
};

/* Without parameters, versioned namespaces and long template arguments: Buffer<float>::resize,
 * thrust::device_vector<...>::resize, main::{lambda}. A name that is still long loses its start. */
struct short_name cxx_short_name(const char *function);

/* Whether it is in a namespace of Thrust, CUB, libcu++ or the standard library, whose templates
 * are compiled into the program itself. */
bool cxx_is_of_toolkit(const char *function);

/* Whether it is where std::thread or std::async calls the program's function. An optimiser may
 * leave no other frame of that function. */
bool cxx_starts_thread(const char *function);

#endif
