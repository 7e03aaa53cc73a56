#include "frameworks/operators.h"

#include <ctype.h>
#include <string.h>

#include "util/text.h"

#define NAMESPACE "at::_ops::"
#define PREFIX "aten::"

/* C++ joins an overload's name to the operator's with an underscore. Most begin with a capital.
 * These are the others, the longer before those that they end in. */
static const char *const overloads[] = {
    "_grad_input",
    "_memory_format",
    "_dtype_layout",
    "_start_step",
    "_low_generator",
    "_dim_values",
    "_dim_dtype",
    "_dim_max",
    "_dim_min",
    "_dim_int",
    "_values_stable",
    "_self_int",
    "_tensor_lr",
    "_no_stats",
    "_x_scalar",
    "_n_scalar",
    "_value_reduce",
    "_out_mode",
    "_float_float",
    "_low_dtype",
    "_padding_idx",
    "_correction",
    "_generator",
    "_periodic",
    "_decimals",
    "_padding",
    "_output",
    "_source",
    "_stable",
    "_device",
    "_result",
    "_center",
    "_values",
    "_scalar",
    "_start",
    "_dtype",
    "_value",
    "_float",
    "_other",
    "_unary",
    "_input",
    "_dims",
    "_data",
    "_self",
    "_from",
    "_dim",
    "_vec",
    "_int",
    "_low",
    "_src",
    "_two",
    "_all",
    "_p",
    "_m",
    NULL,
};

/* Operators whose own names end like that. */
static const char *const whole_endings[] = {
    "_backward_data", "_along_dim",      "_except_dim", "unique_dim",   "_grid_generator",
    "_with_dims",     "_backward_input", "_is_all",     "_check_input", NULL,
};

static bool cut_ending(char *name, const char *ending)
{
    const size_t length = strlen(name);
    const bool is_there =
        text_ends_with(name, ending) && length - strlen(ending) > strspn(name, "_");

    if (is_there)
        name[length - strlen(ending)] = '\0';
    return is_there;
}

static void cut_overload(char *name)
{
    for (char *next = name + 1; *next; next++) {
        if (*next == '_' && isupper((unsigned char)next[1])) {
            *next = '\0';
            break;
        }
    }
    cut_ending(name, "_out");
    for (const char *const *ending = whole_endings; *ending; ending++) {
        if (text_ends_with(name, *ending))
            return;
    }
    for (const char *const *overload = overloads; *overload && !cut_ending(name, *overload);)
        overload++;
}

struct operator_name operator_name_of(const char *function)
{
    struct operator_name name = {""};

    if (!text_starts_with(function, NAMESPACE) ||
        !isgraph((unsigned char)function[strlen(NAMESPACE)]))
        return name;
    function += strlen(NAMESPACE);
    snprintf(name.text, sizeof name.text, PREFIX "%.*s", (int)strcspn(function, ":"), function);
    if (name.text[strlen(PREFIX)])
        cut_overload(name.text + strlen(PREFIX));
    return name;
}

enum operator_rank operator_rank_of(const char *function)
{
    static const char *const allocating[] = {"empty", "new_empty", "resize_", NULL};

    if (!text_starts_with(function, NAMESPACE))
        return OPERATOR_NONE;
    for (const char *const *start = allocating; *start; start++) {
        if (text_starts_with(function + strlen(NAMESPACE), *start))
            return OPERATOR_ALLOCATES;
    }
    return OPERATOR_COMPUTES;
}
