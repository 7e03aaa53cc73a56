/* Defines frames and stacks for an input that spells each out every time. Equal ones share an id.
 */
#ifndef VRAMTRACE_READ_STACK_BUILDER_H
#define VRAMTRACE_READ_STACK_BUILDER_H

#include "read/tables.h"

/* Start with only the tables set. */
struct stack_builder {
    struct tables *tables;
    struct map frames, stacks;
};

uint32_t stack_builder_frame(struct stack_builder *builder, struct vrt_frame frame);
uint32_t stack_builder_python_frame(struct stack_builder *builder, const char *file, uint32_t line,
                                    const char *function);
uint32_t stack_builder_call(struct stack_builder *builder, uint32_t parent, uint32_t frame);
void stack_builder_free(struct stack_builder *builder);

#endif
