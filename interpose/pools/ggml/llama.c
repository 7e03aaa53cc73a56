/* What llama.cpp's allocations cannot tell: how many tokens its cache is for, and whether a pass
 * reads a prompt or decodes. The library calls its own functions through its table of imports. */
#include "inference_facts.h"
#include "marks/ranges.h"
#include "pools/adapters.h"
#include "support/patch.h"
#include "writer/definitions.h"
#include "writer/recorder.h"

/* How these three begin. */
struct llama_batch {
    int32_t token_count;
    void *tokens, *embeddings, *positions;
    int32_t *sequence_counts;
    int32_t **sequences; /* By token, or NULL if all are of one sequence. */
};

struct llama_memory_params {
    int key_type, value_type;
};

struct llama_cparams {
    uint32_t context_tokens;
};

static void *(*real_create_memory)(const void *model, const struct llama_memory_params *memory,
                                   const struct llama_cparams *context);
static int (*real_decode)(void *context, const struct llama_batch *batch);
static void (*real_set_warmup)(void *context, bool is_on);
static const char *(*type_name)(int type);

static __thread bool is_warming_up;

static void describe_cache(const struct llama_memory_params *memory,
                           const struct llama_cparams *context)
{
    KEEP_ERRNO;
    const char *type = type_name ? type_name(memory->key_type) : NULL;

    recorder_lock();
    define_number_property(FACT_CACHE_TOKENS, context->context_tokens);
    if (type)
        define_property(FACT_CACHE_TYPE, type);
    recorder_unlock();
}

static void *create_memory(const void *model, const struct llama_memory_params *memory,
                           const struct llama_cparams *context)
{
    describe_cache(memory, context);
    return real_create_memory(model, memory, context);
}

/* Decoding gives each sequence one token. */
static bool reads_prompt(const struct llama_batch *batch)
{
    if (!batch->sequences)
        return batch->token_count > 1;
    for (int32_t i = 1; i < batch->token_count; i++) {
        if (batch->sequences[i] && batch->sequences[i - 1] &&
            *batch->sequences[i] == *batch->sequences[i - 1])
            return true;
    }
    return false;
}

static void end_pass(const uint64_t *range)
{
    range_end(*range);
}

static int decode(void *context, const struct llama_batch *batch)
{
    if (is_warming_up || !recorder_started())
        return real_decode(context, batch);

    __attribute__((cleanup(end_pass), unused)) const uint64_t range =
        range_begin(reads_prompt(batch) ? RANGE_PREFILL : RANGE_DECODING);
    return real_decode(context, batch);
}

static void set_warmup(void *context, bool is_on)
{
    is_warming_up = is_on;
    real_set_warmup(context, is_on);
}

static bool attach(void)
{
    struct module module;
    void *handle = module_named("libllama.so", &module) ? loader_pin(module.path) : NULL;

    if (!handle)
        return false;
    type_name = loader_symbol(handle, "ggml_type_name");
    patch_import(&module, "_ZN13llama_context10set_warmupEb", set_warmup,
                 (void **)&real_set_warmup);
    if (!patch_import(&module,
                      "_ZNK11llama_model13create_memoryERK19llama_memory_paramsR*13llama_cparams",
                      create_memory, (void **)&real_create_memory) ||
        !patch_import(&module, "_ZN13llama_context6decodeERK11llama_batch", decode,
                      (void **)&real_decode))
        record_note("This llama.cpp is of an unknown version, so the trace lacks its context's "
                    "length, and does not tell prefill from decoding.");
    return true;
}

const struct adapter llama_adapter = {.attach = attach, .waits_for_library = true};
