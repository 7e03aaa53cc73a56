#include "render/messages.h"

#include <inttypes.h>

#include "render/text/parts.h"

static void print_headline(const struct terminal *terminal, struct explained_log *log,
                           const struct message_explanation *explanation)
{
    const struct oom_message *message = explanation->message;
    int64_t device = message->figures[FIGURE_DEVICE];
    char subject[32] = "A GPU", rank[32] = "", size[48] = "";
    const bool is_recovered = message_has(message, FIGURE_HARMLESS);
    const bool is_shared = explanation->diagnosis.cause == CAUSE_SHARED_MEMORY;

    if (explanation->figures.on_host || is_shared)
        snprintf(subject, sizeof subject, is_shared ? "A kernel" : "The host");
    else if (!explanation->is_on_gpu ||
             (explanation->meaning && explanation->diagnosis.cause == CAUSE_LIMIT))
        snprintf(subject, sizeof subject, "%s",
                 explanation->is_on_gpu ? explanation->source_name : "The program");
    else if (is_known(device))
        snprintf(subject, sizeof subject, "GPU %" PRId64, device);
    if (is_known(message->rank))
        snprintf(rank, sizeof rank, " of rank %" PRId64, message->rank);
    if (is_known(explanation->figures.needed))
        snprintf(size, sizeof size, ", asking for %s", SIZE_TEXT(explanation->figures.needed));
    terminal_line(terminal, is_recovered ? STYLE_BOLD : STYLE_BAD, "%s%s %s %smemory%s%s%s%s",
                  subject, rank, is_recovered ? "was short of" : "ran out of",
                  is_shared ? "shared " : "", size, message->stack ? " at " : "",
                  message->stack ? SITE_TEXT(&log->sites, message->stack) : "",
                  is_recovered ? ", and the program recovered" : "");
    if (message->format->role == FORMAT_LOOSE)
        terminal_line(terminal, STYLE_PLAIN,
                      "Line %" PRId64
                      " speaks of it, in no form that vramtrace knows, so what follows is a guess.",
                      message->line);
    else
        terminal_line(terminal, STYLE_PLAIN, "The message is from %s, on line %" PRId64 ".",
                      explanation->source_name, message->line);
    if (message_has(message, FIGURE_OOMS))
        terminal_line(terminal, STYLE_PLAIN, "It is a memory summary, which counts %s OOM%s.",
                      COUNT_TEXT(message->figures[FIGURE_OOMS]),
                      plural(message->figures[FIGURE_OOMS]));
    if (message->count > 1)
        terminal_line(terminal, STYLE_PLAIN, "The log has it %s times.",
                      COUNT_TEXT(message->count));
}

static void print_details(const struct terminal *terminal,
                          const struct message_explanation *explanation)
{
    if (is_known(explanation->figures.ledger.allocated)) {
        terminal_blank_line(terminal);
        print_ledger(terminal, &explanation->figures.ledger, NULL, NULL);
    }
    if (explanation->inferred.count) {
        terminal_blank_line(terminal);
        terminal_line(terminal, STYLE_BOLD, "Inferred, and not printed in the message");
    }
    array_for_each (inference, &explanation->inferred)
        terminal_line(terminal, STYLE_PLAIN, "  %s", inference->text);
    print_findings(terminal, &explanation->advice, "What contributed");
    print_fixes(terminal, &explanation->advice);
}

static bool has_same_advice(const struct message_explanation *one,
                            const struct message_explanation *other)
{
    return one->message->source == other->message->source && one->program == other->program &&
           one->meaning == other->meaning && one->diagnosis.cause == other->diagnosis.cause &&
           one->advice.fixes.count == other->advice.fixes.count;
}

/* Of those that get the same advice, only the first is shown in full. */
void print_explained_log(const struct terminal *terminal, struct explained_log *log)
{
    array_for_each (explanation, &log->messages) {
        const struct message_explanation *first = log->messages.items;
        enum cause cause = explanation->diagnosis.cause;

        while (!has_same_advice(first, explanation))
            first++;

        const bool in_full = first == explanation;
        if (explanation != log->messages.items)
            terminal_blank_line(terminal);
        print_headline(terminal, log, explanation);
        if (in_full)
            terminal_blank_line(terminal);
        terminal_line(terminal, in_full ? STYLE_BOLD : STYLE_PLAIN, "Cause: %s. %s",
                      cause_name(cause), explanation->advice.summary);
        if (in_full)
            print_details(terminal, explanation);
    }
    if (log->notes.count && log->messages.count)
        terminal_blank_line(terminal);
    print_notes(terminal, log->notes.items, log->notes.count);
}
