/* cmocka, after the headers that it expects its user to have included. */
#ifndef VRAMTRACE_TESTS_UNIT_H
#define VRAMTRACE_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* The analyzer has a function named fail, so fail_msg must do without that macro. */
#undef fail
#undef fail_msg
#define fail_msg(format, ...) \
    (print_error("ERROR: " format "\n", ##__VA_ARGS__), _fail(__FILE__, __LINE__))

#endif
