#include "cli/options.h"

#include <errno.h>
#include <inttypes.h>
#include <stdio.h>

#include "byte_size.h"
#include "util/error.h"
#include "util/figure.h"

static _Noreturn void print_help(const struct command *command, const struct option_spec *options)
{
    printf("Usage: vramtrace %s [OPTION...] %s\n\n%s.\n", command->name, command->operands,
           command->summary);
    if (command->details)
        printf("%s\n", command->details);
    printf("\nOptions:\n");
    for (const struct option_spec *option = options; option->name; option++) {
        int width = option->letter ? printf("  -%c, ", option->letter) : printf("  ");

        width += printf("--%s %s", option->name, option->value ? option->value : "");
        printf("%*s%s\n", width < 24 ? 24 - width : 1, "", option->help);
    }
    printf("  %-22sShow this help\n\nExample:\n  %s\n", "-h, --help", command->example);
    exit(EXIT_DONE);
}

/* Also finds the value in --name=VALUE and -nVALUE. */
static const struct option_spec *find_option(const struct option_spec *options, const char *word,
                                             const char **value)
{
    size_t length = strcspn(word + 2, "=");

    for (const struct option_spec *option = options; option->name; option++) {
        if (word[1] == option->letter) {
            *value = word[2] ? word + 2 : NULL;
            return option;
        }
        if (word[1] == '-' && strlen(option->name) == length &&
            strncmp(option->name, word + 2, length) == 0) {
            *value = word[2 + length] ? word + 3 + length : NULL;
            return option;
        }
    }
    return NULL;
}

static int64_t parse_number(const struct option_spec *option, const char *value)
{
    char *end;

    errno = 0;

    long long number = strtoll(value, &end, 10);
    if (errno || end == value || *end || number < 0)
        fail("--%s takes a whole number such as 2, not '%s'", option->name, value);
    return number;
}

/* Whoever writes 24 or 24576 means GiB or MiB, and no card has less than a MiB. */
static int64_t parse_size(const struct option_spec *option, const char *value)
{
    uint64_t bytes;

    if (!byte_size_parse(value, &bytes))
        fail("--%s takes a size such as 16GiB, 15.9G or 512M, not '%s'", option->name, value);

    const bool is_capacity = strcmp(option->name, "capacity") == 0;
    const bool has_unit = value[strspn(value, " 0123456789")];
    if (is_capacity && bytes == 0)
        fail("--capacity takes a size above 0, such as 16GiB");
    if (bytes && bytes < MIB && !has_unit)
        fail("--%s is only %s: add a unit, as in %" PRIu64 "%s", option->name,
             SIZE_TEXT((int64_t)bytes), bytes, bytes < KIB ? "GiB" : "MiB");
    if (is_capacity && bytes < MIB)
        fail("--capacity is only %s: give the card's size, as in 16GiB", SIZE_TEXT((int64_t)bytes));
    return (int64_t)bytes;
}

static void store(const struct option_spec *option, const char *value)
{
    if (option->text) {
        *option->text = value;
    } else if (option->words) {
        array_push(option->words, value);
    } else if (option->number) {
        *option->number = parse_number(option, value);
    } else {
        *option->size = parse_size(option, value);
    }
}

/* Returns how many of the words it used. */
static int take_option(const struct command *command, const struct option_spec *options,
                       char **words)
{
    const char *value = NULL;
    const struct option_spec *option = find_option(options, words[0], &value);

    if (!option && (strcmp(words[0], "--help") == 0 || strcmp(words[0], "-h") == 0))
        print_help(command, options);
    if (!option)
        fail("%s has no option %s: `vramtrace %s --help` lists them", command->name, words[0],
             command->name);
    if (option->flag) {
        if (value)
            fail("--%s takes no value: leave out '%s'", option->name, value);
        *option->flag = true;
        return 1;
    }
    if (!value && (!words[1] || strcmp(words[1], "--") == 0))
        fail("--%s needs a value: write --%s %s", option->name, option->name, option->value);
    store(option, value ? value : words[1]);
    return value ? 1 : 2;
}

int options_parse(const struct command *command, const struct option_spec *options,
                  enum operand_order order, int argc, char **argv)
{
    bool options_ended = false;
    int count = 0;

    for (int i = 1; i < argc;) {
        if (options_ended || argv[i][0] != '-' || argv[i][1] == '\0') {
            argv[count++] = argv[i++];
            options_ended |= order == OPERANDS_END_OPTIONS;
        } else if (strcmp(argv[i], "--") == 0) {
            options_ended = true;
            i++;
        } else {
            i += take_option(command, options, argv + i);
        }
    }
    argv[count] = NULL;
    return count;
}

int options_parse_both(const struct command *command, const struct option_spec *own,
                       const struct option_spec *shared, enum operand_order order, int argc,
                       char **argv)
{
    ARRAY(struct option_spec) all = {0};

    for (; own->name; own++)
        array_push(&all, *own);
    for (; shared->name; shared++)
        array_push(&all, *shared);
    array_push(&all, (struct option_spec){0});

    int count = options_parse(command, all.items, order, argc, argv);
    array_free(&all);
    return count;
}
