#include "frameworks/messages/programs.h"

#include <fnmatch.h>

#include "util/text.h"

/* Where a log has the signs of several, the first is taken. SGLang, for one, imports vLLM. */
const struct message_source *const message_sources[] = {
    &sglang_program.source,       &vllm_program.source,
    &comfyui_program.source,      &web_ui_program.source,
    &ollama_program.source,       &ggml_program.source,
    &xgboost_program.source,      &faiss_program.source,
    &onnx_runtime_program.source, &tensorrt_program.source,
    &paddle_program.source,       &darknet_program.source,
    &pytorch_program.source,      &pytorch_async_program.source,
    &jax_program.source,          &tensorflow_program.source,
    &bfc_program.source,          &rmm_program.source,
    &cupy_program.source,         &flashinfer_program.source,
    &triton_program.source,       &nccl_program.source,
    &cuda_library_program.source, &cuda_program.source,
    &host_program.source,         &unknown_program.source,
    &windows_program.source,      NULL,
};

_Static_assert(COUNT_OF(message_sources) <= 64, "a log keeps a set of sources in a word");

/* The first row that matches any frame decides. */
static const struct {
    const char *file, *function;
    enum work work;
} work_rules[] = {
    {"*", "@(from_pretrained|load_model|create_weights|load_weights)", WORK_LOADING},
    {"module.py", "_apply", WORK_LOADING},
    {"*", "@(*backward|train|train_*|*_train|training_*|*_training_loop|fit|compute_loss)",
     WORK_TRAINING},
    {"@(train|finetune|fine_tune|pretrain|optimizer.py)*", "*", WORK_TRAINING},
    {"*", "@(generate|predict|transcribe|infer|inference|txt2img|img2img|sample)?(_*)",
     WORK_INFERENCE},
    {"@(pipeline_|infer|predict|generate)*", "*", WORK_INFERENCE},
};

static const char *without_folders(const char *path)
{
    const char *backslash = strrchr(path, '\\');

    return path_base_name(backslash ? backslash + 1 : path);
}

enum work work_of_stack(const struct tables *tables, uint32_t stack)
{
    size_t first = COUNT_OF(work_rules);
    struct location frame;

    for (struct stack_walk walk = stack_walk_begin(tables, stack);
         stack_walk_next(&walk, &frame);) {
        /* IPython puts the class before a method's name. */
        const char *dot = strrchr(frame.function, '.');

        for (size_t i = 0; i < first; i++) {
            if (!fnmatch(work_rules[i].file, without_folders(frame.file), FNM_EXTMATCH) &&
                !fnmatch(work_rules[i].function, dot ? dot + 1 : frame.function, FNM_EXTMATCH))
                first = i;
        }
    }
    return first < COUNT_OF(work_rules) ? work_rules[first].work : WORK_UNTOLD;
}

bool log_shows(const struct log *log, const struct program *program)
{
    size_t place = 0;

    while (message_sources[place] != &program->source)
        place++;
    return log->sources_seen >> place & 1;
}

static bool may_print(const struct program *program, const struct program *origin)
{
    for (size_t i = 0; i < COUNT_OF(program->runs_on); i++) {
        if (program->runs_on[i] == origin)
            return true;
    }
    return program == origin || (origin->is_anonymous && (program->framework || program->remedies));
}

/* The library in the innermost frame that is any library's. */
static const struct program *library_in_stack(const struct tables *tables, uint32_t stack)
{
    struct location frame;

    for (struct stack_walk walk = stack_walk_begin(tables, stack);
         stack_walk_next(&walk, &frame);) {
        for (const struct message_source *const *source = message_sources; *source; source++) {
            for (const char *const *sign = (*source)->signs; *sign; sign++) {
                if (strstr(frame.file, *sign) &&
                    may_print(program_of_source(*source), &cuda_program))
                    return program_of_source(*source);
            }
        }
    }
    return NULL;
}

const struct program *program_of_message(const struct log *log, const struct tables *tables,
                                         const struct oom_message *message)
{
    const struct program *origin = program_of_source(message->source);
    const struct program *library =
        origin->is_anonymous ? library_in_stack(tables, message->stack) : NULL;
    /* A trainer may run a server beside itself, to sample from. */
    const bool is_training = work_of_stack(tables, message->stack) == WORK_TRAINING;

    origin = library ? library : origin;
    for (const struct message_source *const *source = message_sources; *source; source++) {
        const struct program *program = program_of_source(*source);

        if (may_print(program, origin) && log_shows(log, program) &&
            !(program->is_application && is_training))
            return program;
    }
    return origin;
}
