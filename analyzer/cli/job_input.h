/* Surveys the processes of an input in parallel. Only those that are being read, and those that the
 * caller keeps, are in memory at any time. */
#ifndef VRAMTRACE_CLI_JOB_INPUT_H
#define VRAMTRACE_CLI_JOB_INPUT_H

#include "analysis/job/job.h"
#include "cli/input.h"
#include "util/parallel.h"

/* Called on any thread, and for several surveys at once until it awaits its task's turn. Returns
 * whether it keeps the survey, for survey_close. */
typedef bool survey_visitor(struct survey *survey, const struct task *task, void *context);

/* Visits the processes that --rank and --device choose; `visit` may be NULL. Warns of the files
 * that it cannot read, and fails if that leaves no process. The caller frees the job either way. */
bool job_try_read(struct job *job, const struct input *input, survey_visitor *visit, void *context,
                  struct error *error);

/* Exits where that fails. */
struct job job_read(const struct input *input, survey_visitor *visit, void *context);

/* Surveys a member's file again, or exits. */
struct survey *job_open_member(const struct input *input, const struct member *member);

/* Closes its trace too. Accepts NULL. */
void survey_close(struct survey *survey);

/* To standard error, for JSON, which has no text view to show them in. */
void survey_print_warnings(const struct survey *survey);

typedef ARRAY(struct survey *) survey_list;

/* A visitor that adds each survey to a survey_list, for an input with few processes. */
bool surveys_keep(struct survey *survey, const struct task *task, void *surveys);
void surveys_close(survey_list *surveys);

#endif
