#include "cli/surveys.h"

#include <inttypes.h>

#include "render/explain.h"

#define EXPLAINED_HOLDERS 5

survey_list surveys_of(const struct input *input)
{
    struct survey_options options = {input->device, input->own.items, input->own.count};
    survey_list surveys = {0};

    array_for_each (trace, &input->traces) {
        struct survey *survey = survey_trace(*trace, &options);

        survey->caveats.lacks_sibling = input->unreadable > 0;
        if (input->json) {
            array_for_each (text, &(*trace)->warnings)
                warning("%s: %s", (*trace)->path, *text);
        }
        if (survey->devices.count || !is_known(input->device))
            array_push(&surveys, survey);
        else
            survey_destroy(survey);
    }
    if (!surveys.count)
        fail("%s shows no use of GPU %" PRId64 ": leave out --device to see which were used",
             input->path, input->device);
    return surveys;
}

void surveys_free(survey_list *surveys)
{
    array_for_each (survey, surveys)
        survey_destroy(*survey);
    array_free(surveys);
}

void print_explanations(const survey_list *surveys, FILE *out, bool only_ooms)
{
    struct text_view view = {terminal_open(out), BY_SITE, EXPLAINED_HOLDERS, surveys->count > 1,
                             true};
    bool is_first = true;

    for (int with_ooms = 1; with_ooms >= only_ooms; with_ooms--) {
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
