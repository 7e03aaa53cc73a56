#include "pools/adapters.h"
#include "pools/bfc/bfc.h"
#include "writer/recorder.h"

static void (*real_execute)(void *operation, void *results, int *result_count, void *status);
static void (*real_run_session)(void *session, void *options, void *inputs, void *input_values,
                                int input_count, void *outputs, void *output_values,
                                int output_count, void *targets, int target_count, void *metadata,
                                void *status);

/* An eager operation, or a whole tf.function. */
static void execute(void *operation, void *results, int *result_count, void *status)
{
    BFC_WAITING;
    real_execute(operation, results, result_count, status);
}

static void run_session(void *session, void *options, void *inputs, void *input_values,
                        int input_count, void *outputs, void *output_values, int output_count,
                        void *targets, int target_count, void *metadata, void *status)
{
    BFC_WAITING;
    real_run_session(session, options, inputs, input_values, input_count, outputs, output_values,
                     output_count, targets, target_count, metadata, status);
}

/* The Python bindings can be loaded later than the rest, or never. */
static bool attach(void)
{
    static bool has_core;
    struct module module;

    if (!has_core && module_named("libtensorflow_framework", &module)) {
        bfc_attach(&module, "TensorFlow");
        has_core = true;
    }
    if (!has_core || (!module_named("lib_pywrap_tensorflow_common", &module) &&
                      !module_named("_pywrap_tensorflow_internal", &module)))
        return false;
    if (!patch_import(&module, "TFE_Execute", execute, (void **)&real_execute) ||
        !patch_import(&module, "TF_SessionRun", run_session, (void **)&real_run_session))
        record_note("This TensorFlow's bindings are unknown, so graphs have no Python lines.");
    return true;
}

const struct adapter tensorflow_adapter = {.attach = attach};
