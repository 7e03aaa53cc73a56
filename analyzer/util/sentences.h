/* Lists of text for the user, which own their strings. */
#ifndef VRAMTRACE_UTIL_SENTENCES_H
#define VRAMTRACE_UTIL_SENTENCES_H

#include "util/array.h"

typedef ARRAY(char *) sentence_list;

#define sentence_list_add(sentences, ...) array_push(sentences, string_format(__VA_ARGS__))

static inline void sentence_list_free(sentence_list *sentences)
{
    array_for_each (sentence, sentences)
        free(*sentence);
    array_free(sentences);
}

#endif
