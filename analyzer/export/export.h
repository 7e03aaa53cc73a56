/* Writes traces in other tools' formats. Each writer streams, so memory follows what is live. */
#ifndef VRAMTRACE_EXPORT_EXPORT_H
#define VRAMTRACE_EXPORT_EXPORT_H

#include <stdio.h>

#include "analysis/labels.h"
#include "analysis/ooms.h"
#include "analysis/sites.h"
#include "model/pass.h"

struct export_job {
    FILE *out;
    struct trace *const *traces;
    size_t trace_count;
    int64_t device; /* An ordinal, or UNKNOWN for all. */
    const char *const *own_patterns;
    size_t own_pattern_count;
};

void export_snapshot(const struct export_job *job); /* Of the first trace alone. */
void export_perfetto(const struct export_job *job);
void export_folded(const struct export_job *job);
void export_csv(const struct export_job *job);

/* Every version's header starts so. */
#define EXPORT_CSV_HEADER                                          \
    "rank,pid,device,seconds,event,address,bytes,requested_bytes," \
    "allocated_bytes,reserved_bytes,direct_bytes,file,line,function"

/* Whether a file that starts so is an earlier export. `head` has a 0 after it. */
bool export_is_snapshot(const char *head, size_t length);
bool export_is_perfetto(const char *head, size_t length);
bool export_is_folded(const char *head, size_t length);
bool export_is_csv(const char *head, size_t length);

/* Runs a pass with that observer, and warns of what it lacks. The caller destroys the pass. */
struct pass *export_pass(struct trace *trace, struct observer observer);

void export_warn_of_closed_pool(struct trace *trace, const char *name);

/* The device's ordinal; or UNKNOWN for none, for the host, and for one that was not asked for. */
int64_t export_ordinal(const struct export_job *job, const struct trace *trace,
                       const struct device *device);

uint64_t export_oom_request(const struct vrt_record *event); /* Where event_is_oom holds. */

/* Of the block that the latest event allocated or freed, or of its failed request; or zeros. */
struct origin export_origin(const struct pass *pass);

/* "rank 3", "pid 812" or the file's name. The caller frees it. */
char *export_process_name(const struct trace *trace);

#endif
