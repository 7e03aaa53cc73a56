/* Out-of-memory messages, from a paste or a whole log. They give figures and no events. */
#ifndef VRAMTRACE_READ_MESSAGE_MESSAGE_H
#define VRAMTRACE_READ_MESSAGE_MESSAGE_H

#include "read/trace.h"
#include "util/figure.h"

enum message_source {
    SOURCE_PYTORCH,
    SOURCE_PYTORCH_ASYNC,
    SOURCE_TENSORFLOW,
    SOURCE_JAX,
    SOURCE_CUPY,
    SOURCE_RMM,
    SOURCE_GGML,
    SOURCE_DARKNET,
    SOURCE_NCCL,
    SOURCE_LIBRARY, /* cuBLAS, cuDNN and their kin. */
    SOURCE_CUDA,
    SOURCE_HOST,
    SOURCE_COUNT,
};

enum message_figure {
    FIGURE_DEVICE,
    FIGURE_NEEDED,
    FIGURE_REQUESTED,
    FIGURE_ELEMENTS, /* Of the tensor that was asked for. */
    FIGURE_ELEMENT_BYTES,
    FIGURE_CAPACITY,
    FIGURE_FREE,
    FIGURE_LIMIT,      /* Set by the user. */
    FIGURE_POOL_LIMIT, /* Set by the user, or else what the pool found free at its start. */
    FIGURE_ALLOCATED,
    FIGURE_RESERVED,
    FIGURE_IDLE,
    FIGURE_PRIVATE_IDLE, /* Idle in private pools, which the message counts as allocated. */
    FIGURE_OWN,          /* All that the failing process holds. */
    FIGURE_PROCESS_ID,   /* These two go into `processes`. */
    FIGURE_PROCESS_BYTES,
    /* The rest are known only where they hold. */
    FIGURE_ON_HOST,
    FIGURE_ABSURD,     /* The request is too large to print. */
    FIGURE_LIMITED,    /* A limit refused the request, whatever its size. */
    FIGURE_EXPANDABLE, /* PyTorch has expandable segments on. */
    FIGURE_HARMLESS,   /* The caller made do with less. */
    FIGURE_COUNT,
};

#define MOST_MESSAGES 1000
#define MOST_LISTED_PROCESSES 64

struct listed_process {
    int64_t pid, bytes;
};

struct oom_message {
    int64_t figures[FIGURE_COUNT]; /* As printed, or UNKNOWN. */
    struct listed_process processes[MOST_LISTED_PROCESSES];
    size_t process_count;
    enum message_source source;
    bool is_vague;  /* It says that memory ran out, and no more. */
    uint32_t stack; /* Of the Python traceback before it, in the trace's tables. */
    int64_t rank;
    int64_t line;
    int64_t count; /* How often the log has it. */
};

typedef ARRAY(struct oom_message) message_list;

extern const struct input_format log_format;

/* In the log's order, and at least one. NULL for any other kind of input. */
const message_list *trace_messages(const struct trace *trace);

/* What the program asked for, from its size or its shape; or UNKNOWN. */
int64_t message_request(const struct oom_message *message);

#endif
