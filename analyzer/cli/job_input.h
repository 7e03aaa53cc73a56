/* A folder of several traces, read in parallel. Only a few are in memory at any time. */
#ifndef VRAMTRACE_CLI_JOB_INPUT_H
#define VRAMTRACE_CLI_JOB_INPUT_H

#include "analysis/job/job.h"
#include "cli/surveys.h"
#include "read/folder.h"
#include "util/parallel.h"

/* Lists the files if INPUT is such a folder, and --rank does not choose from it. */
bool job_list_files(const struct input *input, path_list *paths);

/* Opens each file to learn its rank. */
void job_sort_files(path_list *paths);

/* Called on any thread, and for several surveys at once until it awaits its task's turn. */
typedef void survey_visitor(struct survey *survey, const struct task *task, void *context);

/* `visit` may be NULL. Warns of the files that it cannot read. The job is finished, unless it has
 * no members. */
struct job job_read(const struct input *input, const path_list *paths, survey_visitor *visit,
                    void *context);

/* Exits if the job has no members. */
void job_require_members(const struct job *job, const struct input *input);

/* For an input that is in memory already. */
struct job job_of_surveys(const struct input *input, const survey_list *surveys);

/* Both survey one trace. The second reads a member's again, and exits if that fails. */
struct survey *job_open_file(const struct input *input, const char *path, struct error *error);
struct survey *job_open_member(const struct input *input, const struct member *member);
void job_close_member(struct survey *survey); /* Accepts NULL. */

/* Prints who failed first, and the explanation of the member that matters most. */
void job_explain(const struct input *input, const struct job *job, FILE *out);

#endif
