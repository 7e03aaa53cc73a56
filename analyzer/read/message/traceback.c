#include "read/message/traceback.h"

#include "read/message/log_lines.h"
#include "util/text.h"

#define HEADING "Traceback (most recent call last)"
#define MOST_FRAMES 256
#define LONGEST_FRAME 1024

bool is_traceback_line(const char *line)
{
    return text_starts_with(line, FRAME_OPENING) || text_starts_with(line, HEADING);
}

/* File "train.py", line 41, in main */
static bool parse_frame(const char *line, struct traceback_frame *frame)
{
    const char *file = line + strlen(FRAME_OPENING);
    const char *quote = strstr(file, "\", line ");
    char *rest = NULL;

    if (!quote || strlen(line) > LONGEST_FRAME)
        return false;
    frame->line = (uint32_t)strtoul(quote + strlen("\", line "), &rest, 10);
    if (!text_starts_with(rest, ", in "))
        return false;
    rest += strlen(", in ");
    frame->file = string_copy(file, (size_t)(quote - file));
    frame->function = string_copy(rest, strcspn(rest, " \t\""));
    return true;
}

void traceback_add_line(struct traceback *traceback, const char *line)
{
    struct traceback_frame frame;

    if (text_starts_with(line, HEADING))
        traceback_clear(traceback);
    else if (traceback->frames.count < MOST_FRAMES && parse_frame(line, &frame))
        array_push(&traceback->frames, frame);
    else
        traceback->broken = true;
}

uint32_t traceback_define(const struct traceback *traceback, struct tables *tables)
{
    uint32_t stack = 0;

    if (traceback->broken)
        return 0;
    array_for_each (frame, &traceback->frames) {
        struct vrt_record record = {
            .kind = VRT_FRAME,
            .frame.language = VRT_LANGUAGE_PYTHON,
            .frame.function = tables_intern(tables, frame->function, strlen(frame->function)),
            .frame.file = tables_intern(tables, frame->file, strlen(frame->file)),
            .frame.line = frame->line,
        };
        struct vrt_stack call = {tables_define(tables, &record), tables->stacks.count - stack};

        stack = tables_define(tables, &(struct vrt_record){VRT_STACK, .stack = call});
    }
    return stack;
}

void traceback_clear(struct traceback *traceback)
{
    array_for_each (frame, &traceback->frames) {
        free(frame->file);
        free(frame->function);
    }
    array_free(&traceback->frames);
    traceback->broken = false;
}
