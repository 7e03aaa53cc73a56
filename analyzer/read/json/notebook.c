#include "read/json/notebook.h"

#include "read/json/walk.h"
#include "util/array.h"

/* cells[].outputs[] */
enum { OUTPUT_DEPTH = 4 };

struct notebook {
    struct line_cutter *lines;
    char *error_text; /* An error's traceback ends with it too, so it serves only without one. */
    int64_t error_line;
    bool has_traceback;
};

bool notebook_recognises(struct byte_source *source)
{
    const size_t length = byte_source_head(source);

    return json_head_has_key(source->next, length, "nbformat") ||
           (json_head_has_key(source->next, length, "cells") &&
            json_head_has_key(source->next, length, "cell_type"));
}

static void add_text(struct line_cutter *lines, const char *text, size_t length, int64_t line)
{
    for (size_t i = 0; i < length; i++) {
        lines->number = line;
        plain_lines_add(lines, text + i, 1);
    }
}

static void end_output(struct notebook *notebook)
{
    if (notebook->error_text && !notebook->has_traceback)
        add_text(notebook->lines, notebook->error_text, strlen(notebook->error_text),
                 notebook->error_line);
    plain_lines_add(notebook->lines, "\n", 1);
    free(notebook->error_text);
    *notebook = (struct notebook){.lines = notebook->lines};
}

static bool visit(void *context, const struct json_item *item)
{
    struct notebook *notebook = context;
    const char *field = item->keys[OUTPUT_DEPTH + 1];

    if (item->depth < OUTPUT_DEPTH || strcmp(item->keys[OUTPUT_DEPTH - 1], "outputs") != 0)
        return true;
    if (item->depth == OUTPUT_DEPTH && item->kind == JSON_END)
        end_output(notebook);
    if (item->depth == OUTPUT_DEPTH || item->kind != JSON_STRING)
        return true;

    const bool is_traceback = strcmp(field, "traceback") == 0;
    if (is_traceback || strcmp(field, "text") == 0 ||
        (item->depth > OUTPUT_DEPTH + 1 && strcmp(item->keys[OUTPUT_DEPTH + 2], "text/plain") == 0))
        add_text(notebook->lines, item->text, item->length, json_item_line(item));
    if (is_traceback)
        plain_lines_add(notebook->lines, "\n", 1);
    notebook->has_traceback |= is_traceback;
    if (strcmp(field, "evalue") == 0 && !notebook->error_text) {
        notebook->error_text = string_copy(item->text, item->length);
        notebook->error_line = json_item_line(item);
    }
    return true;
}

void notebook_read_outputs(struct byte_source *source, struct line_cutter *lines,
                           struct error *problem)
{
    struct notebook notebook = {.lines = lines};

    json_walk(source, visit, &notebook, problem);
    end_output(&notebook);
}
