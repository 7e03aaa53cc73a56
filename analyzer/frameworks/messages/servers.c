/* vLLM and SGLang. Each gives its weights and its KV cache a share of the card, and leaves the rest
 * for the work on a batch. So that share can be too small as well as too large. */
#include "frameworks/messages/programs.h"

#define CACHE_GETS_THE_REST \
    "The cache gets what the weights and the work on a batch leave of that share of the card."
#define RAISE_UTILIZATION "Raise --gpu-memory-utilization, to 0.95 or so"

static const struct meaning vllm_small_cache = {
    .summaries = {"One request of {tokens#} tokens needs {needed} of KV cache, and vLLM's share of "
                  "the card leaves {available} for it.",
                  "One request needs {needed} of KV cache, and vLLM's share of the card leaves "
                  "{available} for it.",
                  "One request may have {tokens#} tokens, and vLLM's share of the card leaves a KV "
                  "cache for {fitting#}."},
    .remedies = REMEDIES(
        {"shorter_context", "--max-model-len {fitting#}",
         "That is about the longest request that the cache can hold. The model's own maximum is "
         "the default.",
         0},
        {"shorter_context", "Lower --max-model-len",
         "The cache must hold one request of that length.", 0},
        {"raise_fraction", RAISE_UTILIZATION, CACHE_GETS_THE_REST, 0},
        {"less_memory", "--kv-cache-dtype fp8", "It halves the cache's bytes for each token.", 0}),
};

static const struct meaning vllm_no_cache = {
    .summaries = {"The weights and the activations took all of vLLM's share of the card, and left "
                  "nothing for the KV cache."},
    .remedies = REMEDIES(
        {"raise_fraction", RAISE_UTILIZATION, CACHE_GETS_THE_REST, 0},
        {"smaller_batch", "Lower --max-num-batched-tokens, --max-num-seqs or --max-model-len",
         "vLLM sets aside the activations of the largest batch that these allow.", 0},
        {"smaller_model", "Serve a quantised model, or raise --tensor-parallel-size",
         "Either leaves less of the weights on each card. So does --cpu-offload-gb, at a cost in "
         "speed.",
         0}),
};

static const struct meaning vllm_start_up = {
    .summaries = {"vLLM is set to take {needed} of the card's {capacity}, and only {free} was free "
                  "as it started."},
    .remedies = REMEDIES(
        {"leave_margin",
         "Lower --gpu-memory-utilization to 0.{fitting#} or less, if the model fits in that",
         "It is a share of the whole card, and not of what is free.", 0},
        {"leave_margin", "Lower --gpu-memory-utilization, if the model fits in what is free",
         "It is a share of the whole card, and not of what is free.", 0}),
};

static const struct meaning vllm_warm_up = {
    .summaries = {"vLLM tried a batch of {tokens#} requests as it started, and that did not fit "
                  "beside the weights and the KV cache."},
    .remedies =
        REMEDIES({"smaller_batch", "Lower --max-num-seqs from {tokens#}",
                  "Each request of a batch takes several rows as long as the vocabulary.", 0},
                 {"leave_margin", "Lower --gpu-memory-utilization",
                  "The KV cache then leaves more of the card for this.", 0}),
};

const struct program vllm_program = {
    .source.name = "vLLM",
    .source.formats = FORMATS(
        {"max seq len ({tokens#}), ~{needed} KV cache is needed{limited=}", FORMAT_OPENS,
         DETAILS("available KV cache memory ({available}",
                 "estimated maximum model length is {fitting#}"),
         &vllm_small_cache},
        {"max seq len ({tokens#}) is larger than the maximum number of tokens that can be stored "
         "in KV cache ({fitting#}){limited=}",
         FORMAT_OPENS, NULL, &vllm_small_cache},
        {"No available memory for the cache blocks{limited=}", FORMAT_OPENS, NULL, &vllm_no_cache},
        {"Free memory on device ~({free/}/{capacity}) on startup is less than desired GPU memory "
         "utilization (~, {needed}){crowded=}",
         FORMAT_OPENS, NULL, &vllm_start_up},
        {"CUDA out of memory occurred when warming up ~with {tokens#} dummy requests", FORMAT_VAGUE,
         NULL, &vllm_warm_up}),
    .source.signs = {"-packages/vllm/", "/vllm/v1/", "/vllm/worker/", "VllmWorker", "(EngineCore",
                     "gpu_memory_utilization", "gpu_model_runner.py", "vLLM API server",
                     "vllm serve"},
    .runs_on = {&pytorch_program},
    .is_application = true,
    .remedies = REMEDIES(
        {"smaller_model", "Serve a quantised model, or raise --tensor-parallel-size",
         "It failed while the weights were being loaded, which no setting of the cache changes.",
         WORK_LOADING},
        {"leave_margin", "Lower --gpu-memory-utilization, by 0.05 at first",
         "The KV cache then leaves more of the card for the work on a batch.", ~WORK_LOADING},
        {"smaller_batch", "Lower --max-num-seqs or --max-num-batched-tokens",
         "A batch's activations grow with both.", ~WORK_LOADING},
        {"no_graphs", "--enforce-eager",
         "It does without CUDA graphs and their memory, and decodes more slowly.", ~WORK_LOADING}),
};

static const struct meaning sglang_no_cache = {
    .summaries =
        {"The weights took all of SGLang's share of the card, and left nothing for the KV cache."},
    .remedies = REMEDIES({"raise_fraction", "Raise --mem-fraction-static",
                          "The cache gets what the weights leave of that share of the card.", 0},
                         {"smaller_model", "Serve a quantised model, or raise --tp-size",
                          "Either leaves less of the weights on each card.", 0}),
};

static const struct meaning sglang_full_cache = {
    .summaries =
        {"SGLang's KV cache had no free slots for the batch. The card itself may have had room."},
    .remedies = REMEDIES({"smaller_batch",
                          "Lower --max-running-requests, or raise --schedule-conservativeness",
                          "Fewer requests then share the cache.", 0},
                         {"raise_fraction", "Raise --mem-fraction-static, if the card has room",
                          "The cache gets what the weights leave of that share of the card.", 0}),
};

static const struct meaning sglang_uneven_cards = {
    .summaries = {"One of SGLang's cards had much less free than another as it started, so "
                  "something else probably holds it."},
    .remedies = (const struct remedy[]){{0}},
};

const struct program sglang_program = {
    .source.name = "SGLang",
    .source.formats = FORMATS(
        {"Not enough memory. Please try to increase --mem-fraction-static{limited=}", FORMAT_OPENS,
         NULL, &sglang_no_cache},
        {"out of memory. Try to lower your batch size{limited=}", FORMAT_OPENS, NULL,
         &sglang_full_cache},
        {"Decode out of memory happened{limited=}{harmless=}", FORMAT_OPENS, NULL,
         &sglang_full_cache},
        {"KV cache pool is full. Retract requests{limited=}{harmless=}", FORMAT_OPENS, NULL,
         &sglang_full_cache},
        {"The memory capacity is unbalanced{crowded=}", FORMAT_OPENS, NULL, &sglang_uneven_cards}),
    .source.signs = {"sglang/srt/", "sglang.launch_server", "mem-fraction-static",
                     "mem_fraction_static", "Scheduler hit an exception", "avail mem="},
    .runs_on = {&pytorch_program},
    .is_application = true,
    .remedies = REMEDIES(
        {"smaller_model", "Serve a quantised model, or raise --tp-size",
         "It failed while the weights were being loaded, which no setting of the cache changes.",
         WORK_LOADING},
        {"leave_margin", "Lower --mem-fraction-static, by 0.05 at first",
         "The KV cache then leaves more of the card for the work on a batch.", ~WORK_LOADING},
        {"smaller_batch", "Lower --chunked-prefill-size or --max-running-requests",
         "The first bounds a batch of prompts, and the second a batch that is decoded.",
         ~WORK_LOADING},
        {"no_graphs", "Lower --cuda-graph-max-bs, or use --disable-cuda-graph",
         "CUDA graphs keep memory of their own.", ~WORK_LOADING}),
};
