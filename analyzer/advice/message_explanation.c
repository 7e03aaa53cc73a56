#include "advice/message_explanation.h"

#include <inttypes.h>

#include "advice/rules.h"

/* A context with its libraries' kernels and handles stays under this. */
#define LARGEST_CONTEXT (3 * GIB / 2)
/* The driver keeps less than this for itself. */
#define DRIVER_SHARE GIB
/* The largest has 288 GB. */
#define BEYOND_ANY_CARD (300 * GIB)

#define INFER(explanation, key, ...) \
    array_push(&(explanation)->inferred, (struct inference){key, string_format(__VA_ARGS__)})

static void infer_request(struct message_explanation *explanation)
{
    const struct oom_message *message = explanation->message;
    struct oom_figures *figures = &explanation->figures;

    figures->request = message_request(message);
    figures->needed = known_or(message->figures[FIGURE_NEEDED], figures->request);
    if (!is_known(message->figures[FIGURE_NEEDED]) && is_known(message->figures[FIGURE_ELEMENTS]) &&
        is_known(figures->needed))
        INFER(explanation, "needed_bytes", "The size follows from the tensor's shape and type.");
    /* PyTorch prints the segment that it asked of the driver, and not the request behind it. */
    if (message->source != &pytorch_program.source)
        figures->request = known_or(figures->request, figures->needed);
}

static void infer_pool(struct message_explanation *explanation)
{
    const int64_t *printed = explanation->message->figures;
    struct ledger *ledger = &explanation->figures.ledger;
    int64_t private_idle = known_or(printed[FIGURE_PRIVATE], 0);

    ledger->allocated = figure_less(printed[FIGURE_ALLOCATED], private_idle);
    ledger->idle = figure_sum(printed[FIGURE_IDLE], private_idle);
    ledger->reserved = printed[FIGURE_RESERVED];
    if (private_idle && is_known(ledger->allocated))
        INFER(explanation, "allocated_bytes",
              "Allocated leaves out %s that is idle in private pools, which the message counts.",
              SIZE_TEXT(private_idle));
    if (!is_known(ledger->allocated))
        return;
    if (is_known(printed[FIGURE_STRANDED]) && ledger->reserved >= ledger->allocated) {
        ledger->stranded = smaller(printed[FIGURE_STRANDED], ledger->reserved - ledger->allocated);
        ledger->releasable = ledger->reserved - ledger->allocated - ledger->stranded;
    }
    if (is_known(ledger->reserved)) {
        ledger->reserved = larger(ledger->reserved, ledger->allocated);
        ledger->idle = ledger->reserved - ledger->allocated;
        INFER(explanation, "idle_bytes", "Idle is reserved less allocated.");
    } else if (is_known(ledger->idle)) {
        ledger->reserved = figure_sum(ledger->allocated, ledger->idle);
        INFER(explanation, "reserved_bytes", "Reserved is allocated plus idle.");
    }
}

/* The BFC allocator knows nothing of the card, and by default its limit is nearly all of it. */
static void infer_from_pool_limit(struct message_explanation *explanation, int64_t limit)
{
    struct ledger *ledger = &explanation->figures.ledger;

    ledger->capacity = limit;
    INFER(explanation, "capacity_bytes", "The pool's limit stands in for the card's size.");
    if (!is_known(ledger->reserved)) {
        ledger->reserved = limit;
        ledger->idle = ledger->reserved - ledger->allocated;
        INFER(explanation, "reserved_bytes",
              "The pool is taken to have reserved up to its limit, as it does by default.");
    }
    /* With more room than that it was the card that refused, and the log does not say why. */
    if (figure_less(limit, ledger->reserved) < explanation->figures.needed) {
        ledger->free = figure_less(limit, ledger->reserved);
        INFER(explanation, "free_bytes", "Free is what the limit leaves.");
    }
}

/* In a container PyTorch does not know its own pid. It holds at least what it has reserved. */
static const struct listed_process *find_caller(const struct oom_message *message, int64_t reserved)
{
    const struct listed_process *caller = NULL;

    for (size_t i = 0; is_known(reserved) && i < message->process_count; i++) {
        const struct listed_process *process = &message->processes[i];

        if (process->bytes >= reserved - reserved / 200 &&
            (!caller || process->bytes < caller->bytes))
            caller = process;
    }
    return caller;
}

static void infer_neighbours(struct message_explanation *explanation)
{
    const struct oom_message *message = explanation->message;
    struct ledger *ledger = &explanation->figures.ledger;
    int64_t own = message->figures[FIGURE_OWN];
    const struct listed_process *caller =
        is_known(own) ? NULL : find_caller(message, ledger->reserved);
    int64_t listed = 0;

    if (!is_known(own) && !is_known(ledger->reserved)) /* Any of them may be the one that failed. */
        return;
    if (caller)
        own = caller->bytes;
    for (size_t i = 0; i < message->process_count; i++) {
        if (&message->processes[i] == caller)
            continue;
        listed = figure_sum(listed, message->processes[i].bytes);
        if (message->processes[i].bytes > explanation->neighbour.bytes)
            explanation->neighbour = message->processes[i];
    }
    if (own <= 0 && !listed) /* Windows reports 0 bytes for every process. */
        return;
    ledger->other_processes = smaller(listed, known_or(ledger->unseen, listed));

    int64_t not_own = own > 0 ? figure_less(ledger->capacity, figure_sum(ledger->free, own)) : 0;
    if (not_own > figure_sum(listed, DRIVER_SHARE)) {
        ledger->other_processes = smaller(not_own, known_or(ledger->unseen, not_own));
        INFER(explanation, "other_processes_bytes",
              "Other processes are taken to hold what is neither free nor this one's.");
    } else if (caller) {
        INFER(explanation, "other_processes_bytes",
              "Process %" PRId64 " is taken to be the one that failed, by its size.", caller->pid);
    }
}

static void infer_outside(struct message_explanation *explanation)
{
    struct ledger *ledger = &explanation->figures.ledger;

    ledger->unseen = figure_less(ledger->capacity, figure_sum(ledger->free, ledger->reserved));
    ledger->oversubscribed = figure_less(ledger->reserved, ledger->capacity);
    if (ledger->unseen > 0)
        INFER(explanation, "unseen_bytes",
              "What is outside the pool is the capacity less free and reserved.");
    infer_neighbours(explanation);
}

/* What a server that has just started finds in use is not its own, apart from its context. */
static enum cause blame_crowding(struct message_explanation *explanation)
{
    struct ledger *ledger = &explanation->figures.ledger;
    const int64_t used = figure_less(ledger->capacity, ledger->free);

    if (is_known(used) && used <= LARGEST_CONTEXT)
        return CAUSE_LIMIT;
    ledger->unseen = used;
    if (is_known(used))
        INFER(explanation, "cause", "%s was in use, which is too much for its own context.",
              SIZE_TEXT(used));
    return CAUSE_OTHER_PROCESS;
}

/* To fit on the card, what had spilled to the host would have to go too. */
static void count_spilled(struct diagnosis *diagnosis, int64_t spilled)
{
    diagnosis->shortfall = figure_sum(diagnosis->shortfall, spilled);
    diagnosis->excess = figure_less(diagnosis->shortfall, diagnosis->idle);
    if (diagnosis->cause == CAUSE_FRAGMENTATION && diagnosis->excess > 0)
        diagnosis->cause = CAUSE_CAPACITY;
}

static void decide(struct message_explanation *explanation)
{
    const struct oom_message *message = explanation->message;
    struct diagnosis *diagnosis = &explanation->diagnosis;
    struct oom_figures assumed = explanation->figures;
    bool others_are_hidden = !is_known(assumed.ledger.other_processes);

    if (others_are_hidden)
        assumed.ledger.other_processes = figure_less(assumed.ledger.unseen, LARGEST_CONTEXT);
    assumed.is_direct = false; /* The rules for those need a trace's figures. */
    *diagnosis = cause_decide(&assumed);
    if (assumed.ledger.oversubscribed > 0)
        count_spilled(diagnosis, assumed.ledger.oversubscribed);
    if (assumed.on_host)
        return;
    if (message_has(message, FIGURE_SHARED)) {
        diagnosis->cause = CAUSE_SHARED_MEMORY;
    } else if (message_has(message, FIGURE_CROWDED)) {
        diagnosis->cause = blame_crowding(explanation);
    } else if (message_has(message, FIGURE_LIMITED)) {
        diagnosis->cause = CAUSE_LIMIT;
    } else if (message_has(message, FIGURE_ABSURD) ||
               (assumed.needed > BEYOND_ANY_CARD && !is_known(assumed.ledger.capacity))) {
        diagnosis->cause = CAUSE_IMPOSSIBLE;
        explanation->meaning = NULL;
    } else if (diagnosis->cause == CAUSE_LIMIT && !is_known(assumed.limit)) {
        explanation->had_room = true;
        diagnosis->cause = explanation->is_on_windows ? CAUSE_UNKNOWN : CAUSE_LIMIT;
    } else if (others_are_hidden && diagnosis->cause == CAUSE_OTHER_PROCESS) {
        INFER(explanation, "cause",
              "The message names no process, but %s is too much for this one's context alone.",
              SIZE_TEXT(assumed.ledger.unseen));
    }
}

/* A share of the card in hundredths, or a context's length in proportion to its cache. */
static int64_t find_fitting(const int64_t *printed)
{
    const int64_t step = 256, least_share = 10;
    const double share =
        100.0 * (double)printed[FIGURE_FREE] / (double)larger(printed[FIGURE_CAPACITY], 1);

    if (is_known(printed[FIGURE_CROWDED]))
        return share >= (double)least_share && share < 100 ? (int64_t)share : UNKNOWN;
    if (is_known(printed[FIGURE_FITTING]) || printed[FIGURE_TOKENS] < 0 ||
        printed[FIGURE_AVAILABLE] < 0 || printed[FIGURE_AVAILABLE] >= printed[FIGURE_NEEDED])
        return printed[FIGURE_FITTING];

    const int64_t tokens =
        (int64_t)((double)printed[FIGURE_TOKENS] * (double)printed[FIGURE_AVAILABLE] /
                  (double)printed[FIGURE_NEEDED]);
    return tokens >= step ? tokens / step * step : UNKNOWN;
}

static void infer_setting(struct message_explanation *explanation, const struct trace *trace)
{
    const struct oom_message *message = explanation->message;
    const struct program *origin = program_of_source(message->source);
    const struct program *program = program_of_message(trace_log(trace), &trace->tables, message);
    const bool is_loose = message->format->role == FORMAT_LOOSE;
    struct stack_walk walk = stack_walk_begin(&trace->tables, message->stack);
    struct location innermost = {.file = ""};

    stack_walk_next(&walk, &innermost);
    explanation->program = program;
    explanation->meaning = message->format->meaning;
    /* TensorFlow and JAX share their allocator and their compiler. */
    explanation->source_name =
        origin->framework && program->framework ? program->source.name : origin->source.name;
    explanation->work = work_of_stack(&trace->tables, message->stack);
    /* From Windows one may work on another machine, or in WSL. */
    explanation->is_on_windows =
        log_shows(trace_log(trace), &windows_program) && *innermost.file != '/';
    explanation->fitting = find_fitting(message->figures);
    explanation->figures.on_host =
        message_has(message, FIGURE_HOST) && !(is_loose && message_has(message, FIGURE_GPU));
    explanation->figures.is_direct = origin->is_direct;
    explanation->is_on_gpu =
        !explanation->figures.on_host && (!is_loose || message_has(message, FIGURE_GPU));
    if (program->source.name != explanation->source_name)
        INFER(explanation, "program",
              "Other words in the log point to %s, so the advice is for that.",
              program->source.name);
    else if (program == &bfc_program)
        INFER(explanation, "program",
              "JAX prints the same words, but nothing in the log points to it.");
}

static void add_advice(struct message_explanation *explanation)
{
    const struct oom_message *message = explanation->message;
    const struct framework *framework = explanation->program->framework;

    if (!framework && explanation->program->is_application)
        framework = program_of_source(message->source)->framework;

    const struct subject subject = {framework ? framework : &cuda_framework, &explanation->figures,
                                    &explanation->diagnosis, .logged = explanation};
    /* Where a library found another way by itself, nothing is left to cure. */
    const bool is_cured = message_has(message, FIGURE_HARMLESS) &&
                          !message_has(message, FIGURE_ALLOCATED) &&
                          message->format->details != loose_details;

    explanation->advice = advice_about(ABOUT_MESSAGE, subject);
    if (!is_cured && !(explanation->meaning && explanation->meaning->remedies))
        advise(&explanation->advice, ABOUT_USUAL_MESSAGE, &subject);
    explanation->advice.summary = summarise_message(explanation);
}

struct message_explanation message_explain(const struct trace *trace,
                                           const struct oom_message *message)
{
    const int64_t *printed = message->figures;
    struct message_explanation explanation = {
        .message = message,
        .figures.limit = printed[FIGURE_LIMIT],
        .figures.ledger = ledger_unknown(),
    };

    infer_setting(&explanation, trace);
    infer_request(&explanation);
    if (!explanation.figures.on_host) {
        explanation.figures.ledger.capacity = printed[FIGURE_CAPACITY];
        explanation.figures.ledger.free = printed[FIGURE_FREE];
        infer_pool(&explanation);
        if (is_known(printed[FIGURE_ALLOCATED]) &&
            printed[FIGURE_POOL_LIMIT] >= printed[FIGURE_ALLOCATED])
            infer_from_pool_limit(&explanation, printed[FIGURE_POOL_LIMIT]);
        infer_outside(&explanation);
    }
    decide(&explanation);
    add_advice(&explanation);
    return explanation;
}

void message_explanations_free(message_explanation_list *explanations)
{
    array_for_each (explanation, explanations) {
        array_for_each (inference, &explanation->inferred)
            free(inference->text);
        array_free(&explanation->inferred);
        advice_free(&explanation->advice);
    }
    array_free(explanations);
}
