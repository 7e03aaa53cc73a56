/* The programs and libraries whose out-of-memory messages we know: their formats, the signs that
 * show them in a log, and their own remedies. read/message/pattern.h describes the patterns. */
#ifndef VRAMTRACE_FRAMEWORKS_MESSAGES_PROGRAMS_H
#define VRAMTRACE_FRAMEWORKS_MESSAGES_PROGRAMS_H

#include "frameworks/frameworks.h"
#include "read/message/message.h"

/* What the traceback shows the program to be doing. */
enum work { WORK_UNTOLD = 1, WORK_TRAINING = 2, WORK_INFERENCE = 4, WORK_LOADING = 8 };

/* Its texts may have {figure} for a size and {figure#} for a number, and it is left out where the
 * message lacks one. Of several with one kind, the first that applies is taken. */
struct remedy {
    const char *kind, *action, *reason;
    unsigned works; /* Those that it is for, or 0 for all. */
};

#define REMEDIES(...) ((const struct remedy[]){__VA_ARGS__, {0}})
#define FORMATS(...) ((const struct message_format[]){__VA_ARGS__, {0}})
#define DETAILS(...) ((const char *const[]){__VA_ARGS__, NULL})

/* What a message says where it is not that a card was full. */
struct meaning {
    const char *summaries[3];      /* The first whose figures are all known is taken. */
    const struct remedy *remedies; /* In place of all others; or NULL. */
};

struct program {
    struct message_source source;
    const struct framework *framework; /* Or NULL. */
    const struct program *runs_on[3];  /* Those whose messages are its own, where it left a sign. */
    bool is_direct;                    /* It allocates outside any caching pool. */
    bool is_anonymous;                 /* Any program may print its messages. */
    bool is_application;               /* Its users change its settings, and not its code. */
    const struct remedy *remedies, *host_remedies; /* For a full card, and for full RAM. */
};

extern const struct program pytorch_program, pytorch_async_program, bfc_program, tensorflow_program,
    jax_program, cupy_program, rmm_program, xgboost_program, faiss_program, paddle_program,
    darknet_program, ggml_program, ollama_program, vllm_program, sglang_program, flashinfer_program,
    triton_program, comfyui_program, web_ui_program, onnx_runtime_program, tensorrt_program,
    nccl_program, cuda_library_program, cuda_program, host_program, unknown_program,
    windows_program;

extern const struct message_source *const message_sources[]; /* Ends with NULL. */
extern const char *const loose_details[];                    /* Figures in anyone's words. */

static inline const struct program *program_of_source(const struct message_source *source)
{
    return (const struct program *)source;
}

enum work work_of_stack(const struct tables *tables, uint32_t stack);

/* The one that the user ran, as far as the log shows it; else the message's own source. */
const struct program *program_of_message(const struct log *log, const struct tables *tables,
                                         const struct oom_message *message);

bool log_shows(const struct log *log, const struct program *program);

#endif
