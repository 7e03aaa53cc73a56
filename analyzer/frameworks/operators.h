/* PyTorch's operators, from the native frames that every call of one passes through. */
#ifndef VRAMTRACE_FRAMEWORKS_OPERATORS_H
#define VRAMTRACE_FRAMEWORKS_OPERATORS_H

#include <stdint.h>

/* Nearly every operator gets its memory by calling one that does nothing else. */
enum operator_rank { OPERATOR_NONE, OPERATOR_ALLOCATES, OPERATOR_COMPUTES };

struct operator_name {
    char text[96];
};

enum operator_rank operator_rank_of(const char *function);

/* "aten::add" for at::_ops::add_Tensor::call, and "" for any other kind of function. */
struct operator_name operator_name_of(const char *function);

#endif
