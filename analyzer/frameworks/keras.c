/* Keras has no pool of its own, and runs on TensorFlow's, JAX's or PyTorch's. */
#include "frameworks/frameworks.h"

static const struct activity_rule activity_rules[] = {
    {"*keras/*optimizers/*", "*", ACTIVITY_OPTIMIZER, 0},
    {"*keras/*optimizers/*", "build", ACTIVITY_NONE, TRAIT_OPTIMIZER_STATE},
    {"*keras/*optimizers/*", "__init__", ACTIVITY_NONE, TRAIT_OPTIMIZER_STATE},
    {"*keras/*/common/variables.py", "*initialize*", ACTIVITY_BUILDING, TRAIT_VARIABLE},
    {"*keras/*layers/*", "call", ACTIVITY_FORWARD, 0},
    {"*keras/*", "*build*", ACTIVITY_NONE, TRAIT_SET_UP},
    {"*keras/*", "__init__", ACTIVITY_NONE, TRAIT_SET_UP},
    {"*keras/*", "reset_metrics", ACTIVITY_NONE, TRAIT_SET_UP},
    {"*keras/*trainer.py", "predict*", ACTIVITY_NONE, TRAIT_INFERRING},
    {0},
};

const struct framework keras_framework = {
    .name = "Keras",
    .activity_rules = activity_rules,
    .sources = {"*-packages/keras/*"},
};
