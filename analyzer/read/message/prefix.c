#include "read/message/prefix.h"

#include <ctype.h>
#include <math.h>
#include <stdio.h>

#define NEAR_LINES 256
#define SEQUEL_WORDS 4
#define MOST_RANK_DIGITS 7
#define DIGITS "0123456789"
#define WORD_ENDS ":,;=" /* Tools put them right before the text. */
#define MIX(hash, value) (((hash) ^ (uint32_t)(value)) * 16777619U)

struct log_line *window_line(struct log_window *window, int64_t index)
{
    bool is_held = index >= 0 && index < window->end && index >= window->end - WINDOW_LINES;

    return is_held ? &window->lines[index % WINDOW_LINES] : NULL;
}

/* "ERROR", "[warn]", and glog's "W0314". */
static bool is_level(const char *word, size_t length)
{
    static const char levels[] = " e w i f d p error warning warn info debug critical fatal stdout "
                                 "stderr ";
    char name[16] = " ";
    size_t used = 1;

    if (length == 5 && strchr("EWIF", *word) && strspn(word + 1, DIGITS) == 4)
        return true;
    for (size_t i = 0; i < length && used < sizeof name - 2; i++) {
        if (!strchr("[]<" WORD_ENDS, word[i]))
            name[used++] = (char)tolower((unsigned char)word[i]);
    }
    name[used] = ' ';
    return strstr(levels, name);
}

/* Beyond ASCII, the first bytes of letters and emoji do not; those of boxes and blanks do. */
static bool parts_words(char byte)
{
    return is_margin(byte) && ((unsigned char)byte < 0xc3 || byte == '\xe2');
}

static struct log_word read_word(const char *text, size_t at)
{
    struct log_word word = {.start = (uint16_t)at};

    for (bool ends = false; !ends && text[at] && !parts_words(text[at]);) {
        const char first = text[at];
        uint32_t run = 0;
        size_t start = at, digits = 0;

        do {
            run = MIX(run, text[at]);
            digits += isdigit((unsigned char)text[at++]) != 0;
        } while (isalnum((unsigned char)first) ? isalnum((unsigned char)text[at])
                                               : (text[at] & 0xc0) == 0x80);
        /* A time, "08:09,123", or a place in a source, "pod.py:471"; but not "rank:3". */
        const bool joins = start > word.start && isdigit((unsigned char)text[at]) &&
                           (first == ':' ? isdigit((unsigned char)text[start - 1]) ||
                                               memchr(text + word.start, '.', start - word.start)
                                         : first == ',' && word.is_stamp);
        word.hash = MIX(word.hash, run);
        word.shape = MIX(word.shape, digits ? '0' : run);
        word.has_digit |= digits > 0;
        word.is_stamp |= joins;
        word.is_clock |= digits >= 10 && digits == at - start;
        ends = !joins && (strchr(WORD_ENDS, first) || (first == ']' && text[at] != ':'));
    }
    word.end = (uint16_t)at;

    const char *point = text + word.start + strspn(text + word.start, "[" DIGITS);
    word.is_clock |= *point == '.' && isdigit((unsigned char)point[1]) &&
                     strchr("] \ts", point[1 + strspn(point + 1, DIGITS)]);
    word.is_stamp |= at - word.start == 8 && strspn(text + word.start, DIGITS ".") == 8 &&
                     point[0] == '.' && point[3] == '.' && point == text + word.start + 2;
    if (is_level(text + word.start, at - word.start))
        word = (struct log_word){0, 0, word.start, word.end, word.has_digit, true, false};
    return word;
}

static const struct log_line *split_line(struct log_window *window, int64_t index)
{
    struct log_line *line = window_line(window, index);

    for (size_t at = 0; line && !line->is_split;) {
        while (parts_words(line->text[at]))
            at++;
        line->is_split = !line->text[at] || line->word_count == MOST_WORDS;
        if (!line->is_split)
            at = (line->words[line->word_count++] = read_word(line->text, at)).end;
    }
    return line;
}

static uint32_t sequel_of(const struct log_line *line, int place)
{
    uint32_t hash = 0;

    for (int i = place; i < place + SEQUEL_WORDS && i < line->word_count; i++)
        hash = MIX(hash, line->words[i].shape);
    return hash;
}

/* Whether `least` lines nearby have the word in that place, and another text from `text_place`. */
static bool recurs(struct log_window *window, int64_t index, int place, int text_place, int least)
{
    const struct log_line *line = split_line(window, index);
    const uint32_t sequel = sequel_of(line, text_place);

    for (int step = 2; step < 2 * NEAR_LINES && least; step++) {
        const struct log_line *near = split_line(window, index + (step % 2 ? -step : step) / 2);

        least -= near && place < near->word_count &&
                 near->words[place].hash == line->words[place].hash &&
                 sequel_of(near, text_place) != sequel;
    }
    return !least;
}

struct prefix prefix_find(struct log_window *window, int64_t index, size_t offset)
{
    const struct log_line *line = split_line(window, index);
    struct prefix prefix = {window, index, 0, 0};
    int before = 0;

    while (before < line->word_count && line->words[before].end <= offset)
        before++;
    for (const struct log_word *word = line->words; prefix.word_count < before; word++) {
        const char *text = line->text + word->start;
        const size_t length = word->end - word->start;

        if (!word->is_stamp &&
            (memmem(text, length, "Error:", 6) || memmem(text, length, "Exception:", 10)))
            break;
        if (!word->is_stamp && recurs(window, index, prefix.word_count, before, 1))
            prefix.labels |= 1U << prefix.word_count;
        else if (!word->is_stamp && !word->has_digit)
            break;
        prefix.word_count++;
    }
    return prefix;
}

static int64_t rank_at(const char *digits, const char *endings)
{
    const size_t length = strspn(digits, DIGITS);

    return length && length <= MOST_RANK_DIGITS && strspn(digits + length, endings)
               ? strtol(digits, NULL, 10)
               : UNKNOWN;
}

/* "[rank3]", "rank=3", "[default3]", mpirun's "[1,3]<stderr>", or srun's "3: ". */
static int64_t find_rank(const char *text, const char *end)
{
    static const char *const labels[] = {"[rank",  "(rank",  "[default", ",mpirank",
                                         " rank=", "(rank=", "[rank="};
    const char *first = text + strspn(text, " ");

    for (const char *at = text; at < end; at++) {
        int64_t rank = *at == ',' && strstr(at, "]<std") == at + 1 + strspn(at + 1, DIGITS)
                           ? rank_at(at + 1, "]")
                           : UNKNOWN;
        for (size_t i = 0; !is_known(rank) && strchr("[(, ", *at) && i < COUNT_OF(labels); i++) {
            const size_t length = strlen(labels[i]);

            if (strncasecmp(at, labels[i], length) == 0)
                rank = rank_at(at + length + strspn(at + length, ": "), "]), /");
        }
        if (is_known(rank))
            return rank;
    }
    return !strncmp(first + strspn(first, DIGITS), ": ", 2) ? rank_at(first, ":") : UNKNOWN;
}

void prefix_name_writer(const struct prefix *prefix, size_t offset, struct oom_message *message)
{
    const struct log_line *line = window_line(prefix->window, prefix->index);

    message->rank = find_rank(line->text, line->text + offset);
    for (int i = 0; i < prefix->word_count; i++) {
        const size_t used = strlen(message->writer);

        if (prefix->labels >> i & 1)
            snprintf(message->writer + used, WRITER_BYTES - used, "%08x", line->words[i].hash);
    }
}

/* For words of one shape. A bare number may as well be the start of the text. */
static bool may_count_on(const char *one, const char *other)
{
    return !strchr(" \t", one[strspn(one, DIGITS ".")]) ||
           fabs(strtod(one, NULL) - strtod(other, NULL)) < NEAR_LINES + strtod(one, NULL) * 1e-8;
}

/* Whether the word, which is unlike the prefix's, starts another writer's. */
static bool is_strange(const struct prefix *prefix, int64_t index, int place, char own_end)
{
    const struct log_line *line = window_line(prefix->window, index);
    const struct log_word *word = &line->words[place];
    const char end = line->text[word->end - 1];

    return (word->is_stamp && word->has_digit) ||
           ((own_end == end || (isalnum(own_end) && isalnum(end)) ||
             !isalnum(line->text[word->start])) &&
            recurs(prefix->window, index, place, prefix->word_count, 2));
}

enum kinship prefix_compare(const struct prefix *prefix, int64_t index, const char **text)
{
    const struct log_line *first = split_line(prefix->window, prefix->index);
    const struct log_line *line = split_line(prefix->window, index);
    int place = 0;

    for (*text = line->text; place < prefix->word_count && place < line->word_count; place++) {
        const struct log_word *own = &first->words[place], *word = &line->words[place];
        const char *own_text = first->text + own->start, *word_text = line->text + word->start;
        const char own_end = first->text[own->end - 1];

        if (strchr(WORD_ENDS, own_end) && place + 1 == prefix->word_count &&
            !strncmp(own_text, word_text, own->end - own->start)) {
            *text = word_text + (own->end - own->start); /* A figure may follow without a blank. */
            return KIN_WHOLE;
        }
        if (own->hash != word->hash &&
            !(own->is_stamp && own->hash && word->is_stamp && word->hash)) {
            if (own->shape != word->shape && prefix->labels >> place &&
                is_strange(prefix, index, place, own_end))
                return KIN_OTHER;
            /* A counter's value never comes again, and a clock's may. */
            if (own->shape == word->shape && !own->is_clock &&
                (prefix->labels >> place & 1 ||
                 recurs(prefix->window, index, place, prefix->word_count, 1)))
                return KIN_OTHER;
            if (own->shape != word->shape || !may_count_on(own_text, word_text))
                break;
        }
        *text = line->text + word->end;
    }
    return !((uint64_t)prefix->labels >> place)    ? KIN_WHOLE
           : place > __builtin_ctz(prefix->labels) ? KIN_PART
                                                   : KIN_NONE;
}
