#include "read/profile/calls.h"

#include <stdio.h>

#include "util/text.h"

#define DEEPEST_CALL 1024
#define MOST_STACKS 4000000
#define NODE_PREFIX "autograd::engine::evaluate_function: "

/* The profiler cuts the folders of sys.path off every file, so only its name tells a library's from
 * the program's own. */
static const char packages[] =
    " torch torchvision torchaudio transformers accelerate diffusers peft trl timm deepspeed "
    "lightning pytorch_lightning lightning_fabric bitsandbytes flash_attn xformers einops triton "
    "numpy safetensors datasets vllm sglang megatron transformer_engine apex tqdm IPython "
    "ipykernel ";
static const char standard_library[] =
    " typing.py contextlib.py functools.py threading.py runpy.py copy.py abc.py enum.py inspect.py "
    "queue.py dataclasses.py warnings.py collections concurrent multiprocessing asyncio importlib "
    "logging ";

static uint32_t intern(struct tables *tables, const char *text)
{
    return tables_intern(tables, text, strlen(text));
}

static uint32_t intern_file(struct tables *tables, const char *name, int length)
{
    char *first = string_format(" %.*s ", (int)strcspn(name, "/\\("), name);
    char *path = string_format("%s%.*s",
                               strstr(packages, first)           ? ".../site-packages/"
                               : strstr(standard_library, first) ? ".../lib/python3/"
                                                                 : "",
                               length, name);
    const uint32_t id = intern(tables, path);

    free(first);
    free(path);
    return id;
}

/* "train.py(12): step" */
static struct callee python_callee(struct tables *tables, const char *name)
{
    const char *end = strstr(name, "): ");
    const char *line = end ? memrchr(name, '(', (size_t)(end - name)) : NULL;

    if (!line)
        return (struct callee){.kind = text_starts_with(name, "<built-in method run_backward")
                                           ? CALLEE_BACKWARD
                                           : CALLEE_UNSEEN};
    return (struct callee){CALLEE_PYTHON, intern(tables, end + strlen("): ")),
                           intern_file(tables, name, (int)(line - name)),
                           (uint32_t)strtoul(line + 1, NULL, 10)};
}

struct callee callee_of(struct tables *tables, const char *category, const char *name)
{
    if (strcmp(category, "python_function") == 0)
        return python_callee(tables, name);
    if (text_starts_with(name, NODE_PREFIX))
        return (struct callee){.kind = CALLEE_NODE, intern(tables, name + strlen(NODE_PREFIX))};
    /* Before PyTorch 1.13, ranges were operators too. */
    if (strcmp(category, "user_annotation") == 0 || strchr(name, '#'))
        return (struct callee){.kind = CALLEE_RANGE, intern(tables, name)};
    return (struct callee){.kind = CALLEE_OPERATOR, intern(tables, name)};
}

/* The frames are named as PyTorch's own functions are, so that the rules for those apply. */
static uint32_t add_native(struct profile *profile, uint32_t stack, const char *before,
                           const char *name, const char *after)
{
    char function[256];

    snprintf(function, sizeof function, "%s%s%s", before, name, after);

    const struct vrt_frame frame = {.function = intern(profile->tables, function)};
    return stack_builder_call(&profile->stacks, stack,
                              stack_builder_frame(&profile->stacks, frame));
}

uint32_t calls_add_backward(struct profile *profile, uint32_t stack)
{
    return add_native(profile, stack, "torch::autograd::Engine::evaluate_function", "", "");
}

static uint32_t add_python(struct profile *profile, uint32_t stack, uint32_t file, uint32_t line,
                           uint32_t function)
{
    const struct vrt_frame frame = {VRT_LANGUAGE_PYTHON, .function = function, .file = file,
                                    .line = line};

    return stack_builder_call(&profile->stacks, stack,
                              stack_builder_frame(&profile->stacks, frame));
}

/* `line` is where the call is now, or 0. Without Python's frames, the outermost operator stands in
 * as the site. */
static uint32_t add_frames(struct profile *profile, uint32_t stack, const struct open_call *call,
                           uint32_t line)
{
    const struct callee *callee = &profile->callees.items[call->callee];
    const char *name = tables_string(profile->tables, callee->name);

    switch (callee->kind) {
    case CALLEE_PYTHON:
        return add_python(profile, stack, callee->file, line ? line : callee->line, callee->name);
    case CALLEE_NODE:
        stack = profile->has_python ? stack : add_python(profile, stack, 0, 0, callee->name);
        stack = calls_add_backward(profile, stack);
        return strchr(name, ':')
                   ? add_native(profile, stack, "", name, "::apply")
                   : add_native(profile, stack, "torch::autograd::generated::", name, "::apply");
    case CALLEE_OPERATOR:
        if (!profile->has_python && !call->is_in_operator)
            stack = add_python(profile, stack, 0, 0, callee->name);
        return text_starts_with(name, "aten::")
                   ? add_native(profile, stack, "at::_ops::", name + strlen("aten::"), "::call")
                   : stack;
    case CALLEE_RANGE:
        return text_starts_with(name, "Optimizer.step#") && !profile->has_python
                   ? add_native(profile, stack, "torch::optim::", name + strlen("Optimizer.step#"),
                                "")
                   : stack;
    default:
        return stack;
    }
}

/* The line that a Python frame is on is told by the next call that Python made. */
static uint32_t line_of(const struct thread_calls *thread, const struct profile *profile,
                        size_t place)
{
    for (size_t i = place + 1; i < thread->open.count; i++) {
        if (profile->callees.items[thread->open.items[i].callee].kind != CALLEE_RANGE)
            return thread->open.items[i].caller_line;
    }
    return 0;
}

/* The frames before a change are kept, except the Python frame that is at another line after it. */
static void forget_from(struct thread_calls *thread, const struct profile *profile, size_t place)
{
    while (place > 0 &&
           profile->callees.items[thread->open.items[--place].callee].kind == CALLEE_RANGE)
        continue;
    thread->with_stack = place < thread->with_stack ? place : thread->with_stack;
}

static struct thread_calls *thread_at(struct calls *calls, const struct profile *profile,
                                      int64_t id, int64_t time)
{
    array_extend(&calls->threads, (size_t)id + 1);

    struct thread_calls *thread = &calls->threads.items[id];
    size_t kept = thread->open.count;
    /* A range begins inside one call and ends inside another, so an ended call may not be the last.
     */
    for (size_t i = kept; i-- > 0;) {
        if (thread->open.items[i].end < time) {
            array_remove(&thread->open, i);
            kept = i;
        } else if (profile->callees.items[thread->open.items[i].callee].kind != CALLEE_RANGE &&
                   (i == 0 || profile->callees.items[thread->open.items[i - 1].callee].kind !=
                                  CALLEE_RANGE)) {
            break;
        }
    }
    forget_from(thread, profile, kept);
    return thread;
}

uint32_t calls_stack(struct calls *calls, struct profile *profile, int64_t id, int64_t time)
{
    struct thread_calls *thread = thread_at(calls, profile, id, time);
    struct open_call *open = thread->open.items;

    if (!thread->open.count || profile->tables->stacks.count > MOST_STACKS)
        return 0;

    const bool serves_backward =
        profile->callees.items[open->callee].kind == CALLEE_NODE && time <= calls->backward_end;
    for (size_t i = thread->with_stack; i < thread->open.count; i++)
        open[i].stack = add_frames(profile,
                                   i                 ? open[i - 1].stack
                                   : serves_backward ? calls->backward_stack
                                                     : 0,
                                   &open[i], line_of(thread, profile, i));
    thread->with_stack = thread->open.count;
    return array_last(&thread->open)->stack;
}

void calls_enter(struct calls *calls, struct profile *profile, const struct row *span)
{
    const int64_t time = span->fields[SPAN_TIME];
    struct open_call call = {
        .end = time - span->fields[SPAN_ORDER],
        .callee = (uint32_t)span->fields[SPAN_CALLEE],
        .caller_line = (uint32_t)span->fields[SPAN_CALLER_LINE],
    };
    /* Older versions count whole microseconds, in which one call can end and the next begin. */
    struct thread_calls *thread =
        thread_at(calls, profile, span->fields[SPAN_THREAD], time + (call.end > time));

    if (thread->open.count == DEEPEST_CALL)
        return;
    if (thread->open.count) {
        const struct open_call *caller = array_last(&thread->open);
        const enum callee_kind kind = profile->callees.items[caller->callee].kind;

        call.is_in_operator =
            caller->is_in_operator || kind == CALLEE_OPERATOR || kind == CALLEE_NODE;
    }
    array_push(&thread->open, call);
    if (profile->callees.items[call.callee].kind == CALLEE_BACKWARD) {
        calls->backward_stack = calls_stack(calls, profile, span->fields[SPAN_THREAD], time);
        calls->backward_end = call.end;
    }
}

void calls_free(struct calls *calls)
{
    array_for_each (thread, &calls->threads)
        array_free(&thread->open);
    array_free(&calls->threads);
    *calls = (struct calls){0};
}
