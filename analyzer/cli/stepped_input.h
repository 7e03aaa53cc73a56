/* An input as `steps` and `leaks` need it: surveyed, and cut into steps. */
#ifndef VRAMTRACE_CLI_STEPPED_INPUT_H
#define VRAMTRACE_CLI_STEPPED_INPUT_H

#include "analysis/steps/steps.h"
#include "cli/surveys.h"

struct stepped_device {
    struct survey *survey;
    const struct steps *steps;
    uint32_t id;
};

struct stepped_input {
    struct input input;
    survey_list surveys;
    struct steps *steps;                  /* For each survey. */
    ARRAY(struct stepped_device) devices; /* Those that held memory, process by process. */
};

/* Opens `input`, which input_parse has filled. Exits on bad input. */
void stepped_input_open(struct stepped_input *stepped);
void stepped_input_close(struct stepped_input *stepped);

/* Follows a device's text: its process's caveats after the last one, and a line between two. */
void stepped_input_print_between(const struct stepped_input *stepped, size_t device_index,
                                 const struct terminal *terminal);

#endif
