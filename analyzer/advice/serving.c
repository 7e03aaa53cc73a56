/* For programs that serve a model: the KV cache, and an engine's own options. */
#include <math.h>

#include "advice/rules.h"

/* A cache that this many times exceeds what all requests can fill is worth a word. */
#define OVERSIZED_FACTOR 2

static const struct engine *engine_of(const struct subject *subject)
{
    static const struct engine none = {0};

    return subject->serving.framework ? subject->serving.framework->engine : &none;
}

static void add_with_figures(struct advice *advice, const struct words *words, char *figures)
{
    if (words->action)
        advice_add_fix(advice, string_format("%s", words->action), "%s%s%s", figures,
                       *words->reason ? " " : "", words->reason);
    free(figures);
}

static int64_t missing(const struct subject *subject)
{
    return subject->diagnosis ? known_or(subject->diagnosis->shortfall, 0) : 0;
}

/* Or 0, where giving it all up would not do and another part is larger. */
static int64_t if_it_could_help(const struct subject *subject, int64_t bytes)
{
    const struct serving *serving = &subject->serving;
    const int64_t most = larger(serving->weights, larger(serving->cache, serving->activations));

    if (!serving->framework || subject->figures->lacks_budget)
        return 0;
    return bytes >= most || (bytes >= missing(subject) && bytes >= most / 50) ? bytes : 0;
}

/* An engine with a budget gives its cache whatever is left, however long the requests. */
static bool cache_takes_the_rest(const struct subject *subject)
{
    return engine_of(subject)->budget && !subject->figures->is_refusal;
}

static bool never_decodes(const struct subject *subject)
{
    return engine_of(subject)->no_cache.action && !subject->results->steps.stints.count &&
           !(sites_facts(subject->sites, subject->moment->at.stack)->traits & TRAIT_GENERATING);
}

int64_t unread_cache_bytes(const struct subject *subject)
{
    return subject->only_infers && never_decodes(subject)
               ? if_it_could_help(subject, subject->serving.cache)
               : 0;
}

void no_cache(struct advice *advice, const struct subject *subject)
{
    add_with_figures(
        advice, &engine_of(subject)->no_cache,
        string_format("Its KV cache had reached %s.", SIZE_TEXT(subject->serving.cache)));
}

int64_t cache_bytes(const struct subject *subject)
{
    if (cache_takes_the_rest(subject) || never_decodes(subject) ||
        (subject->figures->is_refusal && !subject->diagnosis->room))
        return 0;
    return if_it_could_help(subject, subject->serving.cache);
}

/* Another model costs the most, so it comes last where half of another part would do. */
int64_t served_weight_bytes(const struct subject *subject)
{
    const int64_t bytes = if_it_could_help(subject, subject->serving.weights);

    return larger(cache_bytes(subject), batch_bytes(subject)) / 2 > missing(subject)
               ? smaller(bytes, 1)
               : bytes;
}

/* Whatever a refused engine saves goes to its cache. */
int64_t batch_bytes(const struct subject *subject)
{
    if (!subject->only_infers)
        return 0;
    return subject->figures->is_refusal && !subject->figures->lacks_budget
               ? subject->serving.activations
               : if_it_could_help(subject, subject->serving.activations);
}

void shorter_context(struct advice *advice, const struct subject *subject)
{
    const struct serving *serving = &subject->serving;
    const struct words *words = &engine_of(subject)->shorter_context;
    const int64_t fitting =
        figure_less(serving->cache, missing(subject)) / larger(serving->token_bytes, 1);

    if (!is_known(serving->token_bytes) || !is_known(serving->tokens))
        add_with_figures(advice, words,
                         string_format("The KV cache takes %s, and grows with the tokens.",
                                       SIZE_TEXT(serving->cache)));
    else if (engine_of(subject)->is_application)
        add_with_figures(advice, words,
                         string_format("At most %s of the %s tokens fit, at %s each.",
                                       COUNT_TEXT(fitting), COUNT_TEXT(serving->tokens),
                                       SIZE_TEXT(serving->token_bytes)));
    else
        add_with_figures(
            advice, words,
            string_format("The KV cache takes %s a token, and had reached %s sequence%s of %s.",
                          SIZE_TEXT(serving->token_bytes), COUNT_TEXT(serving->sequences),
                          plural(serving->sequences),
                          COUNT_TEXT(serving->tokens / serving->sequences)));
}

void smaller_cache(struct advice *advice, const struct subject *subject)
{
    const struct engine *engine = engine_of(subject);
    const struct serving *serving = &subject->serving;
    bool is_wide = !engine->wide_cache_types[0] || !serving->cache_type;

    for (const char *const *type = engine->wide_cache_types; !is_wide && *type; type++)
        is_wide = strcmp(*type, serving->cache_type) == 0;
    if (!is_wide)
        return;
    add_with_figures(advice, &engine->smaller_cache,
                     string_format("The cache needs %s%s.", SIZE_TEXT(serving->cache),
                                   engine->is_application && missing(subject) > serving->cache / 2
                                       ? ", and even half of that does not fit"
                                       : ""));
}

void smaller_served_batch(struct advice *advice, const struct subject *subject)
{
    add_with_figures(advice, &engine_of(subject)->smaller_batch,
                     string_format("The %s take %s.", engine_of(subject)->activations,
                                   SIZE_TEXT(subject->serving.activations)));
}

void offload_weights(struct advice *advice, const struct subject *subject)
{
    const bool is_loading =
        sites_facts(subject->sites, subject->oom->at.stack)->activity == ACTIVITY_BUILDING;

    add_with_figures(advice, &engine_of(subject)->offload,
                     string_format("The weights take %s%s of this card.",
                                   is_loading ? "at least " : "",
                                   SIZE_TEXT(subject->serving.weights)));
}

void smaller_served_model(struct advice *advice, const struct subject *subject)
{
    add_with_figures(advice, &engine_of(subject)->smaller_model,
                     string_format("Weights of 4 bits take about half of what those of 8 do."));
}

void no_graphs(struct advice *advice, const struct subject *subject)
{
    const struct serving *serving = &subject->serving;
    const bool is_loading =
        sites_facts(subject->sites, subject->moment->at.stack)->activity == ACTIVITY_BUILDING;

    if (serving->is_eager || is_loading || (subject->figures && subject->figures->lacks_budget))
        return;
    add_with_figures(advice, &engine_of(subject)->no_graphs,
                     serving->graphs > 0
                         ? string_format("CUDA graphs take %s.", SIZE_TEXT(serving->graphs))
                         : string_format("CUDA graphs take memory too, once they are captured."));
}

static double share_of_card(const struct serving *serving, int64_t bytes)
{
    return 100 * (double)bytes / (double)serving->card;
}

static void suggest_lower_budget(struct advice *advice, const struct subject *subject,
                                 double percent, char *reason)
{
    if (percent >= 1)
        advice_add_fix(advice,
                       string_format("Lower %s to %.2f", engine_of(subject)->budget, percent / 100),
                       "%s", reason);
    free(reason);
}

void raise_budget(struct advice *advice, const struct subject *subject)
{
    const struct serving *serving = &subject->serving;
    const int64_t withheld = figure_less(serving->card, serving->budget);

    if (!engine_of(subject)->budget || withheld <= serving->card / 100 ||
        (subject->figures && (!subject->figures->is_refusal || subject->figures->lacks_budget)))
        return;

    char *action = string_format("Raise %s", engine_of(subject)->budget);
    if (subject->diagnosis && subject->diagnosis->cause == CAUSE_LIMIT)
        advice_add_fix(
            advice, action, "At %.2f it leaves %s of the card unused. This needs at least %.2f.",
            serving_share(serving), SIZE_TEXT(withheld),
            ceil(share_of_card(serving, figure_sum(serving->budget, missing(subject)))) / 100);
    else
        advice_add_fix(advice, action, "At %.2f it leaves %s of the card unused%s.",
                       serving_share(serving), SIZE_TEXT(withheld),
                       missing(subject) > withheld ? ", which alone is too little" : "");
}

void lower_budget(struct advice *advice, const struct subject *subject)
{
    const struct serving *serving = &subject->serving;

    if (!serving_share(serving))
        return;
    if (subject->figures->lacks_budget)
        suggest_lower_budget(advice, subject,
                             floor(share_of_card(serving, subject->diagnosis->room)),
                             string_format("That is the share of the card that was free."));
    else if (cache_takes_the_rest(subject) && serving->cache > missing(subject) &&
             subject_matters(subject, serving->cache))
        suggest_lower_budget(
            advice, subject,
            floor(share_of_card(serving, figure_less(serving->budget, missing(subject)))) - 2,
            string_format(
                "%s's KV cache takes what is left of that share, here %s. "
                "Getting past this request takes %s off it, and later ones may need more.",
                serving->framework->name, SIZE_TEXT(serving->cache), SIZE_TEXT(missing(subject))));
}

void small_cache(struct advice *advice, const struct subject *subject)
{
    const struct serving *serving = &subject->serving;
    const int64_t requests = serving_requests(serving);

    if (serving->cache && is_known(requests) && requests < serving->most_sequences)
        advice_add_finding(
            advice, serving->cache, 0,
            "The KV cache holds %s request%s of max_model_len tokens, and max_num_seqs lets "
            "%s run at once. If they are that long, the others wait or are computed again.",
            COUNT_TEXT(requests), plural(requests), COUNT_TEXT(serving->most_sequences));
}

void oversized_cache(struct advice *advice, const struct subject *subject)
{
    const struct serving *serving = &subject->serving;
    const int64_t requests = serving_requests(serving);

    if (serving->most_sequences <= 0 || !serving_share(serving) || !serving->cache ||
        requests / OVERSIZED_FACTOR < serving->most_sequences)
        return;

    const int64_t spare = serving->cache - serving->cache / requests * serving->most_sequences;
    advice_add_finding(
        advice, spare, 0,
        "With max_num_seqs and max_model_len as they are, requests can fill only %s of "
        "the KV cache. The other %s can only keep the prefixes of earlier ones.",
        SIZE_TEXT(serving->cache - spare), SIZE_TEXT(spare));
    suggest_lower_budget(
        advice, subject, ceil(share_of_card(serving, figure_less(serving->budget, spare))),
        string_format("That leaves the rest of the card to others. Or raise max_num_seqs."));
}

char *summarise_refusal(const struct subject *subject)
{
    const struct serving *serving = &subject->serving;
    const struct framework *framework = subject->framework;

    if (subject->figures->lacks_budget)
        return string_format("%s refused to start: %s=%.2f asks for %s, and %s was free.",
                             framework->name, framework->engine->budget, serving_share(serving),
                             SIZE_TEXT(subject->figures->needed),
                             SIZE_TEXT(subject->diagnosis->room));
    return string_format("%s refused to start: one request of %s tokens needs %s of KV cache, and "
                         "%s=%.2f left %s for it.",
                         framework->name, COUNT_TEXT(serving->request_tokens),
                         SIZE_TEXT(subject->figures->needed), framework->engine->budget,
                         serving_share(serving), SIZE_TEXT(subject->diagnosis->room));
}

char *summarise_served(const struct subject *subject)
{
    const struct serving *serving = &subject->serving;
    const uint8_t activity = sites_facts(subject->sites, subject->oom->at.stack)->activity;
    const char *needed = NULL;

    if (activity == ACTIVITY_CACHING && is_known(serving->tokens))
        return string_format(
            "The KV cache for %s tokens needs %s, and %s was free beside %s of weights.",
            COUNT_TEXT(serving->tokens), SIZE_TEXT(serving->cache),
            SIZE_TEXT(subject->diagnosis->room), SIZE_TEXT(serving->weights));
    if (activity == ACTIVITY_BUILDING)
        needed = "weights";
    else if (activity == ACTIVITY_CACHING)
        needed = "KV cache";
    else if (activity == ACTIVITY_RESERVING)
        needed = engine_of(subject)->activations;
    return needed ? string_format("%s needed %s for its %s, and %s was free.",
                                  serving->framework->name, SIZE_TEXT(subject->figures->needed),
                                  needed, SIZE_TEXT(subject->diagnosis->room))
                  : NULL;
}
