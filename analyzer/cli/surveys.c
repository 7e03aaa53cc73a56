#include "cli/surveys.h"

#include <inttypes.h>

#include "render/explain.h"
#include "util/parallel.h"

#define EXPLAINED_HOLDERS 5

struct survey *survey_for(const struct input *input, struct trace *trace)
{
    return survey_trace(
        trace, &(struct survey_options){input->device, input->own.items, input->own.count});
}

bool survey_is_chosen(const struct input *input, const struct survey *survey)
{
    return survey->devices.count || !is_known(input->device);
}

void survey_print_warnings(const struct survey *survey)
{
    array_for_each (text, &survey->trace->warnings)
        warning("%s: %s", survey->trace->path, *text);
}

void fail_for_unused_device(const struct input *input)
{
    fail("%s shows no use of GPU %" PRId64 ": leave out --device to see which were used",
         input->path, input->device);
}

struct surveying {
    const struct input *input;
    struct survey **surveys;
};

static void survey_one(const struct task *task, void *context)
{
    const struct surveying *surveying = context;

    surveying->surveys[task->index] =
        survey_for(surveying->input, surveying->input->traces.items[task->index]);
}

survey_list surveys_of(const struct input *input)
{
    struct survey **all = memory_zeroed(input->traces.count, sizeof(struct survey *));
    survey_list surveys = {0};

    parallel_run(input->traces.count, survey_one, &(struct surveying){input, all});
    for (size_t i = 0; i < input->traces.count; i++) {
        all[i]->caveats.lacks_sibling = input->unreadable > 0;
        if (input->json)
            survey_print_warnings(all[i]);
        if (survey_is_chosen(input, all[i]))
            array_push(&surveys, all[i]);
        else
            survey_destroy(all[i]);
    }
    free(all);
    if (!surveys.count)
        fail_for_unused_device(input);
    return surveys;
}

void surveys_free(survey_list *surveys)
{
    array_for_each (survey, surveys)
        survey_destroy(*survey);
    array_free(surveys);
}

struct text_view explanation_view(FILE *out, bool names_processes)
{
    return (struct text_view){terminal_open(out), BY_SITE, EXPLAINED_HOLDERS, names_processes,
                              true};
}

void print_explanations(const survey_list *surveys, FILE *out)
{
    struct text_view view = explanation_view(out, surveys->count > 1);
    bool is_first = true;

    for (int with_ooms = 1; with_ooms >= 0; with_ooms--) {
        array_for_each (survey, surveys) {
            if (((*survey)->log.ooms.count > 0) != with_ooms)
                continue;

            struct explanation explanation = explanation_of(*survey);
            if (!is_first)
                terminal_blank_line(&view.terminal);
            is_first = false;
            print_explanation(&view, &explanation);
            explanation_free(&explanation);
        }
    }
}
