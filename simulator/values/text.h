/* The JSON in which the probe is asked. */
#ifndef SIMULATOR_VALUES_TEXT_H
#define SIMULATOR_VALUES_TEXT_H

#include "common/common.h"

/* Zero it to begin. Its owner frees `bytes`. */
struct text {
    char *bytes;
    size_t length, room;
};

void text_add(struct text *text, const char *more);

/* Each of these ends with a comma, which `text_close` takes back. */
void text_integer(struct text *text, int64_t number);
void text_real(struct text *text, double number);
void text_integers(struct text *text, const int64_t *numbers, size_t count);
void text_close(struct text *text, const char *bracket);

#endif
