/* How a program's messages are described. The rows themselves are in frameworks/messages/. */
#ifndef VRAMTRACE_READ_MESSAGE_FORMATS_H
#define VRAMTRACE_READ_MESSAGE_FORMATS_H

#include "util/figure.h"

/* clang-format off */
#define MESSAGE_FIGURES(F)                                                                      \
    F(DEVICE) F(NEEDED) F(REQUESTED) F(CAPACITY) F(FREE) F(ALLOCATED) F(RESERVED) F(IDLE)       \
    F(ELEMENTS) F(ELEMENT_BYTES) /* Of the tensor that was asked for. */                        \
    F(LIMIT) F(POOL_LIMIT)       /* The second may be what the pool found free at its start. */ \
    F(PRIVATE)                   /* Idle in private pools, and counted as allocated. */         \
    F(OWN) F(PID) F(PROCESS)     /* What this process holds; another, and what that holds. */   \
    F(AVAILABLE) F(PLANNED)      /* A budget, and how much of it was to be used. */             \
    F(TOKENS) F(FITTING)         /* A context's length or a count of requests; what fits. */    \
    F(PEAK_ALLOCATED) F(PEAK_RESERVED) F(STRANDED) F(OOMS)                                      \
    /* The rest are known only where they hold. */                                              \
    F(GPU) F(HOST) F(SHARED)     /* Whose memory it was. */                                     \
    F(LIMITED) F(CROWDED)        /* A limit refused it; others hold the card. */                \
    F(ABSURD) F(EXPANDABLE)      /* Too large to print; PyTorch's setting is on. */             \
    F(HARMLESS) F(FATAL)         /* The program made do with less; it gave up. */
#define FIGURE_CONSTANT(name) FIGURE_##name,
enum message_figure { MESSAGE_FIGURES(FIGURE_CONSTANT) FIGURE_COUNT };
/* clang-format on */

enum format_role {
    FORMAT_OPENS,        /* Starts a failure's message. */
    FORMAT_OPENS_BFC,    /* The same, for the BFC allocator, which goes on to list its chunks. */
    FORMAT_RESUMES_BFC,  /* Its totals, after that list. */
    FORMAT_RESTATES_BFC, /* Its framework's error: the same failure, if the size is the same. */
    FORMAT_PRECEDES,     /* No failure, but figures for the source's later ones. */
    FORMAT_FOLLOWS,      /* Says how the source's earlier ones ended. */
    FORMAT_STATUS,       /* A report that may be printed at any time. The last one counts. */
    FORMAT_VAGUE,        /* Counts only where no better message stands near it. */
    FORMAT_LOOSE,        /* The same, for words that anyone may use. */
};

struct message_format {
    const char *opening; /* A pattern that starts with three plain characters; see pattern.h. */
    enum format_role role;
    const char *const *details;    /* Patterns that may follow, in any order, ended by NULL. */
    const struct meaning *meaning; /* Its own summary and remedies, or NULL. */
};

struct message_source {
    const char *name;
    const struct message_format *formats; /* Ends with an empty row. The longest match wins. */
    const char *signs[10];                /* Texts that show the program, anywhere in a log. */
};

#endif
