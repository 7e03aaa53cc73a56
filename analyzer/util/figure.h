/* Figures that an input may be unable to tell, and how figures read. */
#ifndef VRAMTRACE_UTIL_FIGURE_H
#define VRAMTRACE_UTIL_FIGURE_H

#include <stdbool.h>
#include <stdint.h>

#define KIB ((int64_t)1 << 10)
#define MIB ((int64_t)1 << 20)
#define GIB ((int64_t)1 << 30)

/* No figure is negative, so an int64_t has room to say this. JSON shows it as null. */
#define UNKNOWN ((int64_t)-1)

static inline bool is_known(int64_t figure)
{
    return figure >= 0;
}

static inline int64_t known_or(int64_t figure, int64_t fallback)
{
    return is_known(figure) ? figure : fallback;
}

static inline int64_t larger(int64_t left, int64_t right)
{
    return left > right ? left : right;
}

static inline int64_t smaller(int64_t left, int64_t right)
{
    return left < right ? left : right;
}

/* Unknown if either is. The sum stops at INT64_MAX, and the difference at 0. */
static inline int64_t figure_sum(int64_t left, int64_t right)
{
    return is_known(left) && is_known(right) ? left + smaller(right, INT64_MAX - left) : UNKNOWN;
}

static inline int64_t figure_less(int64_t left, int64_t right)
{
    return is_known(left) && is_known(right) ? larger(left - right, 0) : UNKNOWN;
}

struct short_text {
    char text[32];
};

struct short_text format_size(int64_t bytes);            /* 13.32 GiB, 886 MiB, 512 B, unknown */
struct short_text format_count(int64_t count);           /* 1,234,567 */
struct short_text format_duration(int64_t microseconds); /* 12 ms, 3.21 s, 2 h 05 min */

/* For use as printf arguments: the text lasts to the end of the statement. */
#define SIZE_TEXT(bytes) (format_size(bytes).text)
#define COUNT_TEXT(count) (format_count(count).text)
#define DURATION_TEXT(microseconds) (format_duration(microseconds).text)

static inline const char *plural(int64_t count)
{
    return count == 1 ? "" : "s";
}

#endif
