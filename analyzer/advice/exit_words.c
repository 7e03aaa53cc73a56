#include "advice/exit_words.h"

#include <inttypes.h>
#include <stdio.h>

char *exit_totals_text(struct exit_totals totals)
{
    char unfreed[96] = "", bad[64] = "";

    if (totals.blocks)
        snprintf(unfreed, sizeof unfreed, "%s in %s block%s never freed", SIZE_TEXT(totals.bytes),
                 COUNT_TEXT(totals.blocks), plural(totals.blocks));
    if (totals.bad_frees)
        snprintf(bad, sizeof bad, "%s bad free%s", COUNT_TEXT(totals.bad_frees),
                 plural(totals.bad_frees));
    return *unfreed || *bad
               ? string_format("%s%s%s", unfreed, *unfreed && *bad ? ", and " : "", bad)
               : NULL;
}

static const char *right_call(uint64_t memory)
{
    switch (memory) {
    case VRT_MEMORY_ARRAY:
        return "cudaFreeArray (cuArrayDestroy)";
    case VRT_MEMORY_PINNED_HOST:
        return "cudaFreeHost (cuMemFreeHost)";
    case VRT_MEMORY_REGISTERED_HOST:
        return "cudaHostUnregister (cuMemHostUnregister)";
    case VRT_MEMORY_IMPORTED:
        return "the call that closes what was opened, such as cudaIpcCloseMemHandle";
    default:
        return "cudaFree (cuMemFree)";
    }
}

char *bad_free_text(const struct vrt_bad_free *bad)
{
    const struct short_text size = format_size((int64_t)bad->size);
    const char *memory = memory_name(bad->memory);

    switch (bad->kind) {
    case VRT_BAD_FREE_DOUBLE:
        return string_format("This block, %s of %s memory, had been freed already. Give it one "
                             "owner, or clear the pointer at the first free.",
                             size.text, memory);
    case VRT_BAD_FREE_INTERIOR:
        return string_format(
            "The pointer is %s byte%s into %s of %s memory, which stays allocated. %s",
            COUNT_TEXT((int64_t)bad->offset), plural((int64_t)bad->offset), size.text, memory,
            bad->free_stack ? "An earlier block began there, so this may be its second free."
                            : "Free the pointer that the allocation returned.");
    case VRT_BAD_FREE_MISMATCHED:
        return string_format("This block is %s of %s memory, and stays allocated. Use %s.",
                             size.text, memory, right_call(bad->memory));
    default:
        return string_format("No live or recently freed block has this address. It may be from "
                             "malloc or new, or never have been set.");
    }
}

const char *why_exit_is_unseen(const struct results *results)
{
    if (!results->remains.has_exited)
        return "did not reach its exit, so there is no telling what it would have freed";
    if (!results->remains.checks_frees)
        return "is from an earlier vramtrace, which recorded neither bad frees nor what was left "
               "when a context ended";
    return NULL;
}

sentence_list notes_on_exit(const struct exit_check *check)
{
    const struct results *results = check->results;
    const char *why = why_exit_is_unseen(results);
    sentence_list notes = {0};

    if (why)
        sentence_list_add(&notes, "The trace %s.", why);
    if (check->unfreed.count && results->caveats.exit_status > 0)
        sentence_list_add(&notes,
                          "The program exited with status %" PRId64
                          ", so it may have skipped its clean-up.",
                          results->caveats.exit_status);
    return notes;
}
