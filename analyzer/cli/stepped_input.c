#include "cli/stepped_input.h"

#include "util/text.h"

/* Where no device held any, the first still has the steps to show. */
static void add_devices(struct stepped_input *stepped, struct survey *survey,
                        const struct steps *steps)
{
    const size_t before = stepped->devices.count;

    array_for_each (device, &survey->devices) {
        if (device->peak_footprint || device->peak_managed > 0)
            array_push(&stepped->devices, (struct stepped_device){survey, steps, device->id});
    }
    if (stepped->devices.count == before && survey->devices.count)
        array_push(&stepped->devices,
                   (struct stepped_device){survey, steps, survey->devices.items[0].id});
}

void stepped_input_open(struct stepped_input *stepped)
{
    struct error error;

    if (!input_open(&stepped->input, &error))
        fail("%s", error.message);
    stepped->surveys = surveys_of(&stepped->input);
    stepped->steps = memory_zeroed(stepped->surveys.count, sizeof *stepped->steps);
    for (size_t i = 0; i < stepped->surveys.count; i++) {
        struct survey *survey = stepped->surveys.items[i];

        stepped->steps[i] = steps_find(survey->trace, &survey->sites);
        add_devices(stepped, survey, &stepped->steps[i]);
    }
    if (!stepped->devices.count && !stepped->input.json)
        print_line(stdout, "%s shows no use of a GPU.", stepped->input.path);
}

void stepped_input_close(struct stepped_input *stepped)
{
    for (size_t i = 0; i < stepped->surveys.count; i++)
        steps_free(&stepped->steps[i]);
    free(stepped->steps);
    array_free(&stepped->devices);
    surveys_free(&stepped->surveys);
    input_close(&stepped->input);
}

void stepped_input_print_between(const struct stepped_input *stepped, size_t device_index,
                                 const struct terminal *terminal)
{
    const struct stepped_device *device = &stepped->devices.items[device_index];
    const bool is_last = device == array_last(&stepped->devices);

    if (is_last || device[1].survey != device->survey)
        print_caveats(terminal, &device->survey->caveats);
    if (!is_last)
        terminal_blank_line(terminal);
}
