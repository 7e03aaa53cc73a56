#include "advice/keeping.h"

#include "util/text.h"

static struct site_text variable_text(const struct keeper *keeper)
{
    struct site_text text = {""};

    if (*keeper->function && strcmp(keeper->function, "<module>") != 0)
        site_text_add(&text, "", "%.80s()'s local", keeper->function);
    site_text_add(&text, " ", "%.180s", keeper->path);
    return text;
}

static struct site_text described_variable(const struct keeper *keeper)
{
    struct site_text text = variable_text(keeper);

    if (*keeper->container && keeper->kind == VRT_KEEPER_GRAPH)
        site_text_add(&text, " ", "(%.60s)", keeper->container);
    else if (*keeper->container || keeper->tensors > 1)
        site_text_add(&text, " ", "(%.60s%s%s tensor%s)", keeper->container,
                      *keeper->container ? ", " : "", COUNT_TEXT(keeper->tensors),
                      plural(keeper->tensors));
    return text;
}

struct site_text keeper_text(const struct sites *sites, const struct share *share)
{
    const struct keeper keeper = keeper_of(sites, share);
    struct site_text text = {""};

    switch (keeper.kind) {
    case VRT_KEEPER_NATIVE:
        site_text_add(&text, "", "%s",
                      share->is_workspace ? "the framework's own workspace, which is meant to stay"
                                          : "native code: no Python object reaches it");
        return text;
    case VRT_KEEPER_GARBAGE:
        site_text_add(&text, "", "a cycle through %.200s, which gc.collect() would free",
                      keeper.path);
        return text;
    case VRT_KEEPER_GRAPH_CYCLE:
        site_text_add(&text, "", "%.200s, in a cycle with its own autograd node", keeper.path);
        return text;
    case VRT_KEEPER_EXCEPTION:
        site_text_add(&text, "", "%.100s", keeper.origin);
        site_text_add(&text, ", through ", "%s",
                      *keeper.path ? described_variable(&keeper).text : "");
        return text;
    case VRT_KEEPER_GRAPH:
        text = *keeper.container ? described_variable(&keeper) : variable_text(&keeper);
        site_text_add(&text, ", ",
                      *keeper.container ? "through its tensors' autograd graphs"
                                        : "through its autograd graph");
        break;
    default:
        text = described_variable(&keeper);
    }
    if (*keeper.origin)
        site_text_add(&text, ", ", "held by %.100s", keeper.origin);
    return text;
}

static char *remedy_for_reference(const struct keeper *keeper)
{
    if (text_starts_with(keeper->path, "ctx."))
        return string_format("Use ctx.save_for_backward() in place of %s: a saved tensor goes with "
                             "the backward pass, and an attribute does not.",
                             keeper->path);
    if (*keeper->origin)
        return string_format(
            "Remove the hook that refers to %s, or store .detach() in it: a tensor with a "
            "graph keeps that hook alive, and gc.collect() cannot break such a cycle.",
            keeper->path);
    if (strcmp(keeper->path, "Out") == 0 || text_starts_with(keeper->path, "Out[") ||
        !keeper->path[strspn(keeper->path, "_")])
        return string_format("A notebook keeps the result of each cell. End such cells with a "
                             "semicolon; %%xdel _7 drops Out[7].");
    if (strcmp(keeper->container, "lru_cache") == 0)
        return string_format("Give the cache of %s a small maxsize, or call its cache_clear().",
                             keeper->path);
    if (text_starts_with(keeper->path, "a "))
        return string_format("Collect .item() or .detach().cpu() there in place of the tensor.");
    if (keeper_is_collection(keeper))
        return string_format("Put .item() or .detach().cpu() into %s in place of the tensor, or "
                             "empty it once it has been used.",
                             keeper->path);
    return string_format(
        "Let go of %s once it has been used, or keep a .detach().cpu() copy there.", keeper->path);
}

char *keeper_remedy(const struct sites *sites, const struct share *share)
{
    const struct keeper keeper = keeper_of(sites, share);

    switch (keeper.kind) {
    case VRT_KEEPER_GRAPH:
        if (*keeper.origin)
            return remedy_for_reference(&keeper);
        return string_format("Call .item() or .detach() on what goes into %s. If no backward pass "
                             "follows, also run the model under torch.no_grad().",
                             keeper.path);
    case VRT_KEEPER_GARBAGE:
        return string_format(
            "Break the reference cycle through %s, or call gc.collect() after each step.",
            keeper.path);
    case VRT_KEEPER_GRAPH_CYCLE:
        return remedy_for_reference(&keeper);
    case VRT_KEEPER_EXCEPTION:
        return string_format("An exception keeps its frames and their tensors. Keep str(error) in "
                             "its place, and retry outside the except block.");
    case VRT_KEEPER_NATIVE:
        return string_format(
            "No Python variable has it. Look at what this line calls in C++: an "
            "extension, a cache of the library's, or a hook that is never removed.");
    default:
        return remedy_for_reference(&keeper);
    }
}
