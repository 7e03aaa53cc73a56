/* Finds each allocation of one run in another run of the same program. */
#ifndef VRAMTRACE_ANALYSIS_SIZING_MATCHING_H
#define VRAMTRACE_ANALYSIS_SIZING_MATCHING_H

#include "analysis/replay/workload.h"

/* Both keys mean the same in every trace. */
struct keyed_request {
    uint64_t path;   /* The whole stack. */
    uint64_t origin; /* The site and the Python frames, which stay when a library picks another
                        kernel. */
    int64_t size;
};

struct request_sequence {
    int64_t n;
    ARRAY(struct keyed_request) requests;
};

/* One for each OPERATION_ALLOCATE. Free `requests` afterwards. */
struct request_sequence request_sequence_of(struct workload *workload, int64_t n);

/* For each request of `base`, its size in `other` or UNKNOWN. The caller frees the array. */
int64_t *match_requests(const struct request_sequence *base, const struct request_sequence *other);

#endif
