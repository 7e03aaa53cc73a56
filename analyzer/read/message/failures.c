#include "read/message/failures.h"

#define NEAR_LINES 30

int64_t message_request(const struct oom_message *message)
{
    int64_t elements = message->figures[FIGURE_ELEMENTS];
    int64_t element_bytes = message->figures[FIGURE_ELEMENT_BYTES];
    int64_t product;

    if (!is_known(elements) || !is_known(element_bytes) ||
        __builtin_mul_overflow(elements, element_bytes, &product))
        return message->figures[FIGURE_REQUESTED];
    return product;
}

void message_take_figures(struct oom_message *message, const int64_t figures[FIGURE_COUNT])
{
    if (is_known(figures[FIGURE_PROCESS]) && message->process_count < MOST_LISTED_PROCESSES)
        message->processes[message->process_count++] =
            (struct listed_process){figures[FIGURE_PID], figures[FIGURE_PROCESS]};
    for (int i = 0; !is_known(figures[FIGURE_PROCESS]) && i < FIGURE_COUNT; i++)
        message->figures[i] = known_or(message->figures[i], figures[i]);
}

/* A logger adds its own labels to those of the launcher. */
static bool share_writer(const struct oom_message *one, const struct oom_message *other)
{
    return one->rank == other->rank &&
           !strncmp(one->writer, other->writer, strnlen(one->writer, strlen(other->writer)));
}

/* A launcher's summary repeats a rank's message without the rank. */
static bool repeats(const struct oom_message *message, const struct oom_message *earlier)
{
    if (message->source != earlier->source ||
        (message->format->role == FORMAT_STATUS) != (earlier->format->role == FORMAT_STATUS) ||
        message->format->meaning != earlier->format->meaning ||
        (message->rank != earlier->rank && is_known(message->rank)))
        return false;
    if (message->format->role == FORMAT_STATUS && message->rank == earlier->rank)
        return message->figures[FIGURE_DEVICE] == earlier->figures[FIGURE_DEVICE];
    return (message->stack == earlier->stack || !message->stack || !earlier->stack ||
            share_writer(message, earlier) || message->rank != earlier->rank) &&
           !memcmp(message->figures, earlier->figures, sizeof message->figures) &&
           !memcmp(message->processes, earlier->processes, sizeof message->processes);
}

static void keep(struct failures *failures, const struct failure *failure)
{
    const struct oom_message *message = &failure->message;
    /* A flood of warnings must leave room for the failure that ends it. */
    const bool is_minor = message_is_vague(message) || message_has(message, FIGURE_HARMLESS);

    if (failure->is_echo)
        return;
    array_for_each (earlier, failures->messages) {
        if (!repeats(message, earlier))
            continue;
        earlier->count++;
        if (!earlier->stack && share_writer(message, earlier))
            earlier->stack = message->stack;
        if (message->format->role == FORMAT_STATUS)
            *earlier = *message;
        return;
    }
    if (failures->messages->count < (is_minor ? MOST_MESSAGES / 2 : MOST_MESSAGES))
        array_push(failures->messages, *message);
    else
        failures->left_out++;
}

/* The latest of the part's writer, `back` or more places before the end; or NULL. */
static struct failure *earlier_of(struct failures *failures, const struct oom_message *part,
                                  size_t *back)
{
    while (++*back <= failures->count && *back <= RECENT_FAILURES) {
        struct failure *failure = &failures->recent[(failures->count - *back) % RECENT_FAILURES];

        if (share_writer(&failure->message, part))
            return failure;
    }
    return NULL;
}

static bool continues_bfc(const struct oom_message *part, const struct oom_message *logged)
{
    const int64_t size = known_or(message_request(part), part->figures[FIGURE_NEEDED]);
    const int64_t logged_size = message_request(logged);

    if (message_has(logged, FIGURE_HARMLESS))
        return false;
    if (part->format->role == FORMAT_RESUMES_BFC)
        return !message_has(logged, FIGURE_ALLOCATED);
    /* The allocator's own line rounds the size to three digits or more. */
    return !is_known(size) || !is_known(logged_size) ||
           llabs(size - logged_size) <= logged_size / 100;
}

static bool tells_of_failure(const struct oom_message *message)
{
    return message->format->role != FORMAT_STATUS || message->figures[FIGURE_OOMS] > 0;
}

/* Returns whether the part has become one with the failure. */
static bool join(struct failure *failure, const struct failure *added)
{
    struct oom_message *message = &failure->message;
    const struct oom_message *part = &added->message;
    const enum format_role role = part->format->role;
    const uint32_t stack = part->stack ? part->stack : message->stack;

    if (failure->is_bfc && (role == FORMAT_RESUMES_BFC || role == FORMAT_RESTATES_BFC) &&
        continues_bfc(part, message)) {
        message_take_figures(message, part->figures);
        message->source = role == FORMAT_RESTATES_BFC ? part->source : message->source;
    } else if (!message_is_vague(message) || !tells_of_failure(part) ||
               added->index - failure->index > NEAR_LINES) {
        return false;
    } else if (role < FORMAT_VAGUE) {
        *failure = *added;
    } else {
        const struct oom_message vaguer = role < message->format->role ? *message : *part;

        *message = role < message->format->role ? *part : *message;
        for (int i = 0; i <= FIGURE_GPU; i++)
            message->figures[i] = known_or(message->figures[i], vaguer.figures[i]);
    }
    message->stack = stack;
    return true;
}

/* A failure that was given up on stays so, and a retry may fail in its turn. */
static void take_outcome(struct failures *failures, const struct oom_message *outcome)
{
    const bool is_fatal = message_has(outcome, FIGURE_FATAL);
    struct failure *failure;

    for (size_t back = 0; (failure = earlier_of(failures, outcome, &back));) {
        if (failure->message.source != outcome->source)
            continue;
        if (message_has(&failure->message, FIGURE_FATAL))
            return;
        failure->message.figures[FIGURE_HARMLESS] = outcome->figures[FIGURE_HARMLESS];
        failure->message.figures[FIGURE_FATAL] = outcome->figures[FIGURE_FATAL];
        if (is_fatal)
            return;
    }
}

void failures_add(struct failures *failures, const struct oom_message *part, int64_t index)
{
    const enum format_role role = part->format->role;
    struct failure added = {*part, index, role == FORMAT_OPENS_BFC || role == FORMAT_RESUMES_BFC,
                            false};
    size_t back = 0;

    if (failures->setting.source == part->source && share_writer(&failures->setting, part))
        message_take_figures(&added.message, failures->setting.figures);
    if (role == FORMAT_PRECEDES)
        failures->setting = added.message;
    if (role == FORMAT_FOLLOWS)
        take_outcome(failures, part);
    if (role == FORMAT_PRECEDES || role == FORMAT_FOLLOWS)
        return;

    struct failure *latest = earlier_of(failures, part, &back);
    for (struct failure *bfc = latest;
         bfc && (role == FORMAT_RESUMES_BFC || role == FORMAT_RESTATES_BFC);
         bfc = earlier_of(failures, part, &back)) {
        if (bfc->is_bfc && join(bfc, &added))
            return;
    }
    if (latest && join(latest, &added))
        return;
    added.is_echo = latest && message_is_vague(part) && index - latest->index <= NEAR_LINES &&
                    tells_of_failure(&latest->message) &&
                    !(role == FORMAT_VAGUE && message_has(&latest->message, FIGURE_HARMLESS));
    if (failures->count >= RECENT_FAILURES)
        keep(failures, &failures->recent[failures->count % RECENT_FAILURES]);
    failures->recent[failures->count++ % RECENT_FAILURES] = added;
}

void failures_finish(struct failures *failures)
{
    for (size_t i = failures->count - smaller((int64_t)failures->count, RECENT_FAILURES);
         i < failures->count; i++)
        keep(failures, &failures->recent[i % RECENT_FAILURES]);
}
