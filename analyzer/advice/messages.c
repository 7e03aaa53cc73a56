/* The rules for an out-of-memory message. */
#include "advice/rules.h"

void nearly_full(struct advice *advice, const struct subject *subject)
{
    const struct ledger *ledger = &subject->figures->ledger;

    if (ledger->capacity > 0 && ledger->allocated > ledger->capacity / 4 * 3)
        advice_add_finding(advice, ledger->allocated, 0,
                           "Live data fills %.0f%% of the card, so a cure for "
                           "fragmentation may only put the failure off.",
                           100.0 * (double)ledger->allocated / (double)ledger->capacity);
}

void too_little_idle(struct advice *advice, const struct subject *subject)
{
    advice_add_finding(
        advice, subject->diagnosis->idle, 0,
        "Too little is idle for an allocator setting to cure this, whatever %s's message hints at.",
        subject->framework->name);
}

void harmless(struct advice *advice, const struct subject *subject)
{
    if (is_known(subject->logged->message->figures[FIGURE_HARMLESS]))
        advice_add_finding(advice, subject->figures->needed, 0,
                           "This is only a warning: the log says that the program recovered. It "
                           "may have been slower for it.");
}

void oversubscribed(struct advice *advice, const struct subject *subject)
{
    const struct ledger *ledger = &subject->figures->ledger;

    if (ledger->oversubscribed > 0)
        advice_add_finding(
            advice, ledger->oversubscribed, 0,
            "The pool held %s more than the card has, so the driver "
            "was using host memory too, as it does on Windows. The shortfall includes that.",
            SIZE_TEXT(ledger->oversubscribed));
}

void printed_private_pool(struct advice *advice, const struct subject *subject)
{
    const int64_t bytes = subject->logged->message->figures[FIGURE_PRIVATE];

    if (bytes > 0)
        advice_add_finding(advice, bytes, 0,
                           "CUDA graphs or a MemPool keep %s idle for themselves.",
                           SIZE_TEXT(bytes));
}

void outside_pool(struct advice *advice, const struct subject *subject)
{
    const struct ledger *ledger = &subject->figures->ledger;
    const int64_t beside_pool = figure_less(ledger->unseen, ledger->other_processes);

    if (beside_pool > 2 * GIB)
        advice_add_finding(advice, beside_pool, 0,
                           "This process held %s outside the pool, which is more "
                           "than a context: NCCL, another framework or a library.",
                           SIZE_TEXT(beside_pool));
}

void listed_processes(struct advice *advice, const struct subject *subject)
{
    const struct ledger *ledger = &subject->figures->ledger;

    if (ledger->other_processes > GIB)
        advice_add_finding(advice, ledger->other_processes, 0, "Other processes also held %s.",
                           SIZE_TEXT(ledger->other_processes));
}

void stop_listed_process(struct advice *advice, const struct subject *subject)
{
    suggest_freeing_card(advice, subject->logged->neighbour.pid, subject->logged->neighbour.bytes);
}

void raise_printed_limit(struct advice *advice, const struct subject *subject)
{
    const struct framework *framework =
        subject->framework->raise_limit.action ? subject->framework : &cuda_framework;

    advice_add_fix(advice, framework_limit_action(framework, framework->raise_limit.action, NULL),
                   "%s", framework->raise_limit.reason);
}

bool has_pytorch_pool(const struct subject *subject)
{
    return subject->logged->message->source == &pytorch_program.source;
}

/* Expandable segments are never split for good, so no setting helps them. */
bool has_fixed_segments(const struct subject *subject)
{
    return has_pytorch_pool(subject) && !message_has(subject->logged->message, FIGURE_EXPANDABLE);
}

bool can_expand(const struct subject *subject)
{
    return has_fixed_segments(subject) && !is_on_windows(subject);
}

void expand_unseen(struct advice *advice, const struct subject *subject)
{
    advice_add_setting(advice, subject, subject->framework->settings.expandable,
                       "The pool can then return the idle pages between live blocks. %s",
                       subject->framework->expandable_needs);
}

void split_unseen(struct advice *advice, const struct subject *subject)
{
    const struct setting_names *names = &subject->framework->settings;

    advice_add_fix(advice, string_format("%s=%s:128", names->variable, names->max_split_key),
                   "Large segments then stay whole, so that smaller blocks cannot pin them.");
}

bool is_on_windows(const struct subject *subject)
{
    return subject->logged->is_on_windows;
}

bool windows_had_room(const struct subject *subject)
{
    return is_on_windows(subject) && subject->logged->had_room;
}

/* Only on Linux does PyTorch say what each process holds. */
bool may_lack_page_file(const struct subject *subject)
{
    const struct oom_message *message = subject->logged->message;

    return is_on_windows(subject) ||
           (subject->logged->had_room && has_pytorch_pool(subject) && !message->stack &&
            !message->process_count && !message_has(message, FIGURE_OWN));
}

bool is_of_own_code(const struct subject *subject)
{
    return !subject->logged->program->is_application;
}

bool may_be_beside_pytorch(const struct subject *subject)
{
    const struct program *program = subject->logged->program;

    return subject->figures->is_direct &&
           (program == &pytorch_program ||
            (program->is_anonymous && !subject->logged->message->stack));
}

bool has_no_known_advice(const struct subject *subject)
{
    return !subject->logged->program->framework && !subject->logged->program->remedies;
}

bool may_be_on_host(const struct subject *subject)
{
    return !subject->logged->is_on_gpu;
}

bool can_be_traced(const struct subject *subject)
{
    return is_of_own_code(subject) && !is_on_windows(subject) &&
           (subject->framework == &pytorch_framework || has_no_known_advice(subject));
}

static void add_remedies(struct advice *advice, const struct subject *subject,
                         const struct remedy *remedy)
{
    const struct rule *rule = advice->rule;

    for (; remedy && remedy->kind; remedy++) {
        char *action = words_with_figures(remedy->action, subject->logged);
        char *reason = words_with_figures(remedy->reason, subject->logged);

        advice->rule = &(const struct rule){.fix = remedy->kind};
        if (action && reason && (!remedy->works || remedy->works & subject->logged->work))
            advice_add_fix(advice, action, "%s", reason);
        else
            free(action);
        advice->rule = rule;
        free(reason);
    }
}

void meaning_remedies(struct advice *advice, const struct subject *subject)
{
    if (subject->logged->meaning)
        add_remedies(advice, subject, subject->logged->meaning->remedies);
}

/* An application's settings are all that its user has, whatever the cause. */
void program_remedies(struct advice *advice, const struct subject *subject)
{
    const enum cause cause = subject->diagnosis->cause;

    if (cause == CAUSE_CAPACITY || cause == CAUSE_UNKNOWN || !is_of_own_code(subject))
        add_remedies(advice, subject, subject->logged->program->remedies);
}

void host_remedies(struct advice *advice, const struct subject *subject)
{
    add_remedies(advice, subject, subject->logged->program->host_remedies);
}
