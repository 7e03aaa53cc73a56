#include "analysis/serving.h"
#include "render/text/parts.h"
#include "render/text/table.h"

static struct site_text cache_text(const struct serving *serving)
{
    struct site_text text = {""};

    if (is_known(serving->sequences))
        site_text_add(&text, "", "%s sequence%s of %s tokens", COUNT_TEXT(serving->sequences),
                      plural(serving->sequences), COUNT_TEXT(serving->tokens / serving->sequences));
    else if (is_known(serving->tokens))
        site_text_add(&text, "", "%s tokens", COUNT_TEXT(serving->tokens));
    if (is_known(serving->token_bytes))
        site_text_add(&text, ", ", "%s a token", SIZE_TEXT(serving->token_bytes));
    if (serving->cache_type && strcmp(serving->cache_type, "auto") != 0)
        site_text_add(&text, ", ", "%s", serving->cache_type);
    if (is_known(serving_requests(serving)))
        site_text_add(&text, "; ", "%s request%s of %s", COUNT_TEXT(serving_requests(serving)),
                      plural(serving_requests(serving)), COUNT_TEXT(serving->request_tokens));
    return text;
}

static void add_part(struct table *table, int64_t bytes, const char *name, const char *detail)
{
    if (bytes <= 0)
        return;
    table_cell(table, "%s", SIZE_TEXT(bytes));
    table_cell(table, "%s", name);
    table_cell(table, "%s", detail);
}

void print_serving(const struct terminal *terminal, const struct moment *moment,
                   struct sites *sites)
{
    const struct serving serving = serving_at(moment, sites);
    struct table table = {.columns = "rls"};

    if (!serving.cache && !serving.is_planned)
        return;
    terminal_blank_line(terminal);
    terminal_line(terminal, STYLE_BOLD, "Serving with %s", serving.framework->name);
    add_part(&table, serving.weights, "weights", "");
    add_part(&table, serving.cache, "KV cache", cache_text(&serving).text);
    add_part(&table, serving.activations, serving.framework->engine->activations,
             serving.is_planned ? "at their peak, as the engine measured them" : "");
    add_part(&table, serving.graphs, "CUDA graphs", "as the engine measured them");
    table_print(&table, terminal);
}
