#include "util/figure.h"

#include <inttypes.h>
#include <stdio.h>

#include "util/array.h"

struct short_text format_size(int64_t bytes)
{
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    struct short_text result = {"unknown"};
    double value = (double)bytes;
    size_t unit = 0;

    if (!is_known(bytes))
        return result;
    for (; value >= 1023.5 && unit + 1 < COUNT_OF(units); unit++)
        value /= 1024;

    /* Two decimals from GiB on, as in PyTorch's message; below that, only where they matter. */
    int decimals = 2;
    if (unit < 3)
        decimals = value < 9.95 && value != (double)(int)value;
    snprintf(result.text, sizeof result.text, "%.*f %s", decimals, value, units[unit]);
    return result;
}

struct short_text format_count(int64_t count)
{
    struct short_text result = {"unknown"};
    char digits[24];
    char *out = result.text;

    if (!is_known(count))
        return result;

    int length = snprintf(digits, sizeof digits, "%" PRId64, count);
    for (int i = 0; i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *out++ = ',';
        *out++ = digits[i];
    }
    *out = '\0';
    return result;
}

struct short_text format_duration(int64_t microseconds)
{
    struct short_text result = {"unknown"};
    int64_t seconds = microseconds / 1000000;

    if (!is_known(microseconds))
        return result;
    if (seconds >= 3600)
        snprintf(result.text, sizeof result.text, "%" PRId64 " h %02d min", seconds / 3600,
                 (int)(seconds / 60 % 60));
    else if (seconds >= 100)
        snprintf(result.text, sizeof result.text, "%d min %02d s", (int)(seconds / 60),
                 (int)(seconds % 60));
    else if (seconds >= 1)
        snprintf(result.text, sizeof result.text, "%.2f s", (double)microseconds / 1e6);
    else
        snprintf(result.text, sizeof result.text, "%.*f ms", microseconds < 10000 ? 2 : 0,
                 (double)microseconds / 1e3);
    return result;
}
