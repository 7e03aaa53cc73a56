#include "read/message/pattern.h"

#include <string.h>

#include "byte_size.h"

#define MAX_SKIPPED 120
#define MAX_NUMBER_LENGTH 40
#define MAX_DIMENSIONS 16
/* PyTorch prints 2^64 bytes for "unknown" and for "no limit". */
#define LARGEST_REAL_SIZE 0x1p62L

struct word {
    const char *text;
    int64_t value;
};

static const struct word figure_names[] = {
    {"device", FIGURE_DEVICE},
    {"needed", FIGURE_NEEDED},
    {"requested", FIGURE_REQUESTED},
    {"capacity", FIGURE_CAPACITY},
    {"free", FIGURE_FREE},
    {"limit", FIGURE_LIMIT},
    {"pool_limit", FIGURE_POOL_LIMIT},
    {"allocated", FIGURE_ALLOCATED},
    {"reserved", FIGURE_RESERVED},
    {"idle", FIGURE_IDLE},
    {"private", FIGURE_PRIVATE_IDLE},
    {"own", FIGURE_OWN},
    {"pid", FIGURE_PROCESS_ID},
    {"process", FIGURE_PROCESS_BYTES},
    {"host", FIGURE_ON_HOST},
    {"absurd", FIGURE_ABSURD},
    {"limited", FIGURE_LIMITED},
    {"harmless", FIGURE_HARMLESS},
    {"expandable", FIGURE_EXPANDABLE},
    {NULL, 0},
};

/* Every framework here means binary units, however it spells them. */
static const struct word units[] = {
    {"bytes", 1},      {"byte", 1},        {"b", 1},     {"kib", KIB}, {"kb", KIB},
    {"mib", MIB},      {"mb", MIB},        {"gib", GIB}, {"gb", GIB},  {"tib", GIB << 10},
    {"tb", GIB << 10}, {"pib", GIB << 20}, {NULL, 0},
};

static const struct word element_types[] = {
    {"float8", 1}, {"float16", 2},   {"float64", 8},     {"float", 4},  {"double", 8},
    {"half", 2},   {"bfloat16", 2},  {"bool", 1},        {"int8", 1},   {"uint8", 1},
    {"int16", 2},  {"uint16", 2},    {"int32", 4},       {"uint32", 4}, {"int64", 8},
    {"uint64", 8}, {"complex64", 8}, {"complex128", 16}, {NULL, 0},
};

static bool is_digit(char character)
{
    return byte_size_is_digit(character);
}

/* A line may have been wrapped between any two digits. */
static const char *match_word(const char *word, const char *text)
{
    for (; *word; word++, text++) {
        text += *text == '\n';
        if (*word != *text)
            return NULL;
    }
    return text;
}

static const char *match_any_word(const struct word *words, const char *text, int64_t *value)
{
    for (; words->text; words++) {
        const char *end = match_word(words->text, text);

        if (end) {
            *value = words->value;
            return end;
        }
    }
    return NULL;
}

/* Appends a run of digits to `value`, and returns how many there were. */
static int take_digits(const char **text, bool across_lines, long double *value)
{
    int count = 0;

    for (; is_digit(**text) && count < MAX_NUMBER_LENGTH; count++) {
        *value = *value * 10 + (*(*text)++ - '0');
        *text += across_lines && **text == '\n';
    }
    return count;
}

/* A comma or a blank before exactly three digits groups thousands. */
static bool starts_group(const char *text)
{
    long double ignored = 0;

    if (*text != ',' && *text != ' ')
        return false;
    text++;
    return take_digits(&text, true, &ignored) == 3;
}

static int64_t real_size(long double bytes)
{
    return bytes < LARGEST_REAL_SIZE ? (int64_t)(bytes + 0.5L) : UNKNOWN;
}

static const char *match_size(const char *text, int64_t *bytes)
{
    const int max_groups = 7;
    long double value = 0;
    int64_t unit = 0;

    if (!take_digits(&text, true, &value))
        return NULL;
    for (int i = 0; i < max_groups && starts_group(text); i++) {
        text++;
        take_digits(&text, true, &value);
    }
    int decimals = 0;
    if (*text == '.' || *text == ',') {
        text++;
        decimals = take_digits(&text, true, &value);
    }
    text = match_any_word(units, text, &unit);
    value *= (long double)unit;
    while (decimals--)
        value /= 10;
    *bytes = real_size(value);
    return text;
}

/* Where no text follows it in the pattern, digits on the next line may not belong to it. */
static const char *match_number(const char *text, bool ends_pattern, int64_t *number)
{
    long double value = 0;

    if (!take_digits(&text, !ends_pattern, &value) || (text[0] == '.' && is_digit(text[1])))
        return NULL;
    *number = real_size(value);
    return text;
}

static const char *match_shape(const char *text, int64_t *elements)
{
    long double product = 1;

    for (int i = 0; i < MAX_DIMENSIONS && is_digit(*text); i++) {
        long double dimension = 0;

        take_digits(&text, true, &dimension);
        product *= dimension;
        text += *text == ',';
    }
    *elements = real_size(product);
    return text;
}

/* `place` is what follows a pattern's '{'. */
static const char *match_place(const char *place, const char *text, int64_t *figures)
{
    size_t length = strcspn(place, "#=}");
    const struct word *name = figure_names;

    if (match_word("shape}", place))
        return match_shape(text, &figures[FIGURE_ELEMENTS]);
    if (match_word("type}", place))
        return match_any_word(element_types, text, &figures[FIGURE_ELEMENT_BYTES]);
    if (place[length] != '=' && !is_digit(*text))
        return NULL;
    while (name->text && (strncmp(name->text, place, length) != 0 || name->text[length]))
        name++;
    if (!name->text)
        return NULL;
    if (place[length] == '=') {
        figures[name->value] = 1;
        return text;
    }
    if (place[length] == '#')
        return match_number(text, strchr("~", place[length + 2]) != NULL, &figures[name->value]);
    return match_size(text, &figures[name->value]);
}

/* Matches up to the pattern's end or its next '~'. */
static const char *match_piece(const char *pattern, const char *text, int64_t *figures)
{
    for (; text && *pattern && *pattern != '~'; pattern++) {
        char expected = pattern_squeeze(*pattern);

        if (expected == '{') {
            text = match_place(pattern + 1, text, figures);
            pattern = strchrnul(pattern, '}');
        } else if (expected) {
            text += *text == '\n';
            text = *text == expected ? text + 1 : NULL;
        }
    }
    return text;
}

size_t pattern_match(const char *pattern, const char *text, int64_t figures[FIGURE_COUNT])
{
    const char *end = match_piece(pattern, text, figures);

    while (end && (pattern = strchr(pattern, '~'))) {
        const char *from = end;

        pattern++;
        end = NULL;
        for (int skipped = 0; !end && skipped < MAX_SKIPPED && from[skipped]; skipped++)
            end = match_piece(pattern, from + skipped, figures);
    }
    return end && end - text <= PATTERN_MAX_MATCH ? (size_t)(end - text) : 0;
}
