#include "cli/input.h"
#include "util/figure.h"
#include "util/text.h"

static int run_report(int argc, char **argv)
{
    struct input input;
    struct error error;

    input_parse(&input, &report_command, NULL, argc, argv);
    if (!input_open(&input, &error))
        fail("%s", error.message);
    array_for_each (trace, &input.traces) {
        struct event_batch batch;
        int64_t events = 0;

        while (trace_read(*trace, &batch))
            events += (int64_t)batch.count;
        print_line(stdout, "%s: %s events", (*trace)->path, COUNT_TEXT(events));
    }
    input_close(&input);
    return EXIT_DONE;
}

const struct command report_command = {
    .name = "report",
    .summary = "Show the peaks, and who holds the memory at each",
    .operands = "INPUT",
    .example = "vramtrace report train-trace",
    .run = run_report,
};
