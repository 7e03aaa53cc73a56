/* Sizes as people type them: 16GiB, 15.9 GiB, 16G, 16gb, 16384M or plain bytes. Every unit is
 * binary, as GPU memory is sold. */
#ifndef VRAMTRACE_BYTE_SIZE_H
#define VRAMTRACE_BYTE_SIZE_H

#include <stdbool.h>
#include <stdint.h>
#include <string.h>

static inline bool byte_size_is_digit(char character)
{
    return character >= '0' && character <= '9';
}

/* Avoids strtod and tolower, which follow the locale of the traced program. */
static inline bool byte_size_parse(const char *text, uint64_t *bytes)
{
    static const char prefixes[] = "kmgt";
    const int lower_case = 0x20;
    long double value = 0;
    long double divisor = 1;

    text += strspn(text, " ");
    if (!byte_size_is_digit(text[text[0] == '.']))
        return false;
    for (; byte_size_is_digit(*text); text++)
        value = value * 10 + (*text - '0');
    if (*text == '.') {
        for (text++; byte_size_is_digit(*text); text++) {
            value = value * 10 + (*text - '0');
            divisor *= 10;
        }
    }
    text += strspn(text, " ");

    const char *prefix = *text ? strchr(prefixes, *text | lower_case) : NULL;
    if (prefix) {
        value *= (long double)(1ULL << (10 * (prefix - prefixes + 1)));
        text += (text[1] | lower_case) == 'i' ? 2 : 1;
    } else if (divisor > 1) {
        return false; /* "15.9" lacks its unit: nobody means a fraction of a byte. */
    }
    if ((*text | lower_case) == 'b')
        text++;
    value /= divisor;
    if (text[strspn(text, " ")] || !(value < (long double)INT64_MAX))
        return false;
    *bytes = (uint64_t)value;
    return true;
}

#endif
