/* Live memory that a program usually does not mean to hold, and ways to need less of the rest. */
#include "advice/rules.h"
#include "analysis/holders.h"
#include "inference_facts.h"
#include "util/version.h"

/* Under no_grad a forward pass keeps only a few results alive at a time. */
#define BLOCKS_THAT_SHOW_A_GRAPH 12

static struct stack_facts facts_of(const struct holding *holding, const struct subject *subject)
{
    return *sites_facts(subject->sites, holding->stack);
}

/* The sum of the holdings that match, with the stack of the line that holds the most. */
static struct holder total_where(const struct subject *subject, holding_filter *wanted)
{
    holder_list holders =
        holders_where(subject->moment, subject->sites, TERM_ALLOCATED, BY_LINE, wanted, subject);
    struct holder total = {.stack = holders.count ? holders.items[0].stack : 0};

    array_for_each (holder, &holders) {
        total.bytes += holder->bytes;
        total.blocks += holder->blocks;
    }
    array_free(&holders);
    return total;
}

static bool is_left_from_failure(const struct holding *holding, const void *context)
{
    const struct subject *subject = context;
    const struct position *previous = &subject->oom->previous;

    return holding->block->born < previous->event_number &&
           holding->block->phase == previous->phase &&
           (holding->category == CATEGORY_ACTIVATIONS || holding->category == CATEGORY_TEMPORARIES);
}

static uint64_t attempt_key(const struct subject *subject, uint32_t stack)
{
    uint32_t call = sites_facts(subject->sites, stack)->model_call;

    return site_path_key(subject->sites, call ? call : stack);
}

void kept_exception(struct advice *advice, const struct subject *subject)
{
    const struct oom *oom = subject->oom;

    /* cuDNN catches OOMs while it tries workspaces, and the same forward pass rightly goes on. */
    if (!oom->previous.event_number ||
        attempt_key(subject, oom->previous.stack) == attempt_key(subject, oom->at.stack))
        return;

    struct holder kept = total_where(subject, is_left_from_failure);
    if (!subject_matters(subject, kept.bytes))
        return;
    advice_add_finding(advice, kept.bytes, kept.stack,
                       "%s from before the previous OOM is still live, most from %s. "
                       "An exception keeps the failed call's frames, and their "
                       "tensors.",
                       SIZE_TEXT(kept.bytes), SITE_TEXT(subject->sites, kept.stack));
    advice_add_fix(advice, string_format("Retry outside the except block"),
                   "That lets go of %s, which emptying the cache cannot. In a "
                   "notebook, clear sys.last_traceback, sys.last_value and, from "
                   "Python 3.12 on, sys.last_exc.",
                   SIZE_TEXT(kept.bytes));
}

static bool is_workspace(const struct holding *holding, const void *context)
{
    return holding->category == CATEGORY_WORKSPACE && facts_of(holding, context).library;
}

void own_workspace(struct advice *advice, const struct subject *subject)
{
    const struct holder left = total_where(subject, is_workspace);

    if (subject->framework->own_workspace && left.bytes > moment_allocated(subject->moment) / 2)
        advice_add_finding(advice, left.bytes, left.stack, "At the end, %s is %s",
                           SIZE_TEXT(left.bytes), subject->framework->own_workspace);
}

static bool is_activation(const struct holding *holding, const void *context)
{
    struct stack_facts facts = facts_of(holding, context);

    return holding->category == CATEGORY_ACTIVATIONS && facts.model_call &&
           !(facts.traits & TRAIT_NO_GRAD);
}

/* Training and validation run the same model, so they differ only in who calls it. */
static bool only_others_are_trained(const struct subject *subject, uint32_t call)
{
    const struct phases *phases = &subject->results->phases;
    struct sites *sites = subject->sites;
    uint64_t path = site_path_key(sites, call);
    uint32_t compared = 0;

    for (uint32_t stack = 1; stack < phases->freed_in_backward.count; stack++) {
        uint32_t other = sites_facts(sites, stack)->model_call;

        if (!phases->freed_in_backward.items[stack] || !other || other == compared)
            continue;
        if (site_path_key(sites, other) == path)
            return false;
        compared = other;
    }
    return compared != 0;
}

/* The call of the model that holds a whole graph's activations, with its stack; or 0 bytes. */
static struct holder largest_graph(const struct subject *subject)
{
    struct sites *sites = subject->sites;
    holder_list holders = holders_where(subject->moment, sites, TERM_ALLOCATED, BY_MODEL_CALL,
                                        is_activation, subject);
    struct holder top = holders.count ? holders.items[0] : (struct holder){0};

    array_free(&holders);
    top.stack = sites_facts(sites, top.stack)->model_call;
    if (top.blocks < BLOCKS_THAT_SHOW_A_GRAPH || !subject_matters(subject, top.bytes) ||
        !subject->framework->no_grad || (subject->results->trace->lacks & TRACE_LACKS_HISTORY))
        top.bytes = 0;
    return top;
}

static void suggest_no_grad(struct advice *advice, const struct subject *subject,
                            struct holder graph, const char *verb)
{
    advice_add_fix(advice,
                   string_format("%s %s under %s", verb, SITE_TEXT(subject->sites, graph.stack),
                                 subject->framework->no_grad),
                   "Autograd otherwise keeps each layer's results for a backward "
                   "pass: %s here.",
                   SIZE_TEXT(graph.bytes));
}

/* Where training and validation share a helper, the line that sets them apart is further out. */
static uint32_t untrained_caller(const struct subject *subject, uint32_t call)
{
    struct sites *sites = subject->sites;
    const struct phases *phases = &subject->results->phases;
    struct map trained_lines = {0};
    struct map visited = {0};
    uint32_t found = call;

    for (uint32_t stack = 1; stack < phases->freed_in_backward.count; stack++) {
        uint32_t outer =
            phases->freed_in_backward.items[stack] ? sites_facts(sites, stack)->model_call : 0;

        for (; outer && !map_put(&visited, outer, 1); outer = site_caller(sites, outer))
            map_put(&trained_lines, site_line_key(sites, outer), 1);
    }
    while (found && map_get(&trained_lines, site_line_key(sites, found)))
        found = site_caller(sites, found);
    map_free(&trained_lines);
    map_free(&visited);
    return found ? found : call;
}

void missing_no_grad(struct advice *advice, const struct subject *subject)
{
    struct holder graph = largest_graph(subject);

    if (!graph.bytes || !only_others_are_trained(subject, graph.stack))
        return;
    graph.stack = untrained_caller(subject, graph.stack);
    advice_add_finding(advice, graph.bytes, graph.stack,
                       "The model, as called from %s, holds %s of activations, but no backward "
                       "pass ever used that call's results.",
                       SITE_TEXT(subject->sites, graph.stack), SIZE_TEXT(graph.bytes));
    suggest_no_grad(advice, subject, graph, "Run");
}

static bool is_loaded(const struct holding *holding, const void *context)
{
    return facts_of(holding, context).activity == ACTIVITY_LOADING;
}

void loaded_checkpoint(struct advice *advice, const struct subject *subject)
{
    struct holder loaded = total_where(subject, is_loaded);
    int64_t built = subject->moment->categories[CATEGORY_WEIGHTS] - loaded.bytes;

    if (!subject_matters(subject, loaded.bytes) || built < loaded.bytes / 4)
        return;
    advice_add_finding(advice, loaded.bytes, loaded.stack,
                       "A checkpoint loaded onto the GPU at %s takes %s, beside the "
                       "model's own %s of weights.",
                       SITE_TEXT(subject->sites, loaded.stack), SIZE_TEXT(loaded.bytes),
                       SIZE_TEXT(built));
    advice_add_fix(advice, string_format("%s", pytorch_framework.map_location.action),
                   "load_state_dict() then copies into the weights that exist, which "
                   "saves %s.",
                   SIZE_TEXT(loaded.bytes));
}

static bool is_foreach_temporary(const struct holding *holding, const void *context)
{
    return holding->category == CATEGORY_TEMPORARIES &&
           (facts_of(holding, context).traits & TRAIT_FOREACH);
}

static const struct fused_optimizer *fused_form(const struct subject *subject, uint32_t stack)
{
    const struct framework *framework = subject->framework;
    struct stack_walk walk = stack_walk_begin(subject->tables, stack);
    struct location location;

    while (stack_walk_next(&walk, &location)) {
        for (size_t i = 0; i < COUNT_OF(framework->fused_optimizers); i++) {
            const struct fused_optimizer *fused = &framework->fused_optimizers[i];

            if (fused->function && strcmp(fused->function, location.function) == 0)
                return fused;
        }
    }
    return NULL;
}

static void suggest_leaner_update(struct advice *advice, const struct subject *subject,
                                  uint32_t stack)
{
    const struct fused_optimizer *fused = fused_form(subject, stack);
    const char *version = framework_version(subject->framework, subject->tables);

    if (!fused || (fused->since && version_is_before(version, fused->since))) {
        advice_add_fix(advice, string_format("Give the optimizer foreach=False"),
                       "It then needs only one parameter's temporaries at a time.");
        return;
    }
    advice_add_fix(
        advice,
        fused->since && !version
            ? string_format("Give the optimizer fused=True (from PyTorch %s on), or foreach=False",
                            fused->since)
            : string_format("Give the optimizer fused=True, or foreach=False"),
        "The first needs no temporaries, and the second only one parameter's at a time.");
}

void foreach_optimizer(struct advice *advice, const struct subject *subject)
{
    uint32_t stack = subject->moment->at.stack;
    int64_t bytes = total_where(subject, is_foreach_temporary).bytes;

    if (!(sites_facts(subject->sites, stack)->traits & TRAIT_FOREACH) ||
        (!subject->oom && !subject_matters(subject, bytes)))
        return;
    advice_add_finding(advice, bytes, stack,
                       "The %s is inside the optimizer's update at %s, which makes "
                       "temporaries for all parameters at once: %s by then.",
                       subject->oom ? "failure" : "peak", SITE_TEXT(subject->sites, stack),
                       SIZE_TEXT(bytes));
    suggest_leaner_update(advice, subject, stack);
}

static bool is_optimizer_state(const struct holding *holding, const void *context)
{
    (void)context;
    return holding->category == CATEGORY_OPTIMIZER;
}

void new_optimizer_state(struct advice *advice, const struct subject *subject)
{
    bool in_update = subject->passes.stage == STAGE_UPDATE;

    if (subject->passes.begun[STAGE_UPDATE] != 1 || subject->passes.begun[STAGE_OTHER] > 1 ||
        subject->results->caveats.starts_mid_run)
        return;

    struct holder state = total_where(subject, is_optimizer_state);
    if (!subject_matters(subject, state.bytes))
        return;
    advice_add_finding(advice, state.bytes, state.stack,
                       "The first update, at %s, created %s of optimizer state%s.",
                       SITE_TEXT(subject->sites, state.stack), SIZE_TEXT(state.bytes),
                       in_update ? " up to the failure"
                                 : ", so the first step fitted and the second does not");
}

/* Until a first backward pass, training looks like inference, unless it keeps no graph. */
bool shows_only_inference(const struct subject *subject)
{
    const uint32_t traits = sites_facts(subject->sites, subject->oom->at.stack)->traits;
    const struct steps *steps = &subject->results->steps;

    if (subject->framework->only_infers ||
        (traits & (TRAIT_INFERRING | TRAIT_GENERATING | TRAITS_OF_APPLICATIONS)))
        return true;
    if (subject->passes.begun[STAGE_BACKWARD] || !subject->framework->no_grad ||
        (traits & (TRAIT_BACKWARD | TRAIT_CHECKPOINTED)) || !subject->results->has_history)
        return false;
    return (tables_number(subject->tables, FACT_FAILED_WITHOUT_GRAD) > 0 &&
            sites_facts(subject->sites, subject->oom->at.stack)->model_call &&
            !largest_graph(subject).bytes) ||
           steps->stints.count || (steps->list.count > 2 && !steps->is_tentative);
}

void smaller_inferred_batch(struct advice *advice, const struct subject *subject)
{
    const int64_t *categories = subject->moment->categories;
    const int64_t bytes =
        figure_sum(categories[CATEGORY_ACTIVATIONS] + categories[CATEGORY_TEMPORARIES],
                   known_or(subject->figures->request, 0));
    const uint8_t activity = sites_facts(subject->sites, subject->oom->at.stack)->activity;

    if (subject->only_infers && activity != ACTIVITY_BUILDING && activity != ACTIVITY_LOADING &&
        activity != ACTIVITY_CACHING && subject_matters(subject, bytes))
        advice_add_fix(advice, string_format("Use a smaller batch, or smaller inputs"),
                       "The model's intermediate results need %s with this request.",
                       SIZE_TEXT(bytes));
}

void smaller_batch(struct advice *advice, const struct subject *subject)
{
    const int64_t *categories = subject->moment->categories;
    int64_t bytes = categories[CATEGORY_ACTIVATIONS] + categories[CATEGORY_TEMPORARIES];
    int64_t missing = subject->diagnosis->shortfall;
    int64_t wanted = figure_sum(bytes, subject->figures->needed);

    if (subject->passes.stage == STAGE_UPDATE || !subject_matters(subject, bytes))
        return;
    if (is_known(missing) && missing < wanted)
        advice_add_fix(advice, string_format(SMALLER_BATCH),
                       "Activations and temporaries took %s. Getting past this request takes %d%% "
                       "off them, and the step may need more.",
                       SIZE_TEXT(bytes), (int)(100.0 * (double)missing / (double)wanted) + 1);
    else
        advice_add_fix(advice, string_format(SMALLER_BATCH), "Activations and temporaries took %s.",
                       SIZE_TEXT(bytes));
}

static bool is_checkpointed_or_cast(const struct holding *holding, const void *context)
{
    return facts_of(holding, context).traits & (TRAIT_CHECKPOINTED | TRAIT_AUTOCAST);
}

void checkpointing(struct advice *advice, const struct subject *subject)
{
    const char *action = subject->framework->checkpointing.action;
    const int64_t bytes = subject->moment->categories[CATEGORY_ACTIVATIONS];

    if (action && subject_matters(subject, bytes) &&
        !total_where(subject, is_checkpointed_or_cast).blocks)
        advice_add_fix(advice, string_format("%s", action),
                       "The first recomputes most of the %s of activations, and the second about "
                       "halves those in float32.",
                       SIZE_TEXT(bytes));
}

void smaller_model_state(struct advice *advice, const struct subject *subject)
{
    const int64_t *bytes = subject->moment->categories;
    int64_t fixed = bytes[CATEGORY_WEIGHTS] + bytes[CATEGORY_GRADIENTS] + bytes[CATEGORY_OPTIMIZER];

    if (fixed > moment_allocated(subject->moment) / 2 &&
        (!subject->only_infers || fixed > subject->diagnosis->shortfall) &&
        (!subject->framework->less_memory.action || fixed > subject->figures->needed))
        advice_add_fix(
            advice,
            string_format("%s", bytes[CATEGORY_OPTIMIZER]
                                    ? "Use an 8-bit or sharded optimizer, or train fewer parameters"
                                    : "Keep the weights in lower precision, or shard them"),
            "%s took %s, whatever the batch size.",
            fixed > bytes[CATEGORY_WEIGHTS] ? "Weights and their training state" : "Weights",
            SIZE_TEXT(fixed));
}

/* A first forward pass that fails looks the same whether or not it is for training. */
void maybe_no_grad(struct advice *advice, const struct subject *subject)
{
    struct holder graph = largest_graph(subject);

    if (graph.bytes && !subject->passes.begun[STAGE_BACKWARD])
        suggest_no_grad(advice, subject, graph, "If it only evaluates, run");
}

void hold_less(struct advice *advice, const struct subject *subject)
{
    if (advice->fixes.count > advice->earlier_fixes)
        return;

    const int64_t missing = subject->diagnosis->shortfall;
    struct holder all = total_where(subject, NULL);
    if (all.bytes)
        advice_add_fix(advice,
                       string_format("Hold less from %s", SITE_TEXT(subject->sites, all.stack)),
                       "It holds the most, and %s must go for this request to fit.",
                       is_known(missing) ? SIZE_TEXT(missing) : "some");
}

void ask_for_less(struct advice *advice, const struct subject *subject)
{
    if (advice->fixes.count > advice->earlier_fixes)
        return;

    char *action = string_format("Ask for less, or use a larger card");
    if (is_known(subject->diagnosis->room))
        advice_add_fix(advice, action, "Only %s was free.", SIZE_TEXT(subject->diagnosis->room));
    else
        advice_add_fix(advice, action, "No site holds memory that could make room.");
}
