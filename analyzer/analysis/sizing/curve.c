#include "analysis/sizing/curve.h"

#include <math.h>
#include <stdbool.h>

#define PADDING_BYTES 512.0
#define PADDING_SHARE 0.001
/* A token more or fewer than N, as for a class or a shifted label, moves the power this little. */
#define SQUARE_WITHIN 0.05

static double slope_between(struct curve_point from, struct curve_point to)
{
    return (double)(to.bytes - from.bytes) / (double)(to.n - from.n);
}

static struct curve line_through(struct curve_point from, struct curve_point to)
{
    double slope = fmax(slope_between(from, to), 0);

    return (struct curve){(double)to.bytes - slope * (double)to.n, slope, 0};
}

/* A line through such sizes would have to start far below zero. */
static bool goes_with_square(struct curve_point from, struct curve_point to)
{
    if ((double)from.bytes <= PADDING_BYTES || to.bytes <= from.bytes)
        return false;

    double power = log((double)to.bytes / (double)from.bytes) / log((double)to.n / (double)from.n);
    return fabs(power - 2) <= SQUARE_WITHIN;
}

static struct curve parabola_from_zero(struct curve_point from, struct curve_point to)
{
    double early = (double)from.bytes / (double)from.n, late = (double)to.bytes / (double)to.n;
    double quadratic = (late - early) / (double)(to.n - from.n);

    return (struct curve){0, late - quadratic * (double)to.n, quadratic};
}

struct curve curve_fit(const struct curve_point *points, size_t count)
{
    struct curve_point first = points[0];
    struct curve_point middle = points[count / 2];
    struct curve_point last = points[count - 1];

    if (count == 1)
        return (struct curve){.constant = (double)last.bytes};
    if (count == 2 && goes_with_square(first, last))
        return parabola_from_zero(first, last);

    struct curve line = line_through(first, last);
    double sag = (double)(curve_at(&line, middle.n) - middle.bytes);
    if (fabs(sag) <= fmax(PADDING_BYTES, PADDING_SHARE * (double)last.bytes))
        return line;
    /* A size that levels off, or that jumps from a flat start, is no parabola. */
    if (sag < 0 || middle.bytes <= first.bytes)
        return line_through(points[count - 2], last);

    double early = slope_between(first, middle);
    double quadratic = (slope_between(middle, last) - early) / (double)(last.n - first.n);
    double linear = early - quadratic * (double)(first.n + middle.n);
    double n = (double)last.n;
    return (struct curve){(double)last.bytes - (linear + quadratic * n) * n, linear, quadratic};
}

int64_t curve_at(const struct curve *curve, int64_t n)
{
    double bytes = curve->constant + (curve->linear + curve->quadratic * (double)n) * (double)n;

    return llround(fmin(fmax(bytes, 0), (double)MOST_GROWN_BYTES));
}

enum curve_shape curve_shape_of(const struct curve *curve)
{
    return curve->quadratic > 0 ? CURVE_QUADRATIC : curve->linear > 0 ? CURVE_LINEAR : CURVE_FIXED;
}

const char *curve_shape_name(enum curve_shape shape)
{
    static const char *const names[CURVE_SHAPES] = {"fixed", "linear", "quadratic"};

    return names[shape];
}
