#include "read/message/line_prefix.h"

#include <ctype.h>
#include <stdbool.h>
#include <stdlib.h>
#include <string.h>

#include "util/array.h"

#define DIGITS "0123456789"
#define MAX_PREFIX_LENGTH 100
#define MAX_RANK_DIGITS 7

static size_t count_of(char wanted, const char *text, size_t length)
{
    size_t count = 0;

    for (size_t i = 0; i < length; i++)
        count += text[i] == wanted;
    return count;
}

static void take_rank(const char *digits, int64_t *rank)
{
    size_t length = strspn(digits, DIGITS);

    if (length && length <= MAX_RANK_DIGITS)
        *rank = strtol(digits, NULL, 10);
}

/* Mail and Markdown quotes, comments, and the boxes that Rich draws. */
static const char *skip_margin(const char *text)
{
    while (*text && ((unsigned char)*text >= 0x80 || strchr(" \t>|#", *text)))
        text++;
    return text;
}

/* "[rank3]:", "[engine.py:141]", "[1,3]<stderr>:" and "(Worker pid=812)", but not the "[64,512]"
 * or "(GPU 0; ...)" with which a wrapped message may go on. */
static const char *skip_bracket(const char *text, int64_t *rank)
{
    static const char *const rank_labels[] = {"[rank", "[Rank ", "[rank ", "[default", "rank="};

    if (*text != '[' && *text != '(')
        return text;
    const char *close = memchr(text, *text == '[' ? ']' : ')', strnlen(text, MAX_PREFIX_LENGTH));
    if (!close)
        return text;
    size_t length = (size_t)(close - text);
    if (strncmp(close, "]<stderr>:", 10) == 0 || strncmp(close, "]<stdout>:", 10) == 0) {
        take_rank(text + strcspn(text, ",") + (memchr(text, ',', length) != NULL), rank);
        return close + 10;
    }
    if (*text == '(' ? !memmem(text, length, "pid=", 4)
                     : strspn(text + 1, DIGITS ", ") == length - 1 || !strncmp(text, "[CUDA]", 6))
        return text;
    for (size_t i = 0; i < COUNT_OF(rank_labels); i++) {
        const char *label = memmem(text, length, rank_labels[i], strlen(rank_labels[i]));

        if (label)
            take_rank(label + strlen(rank_labels[i]), rank);
    }
    return close + 1 + (close[1] == ':');
}

/* "3: ", from srun --label. */
static const char *skip_task_label(const char *text, int64_t *rank)
{
    size_t length = strspn(text, DIGITS);

    if (!length || strncmp(text + length, ": ", 2) != 0 || is_known(*rank))
        return text;
    take_rank(text, rank);
    return text + length + 1;
}

/* A logger's fields after the time: "1234 bfc.cc:485]", "host python[12]:" or "- train -". */
static const char *skip_logger_fields(const char *text)
{
    const int max_words = 3;
    const char *word = text;

    for (int i = 0; i < max_words; i++) {
        word += strspn(word, " ");
        size_t length = strcspn(word, " ");
        const char *end = word + length;

        if (!length || *word == '[')
            break;
        if ((length == 1 && strchr("-|", *word)) || (length > 2 && !strncmp(end - 2, "]:", 2)) ||
            (end[-1] == ']' && count_of(':', word, length) && !count_of('[', word, length))) {
            text = end;
            i = -1;
        }
        word = end;
    }
    return text;
}

static const char *skip_month(const char *text)
{
    static const char months[] = "Jan Feb Mar Apr May Jun Jul Aug Sep Oct Nov Dec ";

    for (const char *month = months; *month; month += 4) {
        if (strncmp(text, month, 4) == 0)
            return text + 4 + strspn(text + 4, " ");
    }
    return text;
}

/* A time of day, and a date before it. */
static const char *skip_time(const char *text)
{
    const char *word = skip_month(text);

    for (int i = 0; i < 2 && isdigit((unsigned char)*word); i++) {
        size_t length = strspn(word, DIGITS ":.,/+-TZ");

        if (count_of(':', word, length) >= 2)
            return skip_logger_fields(word + length);
        word += length + (word[length] == ' ');
    }
    return text;
}

/* "ERROR", "WARNING:root:", pytest's "E" and glog's "W0314". */
static const char *skip_level(const char *text)
{
    static const char *const levels[] = {"ERROR", "WARNING", "WARN", "INFO", "DEBUG", "CRITICAL"};

    if (*text && strchr("EWIF", *text)) {
        size_t digits = strspn(text + 1, DIGITS);

        if ((digits == 0 || digits == 4) && text[1 + digits] == ' ')
            return text + 1 + digits;
    }
    for (size_t i = 0; i < COUNT_OF(levels); i++) {
        size_t length = strlen(levels[i]);

        if (*text != levels[i][0] || strncmp(text, levels[i], length) != 0)
            continue;
        text += length;
        if (*text != ':')
            return *text == ' ' ? text : text - length;
        const char *colon = text + 1 + strcspn(text + 1, " :");
        return *colon == ':' ? colon + 1 : text + 1;
    }
    return text;
}

/* "trainer-1  | ", from docker compose. */
static const char *skip_service(const char *text)
{
    const char *bar = text + strcspn(text, " ");

    bar += strspn(bar, " ");
    return bar > text && bar[0] == '|' && bar[1] == ' ' && bar[2] ? bar : text;
}

const char *line_prefix_skip(const char *line, int64_t *rank)
{
    const char *before = NULL;

    *rank = UNKNOWN;
    while (line != before) {
        before = line;
        line = skip_bracket(skip_margin(line), rank);
        line = skip_service(skip_level(skip_task_label(skip_time(line), rank)));
    }
    return line;
}
