/* Scripts cut these outputs by column and by label, so they are laid out as NVIDIA's are. */
#include <stdlib.h>
#include <string.h>
#include <time.h>

#include "smi/smi.h"

enum { MOST_FIELDS = 256, TABLE_WIDTH = 89 };

#define VALUE(name) (field_value(name, &subject).text)

static struct subject card_at(const struct selection *cards, unsigned index)
{
    return (struct subject){.device = cards->devices[index]};
}

/* In a process's row, "name" is its own. */
static const char *field_name(const struct csv_query *query, const char *name)
{
    return query->is_of_processes && strcmp(name, "name") == 0 ? "process_name" : name;
}

static void print_csv_header(const struct csv_query *query, const char *const *names)
{
    for (const char *const *name = names; *name; name++) {
        const struct field *field = field_find(*name);
        bool is_as_given = !*field->names || (query->is_of_processes && !field->is_of_process);
        const char *title = is_as_given ? *name : field->names;
        printf("%s%.*s", name == names ? "" : ", ", (int)strcspn(title, " "), title);
        if (field->unit)
            printf(" [%s]", field->unit);
    }
    putchar('\n');
}

static void print_csv_row(const struct csv_query *query, const char *const *names,
                          struct subject subject)
{
    for (const char *const *name = names; *name; name++) {
        const char *unit = query->has_units ? field_find(*name)->unit : NULL;
        printf("%s%s%s%s", name == names ? "" : ", ", VALUE(*name), unit ? " " : "",
               unit ? unit : "");
    }
    putchar('\n');
}

static bool split_fields(const struct csv_query *query, char *list,
                         const char *names[static MOST_FIELDS + 1])
{
    size_t count = 0;
    for (const char *name; count < MOST_FIELDS && (name = strsep(&list, ","));) {
        name = field_name(query, name + strspn(name, " "));
        const struct field *field = field_find(name);
        if (!field || (field->is_of_process && !query->is_of_processes)) {
            printf("Field \"%s\" is not a valid field to query.\n\n", name);
            return false;
        }
        names[count++] = name;
    }
    names[count] = NULL;
    return true;
}

bool print_csv(const struct selection *cards, const struct csv_query *query)
{
    const char *names[MOST_FIELDS + 1];
    char *list = or_abort(strdup(query->fields));
    bool is_valid = split_fields(query, list, names);
    if (is_valid && query->has_header)
        print_csv_header(query, names);
    for (unsigned card = 0; is_valid && card < cards->count; card++) {
        struct subject rows[CARD_MOST_PROCESSES] = {card_at(cards, card)};
        unsigned count = query->is_of_processes ? list_processes(cards->devices[card], rows) : 1;
        for (unsigned row = 0; row < count; row++)
            print_csv_row(query, names, rows[row]);
    }
    free(list);
    return is_valid;
}

void print_list(const struct selection *cards)
{
    for (unsigned card = 0; card < cards->count; card++) {
        struct subject subject = card_at(cards, card);
        printf("GPU %s: %s (UUID: %s)\n", VALUE("index"), VALUE("name"), VALUE("uuid"));
    }
}

#define CUDA_VERSION_PARTS DRIVER_CUDA_VERSION / 1000, DRIVER_CUDA_VERSION % 1000 / 10

static struct text date(void)
{
    struct text text;
    time_t now = time(NULL);
    strftime(text.text, sizeof text.text, "%a %b %e %T %Y", localtime(&now));
    return text;
}

void print_versions(const struct selection *cards)
{
    struct subject subject = card_at(cards, 0);
    printf("NVIDIA-SMI version  : %s\nNVML version        : %s\nDRIVER version      : %s\n"
           "CUDA Version        : %d.%d\n",
           VALUE("driver_version"), VALUE("driver_version"), VALUE("driver_version"),
           CUDA_VERSION_PARTS);
}

/* `joint` is where the cards' three columns meet. */
static void print_rule(char edge, char line, char joint)
{
    putchar(edge);
    for (int column = 0; column < TABLE_WIDTH; column++)
        putchar(column == 41 || column == 66 ? joint : line);
    printf("%c\n", edge);
}

static void print_cells(const char *left, const char *middle, const char *right)
{
    printf("| %-39s | %22s | %20s |\n", left, middle, right);
}

static void print_process_table(const struct selection *cards)
{
    unsigned total = 0;
    print_rule('+', '-', '-');
    printf("| %-87s |\n|  %-69s %16s |\n|  %-69s %16s |\n",
           "Processes:", "GPU   GI   CI              PID   Type   Process name", "GPU Memory",
           "      ID   ID", "Usage     ");
    print_rule('|', '=', '=');
    for (unsigned card = 0; card < cards->count; card++) {
        struct subject processes[CARD_MOST_PROCESSES];
        unsigned count = list_processes(cards->devices[card], processes);
        for (unsigned index = 0; index < count; index++, total++) {
            struct subject subject = processes[index];
            struct text name = field_value("process_name", &subject);
            size_t length = strlen(name.text);
            printf("| %4s   N/A  N/A %15s      C   %-36s%7sMiB |\n", VALUE("index"), VALUE("pid"),
                   name.text + length - smaller(length, 35), VALUE("used_memory"));
        }
    }
    if (!total)
        printf("|  %-86s |\n", "No running processes found");
    print_rule('+', '-', '-');
}

void print_summary(const struct selection *cards)
{
    struct subject subject = card_at(cards, 0);
    printf("%s       \n", date().text);
    print_rule('+', '-', '-');
    printf("| NVIDIA-SMI %-22s Driver Version: %-14s CUDA Version: %d.%d     |\n",
           VALUE("driver_version"), VALUE("driver_version"), CUDA_VERSION_PARTS);
    print_rule('+', '-', '+');
    print_cells("GPU  Name                 Persistence-M", "Bus-Id          Disp.A",
                "Volatile Uncorr. ECC");
    print_cells("Fan  Temp   Perf          Pwr:Usage/Cap", "Memory-Usage", "GPU-Util  Compute M.");
    print_cells("", "", "MIG M.");
    print_rule('|', '=', '+');
    for (unsigned card = 0; card < cards->count; card++) {
        subject = card_at(cards, card);
        printf("| %3s  %-30.30s Off | %18s Off | %20s |\n", VALUE("index"), VALUE("name"),
               VALUE("pci.bus_id"), "N/A");
        printf("| N/A %4sC %5s %14.0fW / %4.0fW | %7sMiB / %6sMiB | %6s%% %12s |\n",
               VALUE("temperature.gpu"), VALUE("pstate"), strtod(VALUE("power.draw"), NULL),
               strtod(VALUE("power.limit"), NULL), VALUE("memory.used"), VALUE("memory.total"),
               VALUE("utilization.gpu"), VALUE("compute_mode"));
        print_cells("", "", "N/A");
        print_rule('+', '-', '+');
    }
    putchar('\n');
    print_process_table(cards);
}

/* A row with no field opens a group. `section` is the name by which -d picks it. */
static const struct detail {
    const char *section, *label, *tag, *field;
} details[] = {
    {NULL, "Product Name", "product_name", "name"},
    {NULL, "GPU UUID", "uuid", "uuid"},
    {NULL, "Minor Number", "minor_number", "index"},
    {"PERFORMANCE", "Performance State", "performance_state", "pstate"},
    {"COMPUTE", "Compute Mode", "compute_mode", "compute_mode"},
    {"MEMORY", "FB Memory Usage", "fb_memory_usage", NULL},
    {"MEMORY", "Total", "total", "memory.total"},
    {"MEMORY", "Reserved", "reserved", "memory.reserved"},
    {"MEMORY", "Used", "used", "memory.used"},
    {"MEMORY", "Free", "free", "memory.free"},
    {"UTILIZATION", "Utilization", "utilization", NULL},
    {"UTILIZATION", "GPU", "gpu_util", "utilization.gpu"},
    {"UTILIZATION", "Memory", "memory_util", "utilization.memory"},
    {"TEMPERATURE", "Temperature", "temperature", NULL},
    {"TEMPERATURE", "GPU Current Temp", "gpu_temp", "temperature.gpu"},
    {"POWER", "GPU Power Readings", "gpu_power_readings", NULL},
    {"POWER", "Instantaneous Power Draw", "instant_power_draw", "power.draw"},
    {"POWER", "Current Power Limit", "current_power_limit", "power.limit"},
    {"CLOCK", "Clocks", "clocks", NULL},
    {"CLOCK", "SM", "sm_clock", "clocks.sm"},
    {"CLOCK", "Memory", "mem_clock", "clocks.mem"},
};

static void print_with_unit(const char *name, struct subject subject)
{
    const char *unit = strcmp(name, "temperature.gpu") == 0 ? "C" : field_find(name)->unit;
    printf("%s%s%s", VALUE(name), unit ? " " : "", unit ? unit : "");
}

static void print_detail(int depth, const char *label, const char *field, struct subject subject)
{
    printf("%*s%-*s", 4 * depth, "", field ? 42 - 4 * depth : 0, label);
    if (field) {
        printf(": ");
        print_with_unit(field, subject);
    }
    putchar('\n');
}

static bool is_wanted(const char *sections, const char *section)
{
    return !sections || (section && strcasestr(sections, section));
}

void print_details(const struct selection *cards, const char *sections)
{
    struct subject subject = card_at(cards, 0);
    printf("\n==============NVSMI LOG==============\n\n%-42s: %s\n", "Timestamp", date().text);
    print_detail(0, "Driver Version", "driver_version", subject);
    printf("%-42s: %d.%d\n\n", "CUDA Version", CUDA_VERSION_PARTS);
    print_detail(0, "Attached GPUs", "count", subject);
    for (unsigned card = 0; card < cards->count; card++) {
        struct subject processes[CARD_MOST_PROCESSES];
        int depth = 1;
        subject = card_at(cards, card);
        printf("GPU %s\n", VALUE("pci.bus_id"));
        for (const struct detail *row = details; row < details + COUNT_OF(details); row++) {
            if (is_wanted(sections, row->section))
                print_detail(row->field ? depth : 1, row->label, row->field, subject);
            depth = row->field ? depth : 2;
        }
        unsigned count =
            is_wanted(sections, "PIDS") ? list_processes(subject.device, processes) : 0;
        if (count)
            print_detail(1, "Processes", NULL, subject);
        for (unsigned index = 0; index < count; index++) {
            print_detail(2, "Process ID", "pid", processes[index]);
            print_detail(3, "Name", "process_name", processes[index]);
            print_detail(3, "Used GPU Memory", "used_memory", processes[index]);
        }
        putchar('\n');
    }
}

static void print_element(int depth, const char *tag, const char *field, struct subject subject)
{
    printf("%.*s<%s>", depth, "\t\t\t\t", tag);
    print_with_unit(field, subject);
    printf("</%s>\n", tag);
}

/* A process's name is left out: it is the only text here that could need escaping. */
void print_xml(const struct selection *cards)
{
    struct subject subject = card_at(cards, 0);
    printf("<?xml version=\"1.0\" ?>\n<nvidia_smi_log>\n\t<timestamp>%s</timestamp>\n",
           date().text);
    print_element(1, "driver_version", "driver_version", subject);
    printf("\t<cuda_version>%d.%d</cuda_version>\n", CUDA_VERSION_PARTS);
    print_element(1, "attached_gpus", "count", subject);
    for (unsigned card = 0; card < cards->count; card++) {
        struct subject processes[CARD_MOST_PROCESSES];
        const char *group = NULL;
        subject = card_at(cards, card);
        printf("\t<gpu id=\"%s\">\n", VALUE("pci.bus_id"));
        for (const struct detail *row = details; row < details + COUNT_OF(details); row++) {
            if (row->field) {
                print_element(group ? 3 : 2, row->tag, row->field, subject);
                continue;
            }
            if (group)
                printf("\t\t</%s>\n", group);
            group = row->tag;
            printf("\t\t<%s>\n", group);
        }
        printf("\t\t</%s>\n\t\t<processes>\n", group);
        for (unsigned index = 0, count = list_processes(subject.device, processes); index < count;
             index++) {
            puts("\t\t\t<process_info>");
            print_element(4, "pid", "pid", processes[index]);
            print_element(4, "used_memory", "used_memory", processes[index]);
            puts("\t\t\t</process_info>");
        }
        puts("\t\t</processes>\n\t</gpu>");
    }
    puts("</nvidia_smi_log>");
}

/* The cards are on one host bridge, with no NVLink. */
void print_topology(const struct selection *cards)
{
    for (unsigned card = 0; card < cards->count; card++)
        printf("\tGPU%u", card);
    puts("\tCPU Affinity\tNUMA Affinity\tGPU NUMA ID");
    for (unsigned card = 0; card < cards->count; card++) {
        printf("GPU%u", card);
        for (unsigned other = 0; other < cards->count; other++)
            printf("\t%s", other == card ? " X " : "PHB");
        puts("\tN/A\tN/A\tN/A");
    }
}
