#include "cli/launch_options.h"

#include "util/figure.h"

struct launch_settings launch_settings_default(void)
{
    return (struct launch_settings){.gpu_count = UNKNOWN,
                                    .capacity = UNKNOWN,
                                    .max_size = UNKNOWN,
                                    .steps = UNKNOWN,
                                    .world_size = UNKNOWN,
                                    .rank = UNKNOWN,
                                    .program_output = -1};
}

void launch_options_parse(struct launch_settings *settings, const struct command *command,
                          const struct option_spec *options, int argc, char **argv)
{
    const struct option_spec shared[] = {
        {"force", NULL, "Replace another run's traces in DIR", .flag = &settings->force},
        {"simulate", "GPU", "Use a simulated GPU, such as t4 or a100-80gb", .text = &settings->gpu},
        {"gpus", "N", "Simulate this many", .number = &settings->gpu_count},
        {"world-size", "N", "Simulate one rank of a job of N", .number = &settings->world_size},
        {"rank", "N", "Make that this rank; by default, 0", .number = &settings->rank},
        {"capacity", "SIZE", "Make the card, real or simulated, this size",
         .size = &settings->capacity},
        {"keep-writes", NULL, "Let a simulated program write and remove real checkpoints",
         .flag = &settings->keep_writes},
        {0},
    };

    if (options_parse_both(command, options, shared, OPERANDS_END_OPTIONS, argc, argv) == 0)
        fail("%s needs a command to run, as in `%s`", command->name, command->example);
    if (!settings->gpu && is_known(settings->gpu_count))
        fail("--gpus counts simulated GPUs: add --simulate GPU, or choose real ones with "
             "CUDA_VISIBLE_DEVICES");
    if (settings->steps == 0)
        fail("--steps 0 would run nothing: give 1 or more");
}
