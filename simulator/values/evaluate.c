#include "values/evaluate.h"

#include <pthread.h>
#include <stdlib.h>

#include "values/probe.h"

/* Work is counted in the operands' bytes. Real numbers that are only logged get little. */
#define MOST_WORK (4096 * MIB)
#define MOST_WORK_FOR_LOG (64 * MIB)

/* A larger operand gets no numbers made up for it. */
#define LARGEST_GUESS (16 * MIB)

/* The probe's answer to `compute`. */
struct outcome {
    enum basis basis;
    bool has_guessed; /* It has filled in the unknown operands. */
    int64_t count;
};

static struct recipe *recipe_of(const struct piece *piece)
{
    return piece->value ? piece->value->recipe : NULL;
}

/* Only this thread takes a recipe from a value that is held, so it needs no lock to follow them. */
static size_t work_for(const struct pieces *pieces, uint64_t visit)
{
    size_t work = 0;
    for (size_t index = 0; index < pieces->count; index++) {
        struct recipe *recipe = recipe_of(&pieces->items[index]);
        if (!recipe || recipe->visit == visit)
            continue;
        recipe->visit = visit;
        for (size_t number = 0; number < recipe->operand_count; number++) {
            const struct operand *operand = &recipe->operands[number];
            work += smaller(operand->tensor.span.size, LARGEST_GUESS) +
                    work_for(&operand->pieces, visit);
        }
    }
    return work;
}

static size_t work_of(const struct pieces *pieces)
{
    static uint64_t visit;
    return work_for(pieces, ++visit);
}

struct loaded {
    unsigned char *bytes;
    enum basis basis;
    struct value *result;
};

static void load(struct loaded *loaded, const struct operand *operand, struct text *request)
{
    const struct range span = operand->tensor.span;
    loaded->basis = BASIS_UNKNOWN;
    if (operand->role != ROLE_READ || span.size <= LARGEST_GUESS ||
        pieces_have_value(&operand->pieces)) {
        loaded->bytes = zeroed(span.size);
        loaded->basis = pieces_gather(&operand->pieces, span, loaded->bytes);
    }
    text_add(request, "[");
    text_integer(request, (int64_t)loaded->bytes);
    text_integer(request, (int64_t)span.size);
    text_integer(request, operand->tensor.type);
    text_integers(request, operand->shape.sizes, operand->shape.dimensions);
    text_integers(request, operand->shape.strides, operand->shape.dimensions);
    text_integer(request, operand->role == ROLE_WRITE ? BASIS_KNOWN : loaded->basis);
    text_integer(request, operand->tensor.is_on_device ? (int64_t)span.start : 0);
    text_close(request, "]");
}

static enum basis basis_of_result(const struct operand *operand, const struct loaded *loaded,
                                  struct outcome outcome)
{
    if (operand->role == ROLE_READ)
        return outcome.has_guessed ? BASIS_GUESSED : BASIS_UNKNOWN;
    if (operand->role == ROLE_UPDATE || operand->tensor.is_dense)
        return outcome.basis;
    /* It was written between other values. */
    bool is_unwritten = !pieces_have_value(&operand->pieces) &&
                        pieces_cover(&operand->pieces, operand->tensor.span);
    return is_unwritten ? outcome.basis
                        : worse(outcome.basis, smaller(loaded->basis, BASIS_GUESSED));
}

static void settle(const struct pieces *pieces);

static struct outcome follow(struct recipe *recipe)
{
    struct loaded *loaded = zeroed(recipe->operand_count * sizeof *loaded);
    struct text request = {0};
    values_lock();
    recipe->holders++;
    for (size_t index = 0; index < recipe->operand_count; index++)
        loaded[index].result = value_hold(recipe->operands[index].result);
    values_unlock();
    for (size_t index = 0; index < recipe->operand_count; index++)
        settle(&recipe->operands[index].pieces);

    text_add(&request, "[");
    text_integer(&request, recipe->operator_number);
    text_integer(&request, (int64_t)(recipe->seed & INT64_MAX));
    text_add(&request, recipe->arguments);
    text_add(&request, recipe->returns ? recipe->returns : "null,");
    text_add(&request, "[");
    for (size_t index = 0; index < recipe->operand_count; index++)
        load(&loaded[index], &recipe->operands[index], &request);
    text_close(&request, "]");
    int64_t answer = probe_ask("compute", &request);
    struct outcome outcome = {BASIS_UNKNOWN, false, 0};
    if (answer != PROBE_FAILED)
        outcome = (struct outcome){answer & 3, answer >> 2 & 1, answer >> 3};

    values_lock();
    for (size_t index = 0; index < recipe->operand_count; index++) {
        struct loaded *each = &loaded[index];
        enum basis basis = basis_of_result(&recipe->operands[index], each, outcome);
        if (!each->result || basis == BASIS_UNKNOWN) {
            free(each->bytes);
            each->bytes = NULL;
        }
        if (each->result)
            value_settle(each->result, each->bytes, basis);
        value_release(each->result);
    }
    recipe_release(recipe);
    values_unlock();
    free(loaded);
    return outcome;
}

static void settle(const struct pieces *pieces)
{
    for (size_t index = 0; index < pieces->count; index++) {
        if (recipe_of(&pieces->items[index]))
            follow(recipe_of(&pieces->items[index]));
    }
}

static void settle_if_affordable(void *pieces)
{
    if (work_of(pieces) <= MOST_WORK)
        settle(pieces);
}

static bool are_settled(const struct pieces *pieces)
{
    values_lock();
    bool settled = pieces_are_settled(pieces);
    values_unlock();
    return settled;
}

void evaluate_pieces(const struct pieces *pieces)
{
    if (!are_settled(pieces))
        probe_run(settle_if_affordable, (void *)pieces);
}

static struct text request_about(pthread_t thread)
{
    struct text request = {0};
    text_add(&request, "[");
    text_integer(&request, (int64_t)thread);
    return request;
}

static enum vrt_read_use ask_use(const char *function, struct text *request)
{
    int64_t use = probe_ask(function, request);
    return use == PROBE_FAILED ? VRT_READ_UNKNOWN : (enum vrt_read_use)use;
}

struct reading {
    const struct pieces *pieces;
    struct range span;
    const struct tensor *tensor;
    unsigned char *buffer;
    pthread_t thread;
    enum vrt_read_use use;
};

static bool is_worth(const struct reading *reading, size_t work)
{
    if (work <= MOST_WORK_FOR_LOG || !tensor_is_real(reading->tensor))
        return work <= MOST_WORK;
    struct text request = request_about(reading->thread);
    return work <= MOST_WORK && ask_use("use_of_reals", &request) != VRT_READ_LOGGED;
}

static void answer_read(void *data)
{
    struct reading *reading = data;
    if (is_worth(reading, work_of(reading->pieces)))
        settle(reading->pieces);
    enum basis basis = pieces_gather(reading->pieces, reading->span, reading->buffer);
    reading->use = VRT_READ_KNOWN;
    if (basis == BASIS_KNOWN)
        return;
    struct text request = request_about(reading->thread);
    text_integer(&request, (int64_t)reading->buffer);
    text_integer(&request, (int64_t)reading->span.size);
    text_integer(&request, reading->tensor->type);
    text_integer(&request, basis);
    reading->use = ask_use("assume", &request);
}

enum vrt_read_use evaluate_read(const struct pieces *pieces, struct range span,
                                const struct tensor *tensor, unsigned char *buffer)
{
    struct reading reading = {pieces, span, tensor, buffer, pthread_self(), VRT_READ_UNKNOWN};
    if (are_settled(pieces) && pieces_gather(pieces, span, buffer) == BASIS_KNOWN)
        return VRT_READ_KNOWN;
    probe_run(answer_read, &reading);
    return reading.use;
}

struct counting {
    struct recipe *recipe;
    pthread_t thread;
    struct count *count;
    bool is_counted;
};

static void answer_count(void *data)
{
    struct counting *counting = data;
    for (size_t index = 0; index < counting->recipe->operand_count; index++)
        REQUIRE(work_of(&counting->recipe->operands[index].pieces) <= MOST_WORK, );
    struct outcome outcome = follow(counting->recipe);
    counting->is_counted = outcome.basis != BASIS_UNKNOWN;
    *counting->count = (struct count){outcome.count, VRT_READ_KNOWN};
    if (outcome.basis != BASIS_KNOWN) {
        struct text request = request_about(counting->thread);
        text_integer(&request, counting->recipe->operator_number);
        text_integer(&request, (int64_t)&counting->count->number);
        text_integer(&request, outcome.basis);
        counting->count->use = ask_use("assume_count", &request);
    }
}

bool evaluate_count(struct recipe *recipe, struct count *count)
{
    struct counting counting = {recipe, pthread_self(), count, false};
    probe_run(answer_count, &counting);
    return counting.is_counted;
}
