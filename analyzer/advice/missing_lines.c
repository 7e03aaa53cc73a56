#include "advice/missing_lines.h"

#include "util/text.h"

/* The binary of a site that is the program's own and has no line, or NULL. */
static const char *module_without_lines(struct sites *sites, uint64_t stack)
{
    const struct stack_facts *facts = sites_facts(sites, (uint32_t)stack);

    if (facts->own_rank < RANK_NAMELESS || (facts->traits & TRAITS_OF_APPLICATIONS))
        return NULL;

    const struct site site = site_of(sites, (uint32_t)stack);
    return !site.location.line && *site.location.module ? site.location.module : NULL;
}

static const char *find_module(struct results *results)
{
    struct sites *sites = &results->sites;
    const char *module;

    array_for_each (device, &results->devices) {
        array_for_each (holding, &device->peak->holdings) {
            if ((module = module_without_lines(sites, holding->stack)))
                return module;
        }
    }
    array_for_each (remnant, &results->remains.remnants) {
        if ((module = module_without_lines(sites, remnant->stack)))
            return module;
    }
    array_for_each (bad, &results->remains.bad_frees) {
        if ((module = module_without_lines(sites, bad->stack)))
            return module;
    }
    return NULL;
}

void note_missing_lines(sentence_list *notes, struct results *results)
{
    const char *module = find_module(results);

    if (!module)
        return;
    /* A binary that is gone may well have had them. */
    array_for_each (warning, &results->trace->warnings) {
        if (strstr(*warning, path_base_name(module)))
            return;
    }
    sentence_list_add(notes,
                      "%s has no line numbers. To get them, build it with -g (in CMake, "
                      "-DCMAKE_BUILD_TYPE=RelWithDebInfo), and do not strip it. Optimisation can "
                      "stay on; nvcc's -lineinfo covers only kernels.",
                      path_base_name(module));
}
