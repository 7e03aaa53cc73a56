/* `explain` for the messages of a log. */
#ifndef VRAMTRACE_RENDER_MESSAGES_H
#define VRAMTRACE_RENDER_MESSAGES_H

#include "advice/message_explanation.h"
#include "render/json/writer.h"
#include "util/terminal.h"

struct explained_log {
    sentence_list notes;
    struct sites sites;
    message_explanation_list messages;
};

void print_explained_log(const struct terminal *terminal, struct explained_log *log);
void json_explained_log_fields(struct json *json, struct explained_log *log);

#endif
