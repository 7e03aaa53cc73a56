/* Whatever launchers, loggers and quoting put before a line's own text. No tool is known by name:
 * a message's prefix is the words before it that the lines around it have too. The words that stay
 * the same are labels, which tell its writer from others. Times, levels and counters may vary. */
#ifndef VRAMTRACE_READ_MESSAGE_PREFIX_H
#define VRAMTRACE_READ_MESSAGE_PREFIX_H

#include "read/message/message.h"

#define WINDOW_LINES 4096
#define MOST_WORDS 32

struct log_line {
    char *text;
    int64_t number;
    size_t claimed; /* So much of it has been read as part of a message. */
    bool is_split;
    int word_count;
    struct log_word {
        uint32_t hash, shape; /* The second leaves out numbers. */
        uint16_t start, end;
        bool has_digit, is_stamp; /* A stamp is a time, a level or a place in the source. */
        bool is_clock;            /* Seconds with a fraction, or a count since 1970. */
    } words[MOST_WORDS];
};

/* The latest lines, which are indexed from the log's start. */
struct log_window {
    struct log_line lines[WINDOW_LINES];
    int64_t end;
};

struct prefix {
    struct log_window *window;
    int64_t index; /* Of the line that has it. */
    int word_count;
    uint32_t labels; /* A bit for each word. */
};

enum kinship {
    KIN_WHOLE, /* The line has the prefix. */
    KIN_PART,  /* It has the first label, and is nobody else's. */
    KIN_NONE,  /* It is probably the wrapped end of the line before it. */
    KIN_OTHER,
};

struct log_line *window_line(struct log_window *window, int64_t index); /* Or NULL. */

/* Of the line in which a message starts at `offset`. */
struct prefix prefix_find(struct log_window *window, int64_t index, size_t offset);
void prefix_name_writer(const struct prefix *prefix, size_t offset, struct oom_message *message);

/* Also sets where the line's own text starts. */
enum kinship prefix_compare(const struct prefix *prefix, int64_t index, const char **text);

static inline bool is_margin(char character)
{
    return (unsigned char)character >= 0x80 || (character && strchr(" \t\"|>#", character));
}

#endif
