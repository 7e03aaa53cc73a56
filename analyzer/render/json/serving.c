#include "analysis/serving.h"
#include "render/json/parts.h"

void json_serving(struct json *json, const struct moment *moment, struct sites *sites)
{
    const struct serving serving = serving_at(moment, sites);

    if (!serving.framework) {
        json_null(json, "serving");
        return;
    }
    json_begin_object(json, "serving");
    json_string(json, "engine", serving.framework->name);
    json_figure(json, "weights_bytes", serving.weights);
    json_figure(json, "kv_cache_bytes", serving.cache);
    json_figure(json, "activation_bytes", serving.activations);
    json_figure(json, "graph_bytes", serving.graphs);
    json_figure(json, "kv_cache_tokens", serving.tokens);
    json_figure(json, "kv_cache_bytes_per_token", serving.token_bytes);
    json_string(json, "kv_cache_type", serving.cache_type);
    json_figure(json, "longest_request_tokens", serving.request_tokens);
    json_figure(json, "budget_bytes", serving.budget);
    json_end_object(json);
}
