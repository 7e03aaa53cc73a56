/* What a reader must know before trusting a result: the tracer's notes, gaps, a missing end, a
 * simulated GPU, and events that did not add up. */
#ifndef VRAMTRACE_ANALYSIS_CAVEATS_H
#define VRAMTRACE_ANALYSIS_CAVEATS_H

#include "analysis/sites.h"
#include "model/model.h"
#include "read_use.h"

struct gap {
    uint64_t time;
    struct vrt_gap record;
};

struct readback {
    uint32_t stack;
    enum vrt_read_use use;
};

struct caveats {
    bool ended;          /* There is an end record. */
    bool lacks_end;      /* There is none, in a format that has them. */
    int64_t exit_status; /* Or UNKNOWN. */
    bool complete;       /* It has ended, and nothing was lost or damaged on the way. */
    bool lacks_sibling;  /* Another process's file in the same folder could not be read. */
    bool starts_mid_run;
    bool lacks_events;     /* As a note says. */
    bool awaits_counts;    /* Of what the last gap hides. */
    const char *simulated; /* The profile, or NULL. */
    ARRAY(struct gap) gaps;
    ARRAY(struct readback) readbacks; /* One for each site, reader and use. */
    ARRAY(uint32_t) notes;            /* Strings. */
    struct map seen;
};

struct caveats caveats_create(const struct trace *trace);
void caveats_free(struct caveats *caveats);

/* Needs to see every event that is not a block's. */
void caveats_observe(struct caveats *caveats, struct sites *sites, const struct vrt_record *event,
                     bool restated);
void caveats_finish(struct caveats *caveats, const struct trace *trace);

/* The innermost line of Python that does more than pass the call on. False if there is none. */
bool readback_reader(const struct sites *sites, uint32_t stack, struct location *reader);

#endif
