#include <getopt.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "smi/smi.h"

static const char usage[] =
    "nvidia-smi for vramtrace's simulated GPU\n\n"
    "  nvidia-smi                                   the table of cards and processes\n"
    "  nvidia-smi -L\n"
    "  nvidia-smi --query-gpu=FIELDS --format=csv[,noheader][,nounits]\n"
    "  nvidia-smi --query-compute-apps=FIELDS --format=csv[,noheader][,nounits]\n"
    "  nvidia-smi -q [-d SECTIONS | -x]\n"
    "  nvidia-smi topo -m\n"
    "  nvidia-smi --version\n\n"
    "  -i CARDS                                     by index, UUID or bus id\n"
    "  -f FILE                                      writes there\n"
    "  -l [SECONDS], -lms MILLISECONDS              repeats\n";

enum { DEFAULT_LOOP_SECONDS = 5 };

struct request {
    int output; /* The letter of the option that chose it, or 0 for the table. */
    const char *ids, *sections, *format;
    struct csv_query csv;
    long loop_milliseconds;
};

static int refuse(const char *argument)
{
    complain("the simulated nvidia-smi does not implement `%s`; see `nvidia-smi --help`", argument);
    return EXIT_BAD_ARGUMENT;
}

/* The count may be the next word. */
static long loop_count(char **argv, long fallback)
{
    const char *text = optarg;
    if (!text && argv[optind] && *argv[optind] != '-')
        text = argv[optind++];
    long count = text ? strtol(text, NULL, 10) : 0;
    return count > 0 ? count : fallback;
}

/* NVIDIA's short options have several letters, so all are given as long ones. */
static const struct option options[] = {
    {"h", no_argument, NULL, 'h'},
    {"help", no_argument, NULL, 'h'},
    {"L", no_argument, NULL, 'L'},
    {"list-gpus", no_argument, NULL, 'L'},
    {"q", no_argument, NULL, 'q'},
    {"query", no_argument, NULL, 'q'},
    {"a", no_argument, NULL, 'q'},
    {"version", no_argument, NULL, 'v'},
    {"x", no_argument, NULL, 'x'},
    {"xml-format", no_argument, NULL, 'x'},
    {"d", required_argument, NULL, 'd'},
    {"display", required_argument, NULL, 'd'},
    {"i", required_argument, NULL, 'i'},
    {"id", required_argument, NULL, 'i'},
    {"f", required_argument, NULL, 'f'},
    {"filename", required_argument, NULL, 'f'},
    {"l", optional_argument, NULL, 'l'},
    {"loop", optional_argument, NULL, 'l'},
    {"lms", optional_argument, NULL, 'm'},
    {"loop-ms", optional_argument, NULL, 'm'},
    {"query-gpu", required_argument, NULL, 'g'},
    {"query-compute-apps", required_argument, NULL, 'p'},
    {"format", required_argument, NULL, 'c'},
    {0},
};

static int parse(struct request *request, int argc, char **argv)
{
    if (argc == 3 && strcmp(argv[1], "topo") == 0 &&
        (strcmp(argv[2], "-m") == 0 || strcmp(argv[2], "--matrix") == 0)) {
        request->output = 't';
        return 0;
    }
    opterr = 0;
    for (int option; (option = getopt_long_only(argc, argv, "+", options, NULL)) != -1;) {
        if (option == '?')
            return refuse(argv[optind - 1]);
        if (option == 'f' && !freopen(optarg, "w", stdout)) {
            complain("nvidia-smi cannot write %s: %m", optarg);
            return EXIT_BAD_ARGUMENT;
        }
        if (option == 'i')
            request->ids = optarg;
        else if (option == 'd')
            request->sections = optarg;
        else if (option == 'c')
            request->format = optarg;
        else if (option == 'l')
            request->loop_milliseconds = 1000 * loop_count(argv, DEFAULT_LOOP_SECONDS);
        else if (option == 'm')
            request->loop_milliseconds = loop_count(argv, 1000L * DEFAULT_LOOP_SECONDS);
        else if (option != 'f' && request->output != 'x')
            request->output = option;
        if (option == 'g' || option == 'p')
            request->csv = (struct csv_query){.fields = optarg, .is_of_processes = option == 'p'};
    }
    request->csv.has_header = !strstr(request->format, "noheader");
    request->csv.has_units = !strstr(request->format, "nounits");
    return optind < argc ? refuse(argv[optind]) : 0;
}

static bool find_card(const char *id, nvmlDevice_t *device)
{
    char *end;
    unsigned long index = strtoul(id, &end, 10);
    if (end != id && !*end)
        return index < SIMULATOR_MOST_GPUS && !nvmlDeviceGetHandleByIndex_v2(index, device);
    return !nvmlDeviceGetHandleByUUID(id, device) || !nvmlDeviceGetHandleByPciBusId_v2(id, device);
}

static bool select_cards(struct selection *cards, const char *ids)
{
    if (!ids) {
        nvmlDeviceGetCount_v2(&cards->count);
        for (unsigned index = 0; index < cards->count; index++)
            nvmlDeviceGetHandleByIndex_v2(index, &cards->devices[index]);
        return true;
    }
    char *list = strdupa(ids);
    for (const char *id; (id = strsep(&list, ","));) {
        if (cards->count == SIMULATOR_MOST_GPUS || !find_card(id, &cards->devices[cards->count++]))
            return false;
    }
    return true;
}

static bool print(const struct request *request, const struct selection *cards)
{
    if (request->csv.fields)
        return print_csv(cards, &request->csv);
    if (request->output == 'L')
        print_list(cards);
    else if (request->output == 'q')
        print_details(cards, request->sections);
    else if (request->output == 'x')
        print_xml(cards);
    else if (request->output == 't')
        print_topology(cards);
    else if (request->output == 'v')
        print_versions(cards);
    else
        print_summary(cards);
    return true;
}

int main(int argc, char **argv)
{
    struct request request = {.format = "csv"};
    struct selection cards = {0};
    TRY(parse(&request, argc, argv));
    if (request.output == 'h')
        return fputs(usage, stdout) < 0;
    if (nvmlInit_v2() != NVML_SUCCESS) {
        puts("NVIDIA-SMI has failed because it couldn't communicate with the NVIDIA driver.");
        return EXIT_NO_DRIVER;
    }
    if (!select_cards(&cards, request.ids)) {
        puts("No devices were found");
        return EXIT_NO_DEVICE;
    }
    long pause = request.loop_milliseconds;
    do {
        REQUIRE(print(&request, &cards), EXIT_BAD_ARGUMENT);
        REQUIRE(fflush(stdout) == 0, EXIT_FAILURE);
        request.csv.has_header = false;
    } while (pause &&
             nanosleep(&(struct timespec){pause / 1000, pause % 1000 * 1000000}, NULL) == 0);
    return EXIT_SUCCESS;
}
