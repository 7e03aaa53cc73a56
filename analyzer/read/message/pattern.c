#include "read/message/pattern.h"

#include <ctype.h>
#include <string.h>

#define MAX_SKIPPED 120
#define MAX_NUMBER_LENGTH 40
#define MAX_DIMENSIONS 16
/* PyTorch prints 2^64 bytes for "unknown" and for "no limit". */
#define LARGEST_REAL_SIZE 0x1p62L
#define BEYOND_REAL_SIZES (-2)

struct word {
    const char *text;
    int64_t value;
};

#define FIGURE_NAME(name) #name,
static const char *const figure_names[] = {MESSAGE_FIGURES(FIGURE_NAME)};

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

    for (; isdigit(**text) && count < MAX_NUMBER_LENGTH; count++) {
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
    return bytes < LARGEST_REAL_SIZE ? (int64_t)(bytes + 0.5L) : BEYOND_REAL_SIZES;
}

static const char *match_size(const char *text, int64_t unit, int64_t *bytes)
{
    const int max_groups = 7;
    long double value = 0;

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
    text = unit ? text : match_any_word(units, text, &unit);
    value *= (long double)unit;
    while (decimals--)
        value /= 10;
    *bytes = real_size(value);
    return text;
}

/* At a pattern's end, digits on the next line may be the rest of it, unless they start a time. */
static const char *match_number(const char *text, bool ends_pattern, int64_t *number)
{
    long double value = 0;

    if (!take_digits(&text, !ends_pattern, &value) || (text[0] == '.' && isdigit(text[1])))
        return NULL;

    bool may_go_on = *text == '\n' && !strspn(text + strspn(text, "\n0123456789"), "-:./%");
    *number = may_go_on ? UNKNOWN : real_size(value);
    return text;
}

static const char *match_shape(const char *text, int64_t *elements)
{
    long double product = 1;

    for (int i = 0; i < MAX_DIMENSIONS && isdigit(*text); i++) {
        long double dimension = 0;

        take_digits(&text, true, &dimension);
        product *= dimension;
        text += *text == ',';
    }
    *elements = known_or(real_size(product), UNKNOWN);
    return text;
}

enum message_figure pattern_figure(const char *place)
{
    const size_t length = strcspn(place, "#=/}");
    enum message_figure figure = 0;

    while (figure < FIGURE_COUNT &&
           (strncasecmp(figure_names[figure], place, length) != 0 || figure_names[figure][length]))
        figure++;
    return figure;
}

static const char *match_place(const char *place, const char *text, int64_t *figures)
{
    const char *end = place + strcspn(place, "#=/}");

    if (match_word("shape}", place))
        return match_shape(text, &figures[FIGURE_ELEMENTS]);
    if (match_word("type}", place))
        return match_any_word(element_types, text, &figures[FIGURE_ELEMENT_BYTES]);
    if ((*end != '=' && !isdigit(*text)) || pattern_figure(place) == FIGURE_COUNT)
        return NULL;

    int64_t *figure = &figures[pattern_figure(place)];
    *figure = 1;
    if (*end != '=')
        text = *end == '#' ? match_number(text, strchr("~", end[2]) != NULL, figure)
                           : match_size(text, *end == '/' ? GIB : 0, figure);
    if (figure == &figures[FIGURE_NEEDED] && *figure == BEYOND_REAL_SIZES)
        figures[FIGURE_ABSURD] = 1;
    *figure = known_or(*figure, UNKNOWN);
    return text;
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
    for (int i = 0; i < FIGURE_COUNT; i++)
        figures[i] = UNKNOWN;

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
