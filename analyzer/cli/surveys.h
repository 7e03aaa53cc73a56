/* The surveys of an opened input, one for each process. */
#ifndef VRAMTRACE_CLI_SURVEYS_H
#define VRAMTRACE_CLI_SURVEYS_H

#include "analysis/survey.h"
#include "cli/input.h"
#include "render/text_parts.h"

typedef ARRAY(struct survey *) survey_list;

/* Leaves out the processes that did not use the device of --device, and exits if none did. */
survey_list surveys_of(const struct input *input);
void surveys_free(survey_list *surveys);

/* Prints every explanation, those with an OOM first. With `only_ooms`, the rest are left out. */
void print_explanations(const survey_list *surveys, FILE *out, bool only_ooms);

#endif
