/* What a frame tells: whose code it is, and what the program was doing. */
#ifndef VRAMTRACE_FRAMEWORKS_FRAME_RULES_H
#define VRAMTRACE_FRAMEWORKS_FRAME_RULES_H

#include "frameworks/activity.h"
#include "read/tables.h"

/* How good a site a frame makes. The innermost frame of the highest rank wins. */
enum own_rank {
    RANK_NEVER, /* The tracer, CUDA's own libraries, the interpreter, the C library. */
    RANK_NATIVE_LIBRARY,
    RANK_FRAMEWORK, /* Python code of PyTorch itself, or of the standard library. */
    RANK_PACKAGE,
    RANK_NAMELESS, /* <string>, which is `python -c` or generated code; or a thread's start. */
    RANK_OWN,
    RANK_CHOSEN, /* By --own. */
};

enum own_rank frame_own_rank(const struct location *location, const char *const *patterns,
                             size_t pattern_count);

/* 0 for no model frame, 1 for one of PyTorch's own layers, and 2 for the model's code. */
uint8_t frame_model_rank(const struct location *location);

/* Sets the activity if the frame tells one, and adds to the traits. */
void frame_read_activity(const struct location *location, uint8_t *activity, uint32_t *traits);

/* The name of the framework whose code it is, or NULL. */
const char *frame_framework(const struct location *location);

/* Whether the frame is a custom pool's call to vramtrace.h. Its caller is the pool, and no site. */
bool frame_reports_pool(const struct location *location);

/* 0 for none. */
uint8_t frame_library(const struct location *location);
const char *library_name(uint8_t library);
bool library_is_pool(uint8_t library);
bool library_is_seen_into(uint8_t library, const struct tables *tables);

/* Returns the name of the autograd node that the frame runs, which is not terminated, or NULL. */
const char *frame_autograd_node(const struct location *location, size_t *length);

#endif
