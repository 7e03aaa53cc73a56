#include "render/messages.h"
#include "render/explain.h"
#include "render/json/parts.h"

static void json_message(struct json *json, struct explained_log *log,
                         const struct message_explanation *explanation)
{
    const struct oom_message *message = explanation->message;

    json_begin_object(json, NULL);
    json_null(json, "pid");
    json_figure(json, "rank", message->rank);
    json_figure(json, "device", message->figures[FIGURE_DEVICE]);
    json_string(json, "source", explanation->source_name);
    json_string(json, "program",
                explanation->program->is_anonymous || explanation->program == &host_program
                    ? NULL
                    : explanation->program->source.name);
    json_integer(json, "log_line", message->line);
    json_string(json, "summary", explanation->advice.summary);
    json_diagnosis_fields(json, &explanation->figures, &explanation->diagnosis);
    json_null(json, "call");
    json_null(json, "driver_call");
    json_begin_object(json, "inferred");
    array_for_each (inference, &explanation->inferred)
        json_string(json, inference->key, inference->text);
    json_end_object(json);
    if (message_has(message, FIGURE_HARMLESS) || message_has(message, FIGURE_FATAL))
        json_bool(json, "fatal", !message_has(message, FIGURE_HARMLESS));
    else
        json_null(json, "fatal");
    json_integer(json, "count", known_or(message->figures[FIGURE_OOMS], message->count));
    json_site(json, "site", &log->sites, message->stack);
    json_begin_array(json, "stranded_by");
    json_end_array(json);
    json_advice_fields(json, &explanation->advice, NULL);
    json_frames(json, "frames", log->sites.tables, message->stack);
    json_end_object(json);
}

void json_explained_log_fields(struct json *json, struct explained_log *log)
{
    json_begin_array(json, "ooms");
    array_for_each (explanation, &log->messages)
        json_message(json, log, explanation);
    json_end_array(json);
    json_strings(json, "notes", log->notes.items, log->notes.count);
}
