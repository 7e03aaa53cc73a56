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

/* The parts of surveys_of, for one trace. JSON has no text view to show the warnings in. */
struct survey *survey_for(const struct input *input, struct trace *trace);
bool survey_is_chosen(const struct input *input, const struct survey *survey);
void survey_print_warnings(const struct survey *survey);
_Noreturn void fail_for_unused_device(const struct input *input);

struct text_view explanation_view(FILE *out, bool names_processes);

/* Prints every explanation, those with an OOM first. */
void print_explanations(const survey_list *surveys, FILE *out);

#endif
