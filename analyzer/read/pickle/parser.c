/* The pickle machine. A table says what each opcode does and how its argument is stored, so an
 * opcode without a row can do nothing. */
#include <endian.h>

#include "read/pickle/containers.h"
#include "read/pickle/pickle.h"

#define MOST_OPEN_MARKS 64
#define NEWEST_PROTOCOL 5
#define LONGEST_INSTRUCTION 9
#define STEPS_BETWEEN_CHECKS 4096

enum operation {
    INVALID,
    PROTOCOL,
    IGNORE,
    STOP,
    PUSH_CONSTANT,
    PUSH_UNSIGNED,
    PUSH_SIGNED,
    PUSH_LONG,
    PUSH_STRING,
    PUSH_BYTES,
    PUSH_CONTAINER,
    PUSH_TUPLE,
    APPEND,
    MARK,
    POP,
    DUPLICATE,
    RECALL,
    REMEMBER,
    REMEMBER_NEXT,
    NAME_CODE,
    NAME_STACKED_CODE,
    RUN_CODE,
};

#define SINCE_MARK (-1)
#define INTEGER(value) ((value) << PICKLE_TYPE_BITS | PICKLE_INTEGER)

struct opcode {
    uint8_t operation;
    uint8_t argument_bytes; /* Little-endian. For strings and the like it is their length. */
    uint8_t value;          /* A constant, or a container's type. */
    int8_t operands;        /* How many values it takes from the stack. */
};

static const struct opcode opcodes[UINT8_MAX + 1] = {
    [0x80] = {PROTOCOL, 1, 0, 0},
    [0x95] = {IGNORE, 8, 0, 0}, /* FRAME */
    [0x98] = {IGNORE, 0, 0, 0}, /* READONLY_BUFFER */
    ['.'] = {STOP, 0, 0, 1},
    ['N'] = {PUSH_CONSTANT, 0, PICKLE_NONE, 0},
    [0x88] = {PUSH_CONSTANT, 0, INTEGER(1), 0},
    [0x89] = {PUSH_CONSTANT, 0, INTEGER(0), 0},
    ['G'] = {PUSH_CONSTANT, 8, PICKLE_OTHER, 0}, /* BINFLOAT */
    ['K'] = {PUSH_UNSIGNED, 1, 0, 0},
    ['M'] = {PUSH_UNSIGNED, 2, 0, 0},
    ['J'] = {PUSH_SIGNED, 4, 0, 0},
    [0x8a] = {PUSH_LONG, 1, 0, 0},
    [0x8b] = {PUSH_LONG, 4, 0, 0},
    [0x8c] = {PUSH_STRING, 1, 0, 0},
    ['X'] = {PUSH_STRING, 4, 0, 0},
    [0x8d] = {PUSH_STRING, 8, 0, 0},
    ['U'] = {PUSH_STRING, 1, 0, 0}, /* Python 2's */
    ['T'] = {PUSH_STRING, 4, 0, 0},
    ['C'] = {PUSH_BYTES, 1, 0, 0},
    ['B'] = {PUSH_BYTES, 4, 0, 0},
    [0x8e] = {PUSH_BYTES, 8, 0, 0},
    [0x96] = {PUSH_BYTES, 8, 0, 0}, /* BYTEARRAY8 */
    [']'] = {PUSH_CONTAINER, 0, PICKLE_LIST, 0},
    ['}'] = {PUSH_CONTAINER, 0, PICKLE_DICT, 0},
    [0x8f] = {PUSH_CONTAINER, 0, PICKLE_LIST, 0}, /* EMPTY_SET */
    [')'] = {PUSH_CONTAINER, 0, PICKLE_LIST, 0},
    [0x85] = {PUSH_TUPLE, 0, PICKLE_LIST, 1},
    [0x86] = {PUSH_TUPLE, 0, PICKLE_LIST, 2},
    [0x87] = {PUSH_TUPLE, 0, PICKLE_LIST, 3},
    ['t'] = {PUSH_TUPLE, 0, PICKLE_LIST, SINCE_MARK},
    ['l'] = {PUSH_TUPLE, 0, PICKLE_LIST, SINCE_MARK},
    [0x91] = {PUSH_TUPLE, 0, PICKLE_LIST, SINCE_MARK}, /* FROZENSET */
    ['d'] = {PUSH_TUPLE, 0, PICKLE_DICT, SINCE_MARK},
    ['a'] = {APPEND, 0, PICKLE_LIST, 1},
    ['e'] = {APPEND, 0, PICKLE_LIST, SINCE_MARK},
    [0x90] = {APPEND, 0, PICKLE_LIST, SINCE_MARK}, /* ADDITEMS */
    ['s'] = {APPEND, 0, PICKLE_DICT, 2},
    ['u'] = {APPEND, 0, PICKLE_DICT, SINCE_MARK},
    ['('] = {MARK, 0, 0, 0},
    ['0'] = {POP, 0, 0, 1},
    ['1'] = {POP, 0, 0, SINCE_MARK},
    ['2'] = {DUPLICATE, 0, 0, 0},
    ['h'] = {RECALL, 1, 0, 0},
    ['j'] = {RECALL, 4, 0, 0},
    ['q'] = {REMEMBER, 1, 0, 0},
    ['r'] = {REMEMBER, 4, 0, 0},
    [0x94] = {REMEMBER_NEXT, 0, 0, 0},
    ['c'] = {NAME_CODE, 0, 0, 0},
    ['i'] = {NAME_CODE, 0, 0, 0},
    [0x93] = {NAME_STACKED_CODE, 0, 0, 2},
    /* REDUCE, BUILD, OBJ, NEWOBJ and its twin, the persistent ids and the extension codes. */
    ['R'] = {RUN_CODE, 0, 0, 0},
    ['b'] = {RUN_CODE, 0, 0, 0},
    ['o'] = {RUN_CODE, 0, 0, 0},
    [0x81] = {RUN_CODE, 0, 0, 0},
    [0x92] = {RUN_CODE, 0, 0, 0},
    ['P'] = {RUN_CODE, 0, 0, 0},
    ['Q'] = {RUN_CODE, 0, 0, 0},
    [0x82] = {RUN_CODE, 0, 0, 0},
    [0x83] = {RUN_CODE, 0, 0, 0},
    [0x84] = {RUN_CODE, 0, 0, 0},
};

struct parser {
    struct byte_source *source;
    struct tables *tables;
    struct error *error;
    struct container_builder builder;
    ARRAY(pickle_value) stack;
    ARRAY(pickle_value) memo;
    size_t marks[MOST_OPEN_MARKS + 1]; /* Heights of the stack. The first is always 0. */
    size_t mark_count;
    uint64_t string_bytes;
    bool stopped;
};

static bool cut_short(struct parser *parser)
{
    const char *problem = parser->source->problem;

    return error_set(parser->error, "%s",
                     problem ? problem
                             : "is a pickle that was cut short, and a snapshot can only be read "
                               "whole: copy it again, or let the program finish writing it");
}

static bool damaged(struct parser *parser)
{
    return error_set(parser->error, "is a damaged pickle: copy it again, in binary mode");
}

static bool refuse_code(struct parser *parser, const char *module, const char *name)
{
    bool is_checkpoint = strncmp(module, "torch", 5) == 0 || strncmp(module, "numpy", 5) == 0 ||
                         strcmp(name, "OrderedDict") == 0;

    return error_set(parser->error,
                     "is a pickle of Python objects (%.80s%s%.80s)%s, and not a memory snapshot; "
                     "nothing in it was run. torch.cuda.memory._dump_snapshot() writes a snapshot",
                     module, *name ? "." : "", name,
                     is_checkpoint ? ", such as a model checkpoint" : "");
}

/* GLOBAL is followed by a module and a name, each on a line. */
static bool refuse_named_code(struct parser *parser)
{
    char lines[160] = "";
    char *rest = lines;

    byte_source_need(parser->source, sizeof lines);
    size_t length = byte_source_available(parser->source);
    memcpy(lines, parser->source->next, length < sizeof lines ? length : sizeof lines - 1);

    const char *module = strsep(&rest, "\n");
    return rest ? refuse_code(parser, module, strsep(&rest, "\n")) : damaged(parser);
}

static inline bool push(struct parser *parser, pickle_value value)
{
    if (parser->stack.count == parser->stack.capacity)
        array_reserve(&parser->stack, parser->stack.count + 1);
    parser->stack.items[parser->stack.count++] = value;
    return true;
}

static bool skip(struct parser *parser, uint64_t length)
{
    struct byte_source *source = parser->source;

    while (length > byte_source_available(source)) {
        length -= byte_source_available(source);
        source->next = source->end;
        if (!byte_source_need(source, 1))
            return cut_short(parser);
    }
    source->next += length;
    return true;
}

static bool push_string(struct parser *parser, uint64_t length)
{
    size_t kept = length < VRT_MAX_STRING_BYTES ? length : VRT_MAX_STRING_BYTES;
    size_t known_strings = parser->tables->strings.count;

    if (!byte_source_need(parser->source, kept))
        return cut_short(parser);

    uint32_t id = tables_intern(parser->tables, (const char *)parser->source->next, kept);
    if (id >= known_strings)
        parser->string_bytes += kept + STRING_OVERHEAD_BYTES;
    return push(parser, pickle_make(PICKLE_STRING, id)) && skip(parser, length);
}

static bool push_long(struct parser *parser, uint64_t length)
{
    uint64_t bits = 0;

    if (length == 0 || length > sizeof bits)
        return push(parser, length ? PICKLE_OTHER : INTEGER(0)) && skip(parser, length);
    if (!byte_source_need(parser->source, length))
        return cut_short(parser);
    for (size_t i = 0; i < length; i++)
        bits = bits >> 8 | (uint64_t)*parser->source->next++ << 56;

    int64_t number = (int64_t)bits >> (64 - 8 * length);
    pickle_value value = pickle_make(PICKLE_INTEGER, (uint64_t)number);
    return push(parser, pickle_integer(value, 0) == number ? value : PICKLE_OTHER);
}

static inline bool has_top(const struct parser *parser)
{
    return parser->stack.count > parser->marks[parser->mark_count];
}

/* Writers number their memo from 0 or 1 without gaps, so a far index can only waste memory. */
static bool remember(struct parser *parser, uint64_t index)
{
    if (!has_top(parser) || index > parser->memo.count + 1)
        return damaged(parser);
    while (parser->memo.count <= index)
        array_push(&parser->memo, PICKLE_NONE);
    parser->memo.items[index] = *array_last(&parser->stack);
    return true;
}

/* Runs an opcode that takes values from the stack. */
static bool consume(struct parser *parser, const struct opcode *opcode)
{
    size_t count = parser->stack.count - parser->marks[parser->mark_count];

    if (opcode->operands == SINCE_MARK ? parser->mark_count == 0 : count < (size_t)opcode->operands)
        return damaged(parser);
    if (opcode->operands == SINCE_MARK)
        parser->mark_count--;
    else
        count = (size_t)opcode->operands;
    parser->stack.count -= count;

    pickle_value *values = parser->stack.items + parser->stack.count;
    if (opcode->operation == POP)
        return true;
    if (opcode->operation == STOP) {
        parser->builder.pickle->root = values[0];
        parser->stopped = true;
        return false;
    }
    if (opcode->operation == NAME_STACKED_CODE)
        return refuse_code(parser, tables_string(parser->tables, pickle_string(values[0])),
                           tables_string(parser->tables, pickle_string(values[1])));
    if (opcode->value == PICKLE_DICT && count % 2)
        return damaged(parser);
    if (opcode->operation == PUSH_TUPLE) {
        pickle_value tuple = container_create(&parser->builder, opcode->value);

        container_append(&parser->builder, tuple, values, count);
        return push(parser, tuple);
    }
    if (!has_top(parser) || pickle_type_of(*array_last(&parser->stack)) != opcode->value)
        return damaged(parser);
    container_append(&parser->builder, *array_last(&parser->stack), values, count);
    return true;
}

static inline bool execute(struct parser *parser, const struct opcode *opcode, uint64_t argument)
{
    switch ((enum operation)opcode->operation) {
    case RECALL:
        return argument < parser->memo.count ? push(parser, parser->memo.items[argument])
                                             : damaged(parser);
    case REMEMBER:
        return remember(parser, argument);
    case REMEMBER_NEXT:
        return remember(parser, parser->memo.count);
    case PUSH_CONSTANT:
        return push(parser, opcode->value);
    case PUSH_UNSIGNED:
        return push(parser, pickle_make(PICKLE_INTEGER, argument));
    case PUSH_SIGNED:
        return push(parser, pickle_make(PICKLE_INTEGER, (uint64_t)(int32_t)argument));
    case PUSH_LONG:
        return push_long(parser, argument);
    case PUSH_STRING:
        return push_string(parser, argument);
    case PUSH_BYTES:
        return push(parser, PICKLE_OTHER) && skip(parser, argument);
    case PUSH_CONTAINER:
        return push(parser, container_create(&parser->builder, opcode->value));
    case DUPLICATE:
        return has_top(parser) ? push(parser, *array_last(&parser->stack)) : damaged(parser);
    case MARK:
        if (parser->mark_count == MOST_OPEN_MARKS)
            return error_set(parser->error,
                             "nests its data over %d deep, which is the limit, and which no "
                             "memory snapshot does: check that it is the right file",
                             MOST_OPEN_MARKS);
        parser->marks[++parser->mark_count] = parser->stack.count;
        return true;
    case PUSH_TUPLE:
    case APPEND:
    case POP:
    case STOP:
    case NAME_STACKED_CODE:
        return consume(parser, opcode);
    case PROTOCOL:
        return argument <= NEWEST_PROTOCOL ||
               error_set(parser->error, "uses pickle protocol %d: save it again with protocol=4",
                         (int)argument);
    case IGNORE:
        return true;
    case NAME_CODE:
        return refuse_named_code(parser);
    case RUN_CODE:
        return refuse_code(parser, "unnamed", "");
    case INVALID:
        break;
    }
    return damaged(parser);
}

static inline bool step(struct parser *parser)
{
    static const uint64_t masks[] = {[1] = 0xff, [2] = 0xffff, [4] = 0xffffffff, [8] = UINT64_MAX};
    struct byte_source *source = parser->source;
    uint64_t argument = 0;

    /* One load of a fixed size serves every argument, except at the very end. */
    if (byte_source_need(source, LONGEST_INSTRUCTION)) {
        memcpy(&argument, source->next + 1, sizeof argument);
    } else {
        if (byte_source_available(source) == 0 ||
            byte_source_available(source) <= opcodes[*source->next].argument_bytes)
            return cut_short(parser);
        memcpy(&argument, source->next + 1, byte_source_available(source) - 1);
    }

    const struct opcode *opcode = &opcodes[*source->next];
    source->next += 1 + opcode->argument_bytes;
    return execute(parser, opcode, le64toh(argument) & masks[opcode->argument_bytes]);
}

static bool within_limits(struct parser *parser)
{
    return container_builder_is_within_limits(&parser->builder, parser->stack.count,
                                              parser->string_bytes +
                                                  parser->memo.count * sizeof(pickle_value),
                                              parser->source, parser->error);
}

bool pickle_parse(struct pickle *pickle, struct byte_source *source, struct tables *tables,
                  struct error *error)
{
    struct parser parser = {source, tables, error, .builder.pickle = pickle};
    bool running = true;

    *pickle = (struct pickle){0};
    array_reserve(&pickle->cells, 1);
    array_reserve(&parser.stack, 1);
    while (running && within_limits(&parser)) {
        size_t known_strings = tables->strings.count;

        /* A new string can be large, so it brings the next check forward. */
        for (int i = 0;
             running && i < STEPS_BETWEEN_CHECKS && known_strings == tables->strings.count; i++)
            running = step(&parser);
    }
    container_builder_free(&parser.builder);
    array_free(&parser.stack);
    array_free(&parser.memo);
    return parser.stopped;
}
