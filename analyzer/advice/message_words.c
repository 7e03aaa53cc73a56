/* The cause of a message in a sentence, and the figures in a program's own words. */
#include <inttypes.h>
#include <stdio.h>

#include "advice/rules.h"
#include "read/message/pattern.h"

char *words_with_figures(const char *words, const struct message_explanation *logged)
{
    char *text = string_format("%.*s", (int)strcspn(words, "{"), words);

    for (const char *place = strchr(words, '{'); text && place; place = strchr(place + 1, '{')) {
        const enum message_figure figure = pattern_figure(place + 1);
        const int64_t value =
            figure == FIGURE_FITTING ? logged->fitting : logged->message->figures[figure];
        const char *rest = strchr(place, '}') + 1;
        struct short_text shown = format_size(value);
        char *longer = NULL;

        if (rest[-2] == '#')
            snprintf(shown.text, sizeof shown.text, "%" PRId64, value);
        if (is_known(value))
            longer = string_format("%s%s%.*s", text, shown.text, (int)strcspn(rest, "{"), rest);
        free(text);
        text = longer;
    }
    return text;
}

static char *summarise_meaning(const struct message_explanation *logged)
{
    const struct meaning *meaning = logged->meaning;
    char *summary = NULL;

    for (size_t i = 0;
         meaning && !summary && i < COUNT_OF(meaning->summaries) && meaning->summaries[i]; i++)
        summary = words_with_figures(meaning->summaries[i], logged);
    return summary;
}

static char *summarise_beyond_any_card(const struct oom_figures *figures)
{
    if (is_known(figures->needed))
        return string_format("This one request needs %s, which is more than any card has.",
                             SIZE_TEXT(figures->needed));
    return string_format("No card has over 1 EiB. Such a size is usually garbage, read after an "
                         "earlier failure: rerun with CUDA_LAUNCH_BLOCKING=1.");
}

static char *summarise_refusal_with_room(const struct message_explanation *logged)
{
    return string_format(
        "The card had %s free, and still %s was refused. The message does not say why; %s.",
        SIZE_TEXT(logged->figures.ledger.free), SIZE_TEXT(logged->figures.needed),
        logged->is_on_windows ? "on Windows, RAM and the page file have probably run out"
                              : "probably a limit is in force");
}

static char *summarise_idle(const struct diagnosis *diagnosis)
{
    if (diagnosis->room == 0)
        return string_format(
            "%s was idle in the pool, with no piece that could serve this request.",
            SIZE_TEXT(diagnosis->idle));
    return string_format("%s was unused, but %s of that was idle in the pool, with no piece that "
                         "could serve this request.",
                         SIZE_TEXT(figure_sum(diagnosis->room, diagnosis->idle)),
                         SIZE_TEXT(diagnosis->idle));
}

static char *summarise_unprinted(const struct message_explanation *logged)
{
    const struct oom_figures *figures = &logged->figures;
    const bool is_beside_pool =
        figures->is_direct && program_of_source(logged->message->source)->is_anonymous;

    if (!logged->is_on_gpu)
        return string_format(
            "The message does not say whether it was a GPU's memory or the host's.");
    if (is_known(figures->needed) && is_known(figures->ledger.free))
        return string_format("Only %s was free, and the message does not say what filled the card.",
                             SIZE_TEXT(figures->ledger.free));
    return string_format("The message %s.%s",
                         is_known(figures->needed) ? "does not say how much of the card was free"
                         : is_known(figures->ledger.free) ? "does not say how much was asked for"
                                                          : "has no figures",
                         is_beside_pool ? " The call failed outside any caching pool." : "");
}

char *summarise_message(const struct message_explanation *logged)
{
    const struct oom_figures *figures = &logged->figures;
    const struct diagnosis *diagnosis = &logged->diagnosis;
    const struct ledger *ledger = &figures->ledger;
    char *own = summarise_meaning(logged);

    if (own)
        return own;
    if (logged->had_room)
        return summarise_refusal_with_room(logged);
    switch (diagnosis->cause) {
    case CAUSE_HOST_MEMORY:
        return string_format(
            logged->message->format->role == FORMAT_LOOSE
                ? "By its words, it was probably the host's RAM that ran out, and no GPU's."
                : "The host's RAM ran out, and no GPU's.");
    case CAUSE_IMPOSSIBLE:
        return is_known(ledger->capacity) && is_known(figures->needed)
                   ? summarise_impossible(figures)
                   : summarise_beyond_any_card(figures);
    case CAUSE_LIMIT:
        return summarise_limit(figures);
    case CAUSE_OTHER_PROCESS:
        return string_format("%s %s of this card, and %s was missing.",
                             is_known(ledger->other_processes)
                                 ? "Other processes held"
                                 : "Probably other processes, or else another library, held",
                             SIZE_TEXT(known_or(ledger->other_processes, ledger->unseen)),
                             SIZE_TEXT(diagnosis->shortfall));
    case CAUSE_FRAGMENTATION:
        return summarise_idle(diagnosis);
    case CAUSE_CAPACITY:
        return summarise_capacity(figures, diagnosis);
    default:
        return summarise_unprinted(logged);
    }
}
