/* Which of a log's messages are worth an answer of their own. */
#include "advice/message_explanation.h"

static bool is_recovered(const struct oom_message *message)
{
    return message_has(message, FIGURE_HARMLESS);
}

/* Programs print "CUDA out of memory" themselves when they catch the full message, and pools log
 * each driver call that fails while they try smaller sizes. */
static bool outweighs(const struct message_explanation *better,
                      const struct message_explanation *other)
{
    const struct oom_message *one = better->message, *message = other->message;
    const bool is_same_program =
        better->program == other->program || one->source == message->source ||
        (better->program->framework && better->program->framework == other->program->framework);
    const bool is_same_process = one->rank == message->rank || !is_known(message->rank);

    if (is_recovered(one) || one->format->role == FORMAT_STATUS)
        return false;
    if (message->format->role == FORMAT_LOOSE)
        return one->format->role != FORMAT_LOOSE;
    if (message->format->role == FORMAT_STATUS)
        return !message_is_vague(one) && !better->figures.on_host;
    if (is_recovered(message))
        return is_same_program && (!message_is_vague(one) || message_is_vague(message));
    return message_is_vague(message) && !message_is_vague(one) && is_same_process &&
           better->figures.on_host == other->figures.on_host &&
           (is_same_program || program_of_source(message->source)->is_anonymous);
}

static bool is_outweighed(const message_explanation_list *all,
                          const struct message_explanation *explanation)
{
    array_for_each (other, all) {
        if (outweighs(other, explanation))
            return true;
    }
    return false;
}

void message_explanations_choose(message_explanation_list *all, sentence_list *notes)
{
    message_explanation_list chosen = {0}, dropped = {0};
    int64_t warnings = 0;

    array_for_each (explanation, all) {
        const struct oom_message *message = explanation->message;

        if (is_outweighed(all, explanation)) {
            warnings += is_recovered(message) ? message->count : 0;
            array_push(&dropped, *explanation);
        } else if (message->source == &unknown_program.source &&
                   message->format->role == FORMAT_STATUS) {
            sentence_list_add(notes, "Line %s only warns that memory may run out.",
                              COUNT_TEXT(message->line));
            array_push(&dropped, *explanation);
        } else if (message->figures[FIGURE_OOMS] == 0) {
            sentence_list_add(notes, "PyTorch's memory summary on line %s counts no OOM. %s",
                              COUNT_TEXT(message->line), explanation->advice.summary);
            array_push(&dropped, *explanation);
        } else {
            array_push(&chosen, *explanation);
        }
    }
    if (warnings)
        sentence_list_add(
            notes, "The log also has %s warning%s of a lack of memory that the program got past.",
            COUNT_TEXT(warnings), plural(warnings));
    message_explanations_free(&dropped);
    array_free(all);
    *all = chosen;
}
