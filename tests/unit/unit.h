/* cmocka, after the headers that it expects its user to have included. */
#ifndef VRAMTRACE_TESTS_UNIT_H
#define VRAMTRACE_TESTS_UNIT_H

#include <setjmp.h>
#include <stdarg.h>
#include <stddef.h>
#include <stdint.h>

#include <cmocka.h>

/* The analyzer has a function of this name. */
#undef fail

#endif
