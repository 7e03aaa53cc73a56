/* What an out-of-memory message alone can tell. */
#ifndef VRAMTRACE_ADVICE_MESSAGE_EXPLANATION_H
#define VRAMTRACE_ADVICE_MESSAGE_EXPLANATION_H

#include "advice/advice.h"
#include "frameworks/messages/programs.h"

/* A figure that the message does not print. */
struct inference {
    const char *key; /* In JSON. */
    char *text;
};

struct message_explanation {
    const struct oom_message *message;
    const struct program *program;
    const struct meaning *meaning; /* Or NULL. */
    const char *source_name;       /* Such as PyTorch or NCCL. */
    enum work work;
    bool is_on_windows;
    bool is_on_gpu;  /* False also where the message does not say. */
    bool had_room;   /* It was refused with enough free, and under no limit that it shows. */
    int64_t fitting; /* The setting that would have fitted, or UNKNOWN. */
    struct oom_figures figures;
    struct diagnosis diagnosis;
    struct listed_process neighbour; /* The largest other one, or 0 bytes. */
    ARRAY(struct inference) inferred;
    struct advice advice;
};

typedef ARRAY(struct message_explanation) message_explanation_list;

/* The message is one of the trace's, which must outlive the result. */
struct message_explanation message_explain(const struct trace *trace,
                                           const struct oom_message *message);

/* Leaves out those that only echo another, and warnings beside a failure. */
void message_explanations_choose(message_explanation_list *all, sentence_list *notes);
void message_explanations_free(message_explanation_list *explanations);

#endif
