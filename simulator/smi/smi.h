/* nvidia-smi for the simulated GPU. Like NVIDIA's, it knows only what NVML tells it. */
#ifndef SIMULATOR_SMI_H
#define SIMULATOR_SMI_H

#include "abi/nvml.h"
#include "common/services.h"
#include "simulator_settings.h"

/* NVIDIA's exit statuses. */
enum { EXIT_BAD_ARGUMENT = 2, EXIT_NO_DEVICE = 6, EXIT_NO_DRIVER = 9 };

struct text {
    char text[256];
};

/* A card, and for some fields one of its processes. */
struct subject {
    nvmlDevice_t device;
    nvmlProcessInfo_t process;
};

struct field {
    const char *names; /* With a space after each; the first is the one in a header. */
    const char *unit;
    struct text (*read)(const struct subject *subject);
    const char *fixed;
    bool is_of_process;
};

/* NULL if NVIDIA's has no such field either. */
const struct field *field_find(const char *name);
/* Without its unit. */
struct text field_value(const char *name, const struct subject *subject);

struct selection {
    nvmlDevice_t devices[SIMULATOR_MOST_GPUS];
    unsigned count;
};

unsigned list_processes(nvmlDevice_t device, struct subject processes[static CARD_MOST_PROCESSES]);

struct csv_query {
    const char *fields;
    bool is_of_processes, has_header, has_units;
};

/* Returns false, having said why, if a field is not valid. */
bool print_csv(const struct selection *cards, const struct csv_query *query);
void print_list(const struct selection *cards);
void print_summary(const struct selection *cards);
void print_details(const struct selection *cards, const char *sections);
void print_xml(const struct selection *cards);
void print_topology(const struct selection *cards);
void print_versions(const struct selection *cards);

#endif
