/* The views of a job of several processes. */
#ifndef VRAMTRACE_RENDER_JOB_H
#define VRAMTRACE_RENDER_JOB_H

#include "analysis/job/difference.h"
#include "analysis/job/job.h"
#include "render/json/writer.h"
#include "render/text/parts.h"

/* A row for each rank, and the outliers. */
void print_ranks(const struct terminal *terminal, const struct job *job);

/* Who failed first, and what became of the others. */
void print_failures(const struct terminal *terminal, const struct job *job);

/* Each of these begins with a blank line, and prints nothing where it has nothing to say. */
void print_job_findings(const struct terminal *terminal, const struct job *job);
void print_difference(const struct text_view *view, const struct difference *difference);

/* Leaves out those of `shown`, whose own view has them. It may be NULL. */
void print_job_notes(const struct terminal *terminal, const struct job *job,
                     const struct job_process *shown);

/* The page has these too. Each is NULL where there is nothing to say, and the caller frees it. */
char *spread_sentence(const struct job *job, bool *has_outliers);
char *first_failure_sentence(const struct job *job);
char *missing_ranks_sentence(const struct job *job);

void json_job_findings(struct json *json, const struct job *job);

/* complete and simulated. */
void json_job_status_fields(struct json *json, const struct job *job);

/* `difference` may be NULL. */
void json_job(struct json *json, const struct job *job, const struct difference *difference);

/* Where assumed values steered any process. Ranks mostly share these, so each comes once. */
void print_job_assumptions(const struct terminal *terminal, const struct job *job);

#endif
