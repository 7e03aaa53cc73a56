/* How a number of bytes depends on N, the batch size or whatever else differs between runs. */
#ifndef VRAMTRACE_ANALYSIS_SIZING_CURVE_H
#define VRAMTRACE_ANALYSIS_SIZING_CURVE_H

#include <stddef.h>
#include <stdint.h>

/* No size is taken beyond this, which keeps sums of them from overflowing. */
#define MOST_GROWN_BYTES ((int64_t)1 << 50)

struct curve_point {
    int64_t n, bytes;
};

enum curve_shape { CURVE_FIXED, CURVE_LINEAR, CURVE_QUADRATIC, CURVE_SHAPES };

/* bytes = constant + linear * N + quadratic * N * N */
struct curve {
    double constant, linear, quadratic;
};

/* At least one point, in rising order of N. Two give a parabola only if the size went with the
 * square of N, and three where it bends upwards by more than padding would explain. What does not
 * rise is held at its last size. */
struct curve curve_fit(const struct curve_point *points, size_t count);

int64_t curve_at(const struct curve *curve, int64_t n); /* Never negative. */
enum curve_shape curve_shape_of(const struct curve *curve);
const char *curve_shape_name(enum curve_shape shape);

#endif
