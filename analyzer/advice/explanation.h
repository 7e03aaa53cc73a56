/* All that `explain` says about one process: its results, and advice that draws on its steps. */
#ifndef VRAMTRACE_ADVICE_EXPLANATION_H
#define VRAMTRACE_ADVICE_EXPLANATION_H

#include "advice/advice.h"
#include "analysis/schedule.h"

struct explained_oom {
    const struct oom *oom;
    int64_t step;       /* From 1, or UNKNOWN. */
    int64_t after_step; /* Where it lies between steps, the one before; or UNKNOWN. */
    share_list kept_by;
    struct advice advice;
};

struct explained_device {
    const struct device_summary *device;
    struct advice advice;
    share_list kept_by; /* Now, if the program is running and was asked. */
};

struct explanation {
    struct results *results;
    ARRAY(struct explained_oom) ooms;       /* In order of time. */
    ARRAY(struct explained_device) devices; /* Those that had no OOM. */
};

/* What an explanation draws on. The caller may add to them. */
struct questions explanation_questions(void);

/* The details must answer those questions. Their results must outlive it. */
struct explanation explanation_of(const struct details *details);

/* Both, where nothing else is asked of the process. */
struct explanation explain_process(struct results *results);
void explanation_free(struct explanation *explanation);

#endif
