/* A generator on the device stands for a launch, like any kernel. One on the host really fills the
 * program's memory: with the right distribution, but not with NVIDIA's sequence. */
#include "abi/curand.h"

#include <math.h>

#include "client/routine.h"

/* An estimate: the default generator's 4,096 states. */
#define STATE_BYTES (192 * KIB)

/* CUDA 12 and 13 have the same soname for this library. */
enum { VERSION = 100400 };

/* From this mean on, a Poisson distribution is taken to be normal. */
enum { LARGE_POISSON_MEAN = 64 };

struct curandGenerator_st {
    bool is_on_host;
    cudaStream_t stream;
    CUdeviceptr memory;
    unsigned short state[3];
};

#define REQUIRE_GENERATOR(generator) REQUIRE(generator, CURAND_STATUS_NOT_INITIALIZED)

curandStatus_t curandGetProperty(libraryPropertyType part, int *value)
{
    return version_property(VERSION, part, value) ? CURAND_STATUS_SUCCESS
                                                  : CURAND_STATUS_OUT_OF_RANGE;
}

curandStatus_t curandGetVersion(int *version)
{
    REQUIRE(version, CURAND_STATUS_OUT_OF_RANGE);
    *version = short_version(VERSION);
    return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandCreateGenerator(curandGenerator_t *generator, UNUSED curandRngType_t type)
{
    REQUIRE(generator, CURAND_STATUS_INITIALIZATION_FAILED);
    *generator = zeroed(sizeof **generator);
    return curandSetPseudoRandomGeneratorSeed(*generator, 0);
}

curandStatus_t curandCreateGeneratorHost(curandGenerator_t *generator, curandRngType_t type)
{
    TRY(curandCreateGenerator(generator, type));
    (*generator)->is_on_host = true;
    return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandDestroyGenerator(curandGenerator_t generator)
{
    REQUIRE_GENERATOR(generator);
    if (generator->memory)
        driver.cuMemFree(generator->memory);
    free(generator);
    return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandSetStream(curandGenerator_t generator, cudaStream_t stream)
{
    REQUIRE_GENERATOR(generator);
    generator->stream = stream;
    return CURAND_STATUS_SUCCESS;
}

curandStatus_t curandSetPseudoRandomGeneratorSeed(curandGenerator_t generator,
                                                  unsigned long long seed)
{
    REQUIRE_GENERATOR(generator);
    generator->state[0] = 0x330e ^ (unsigned short)(seed >> 32);
    generator->state[1] = (unsigned short)seed;
    generator->state[2] = (unsigned short)(seed >> 16);
    return CURAND_STATUS_SUCCESS;
}

static curandStatus_t routine_status(CUresult result)
{
    return result ? CURAND_STATUS_NOT_INITIALIZED : CURAND_STATUS_SUCCESS;
}

IGNORED_SETTING(curandSetGeneratorOffset)
IGNORED_SETTING(curandSetGeneratorOrdering)
IGNORED_SETTING(curandSetQuasiRandomGeneratorDimensions)

/* A generator takes its states when it is first used. */
curandStatus_t curandGenerateSeeds(curandGenerator_t generator)
{
    REQUIRE_GENERATOR(generator);
    if (generator->is_on_host)
        return CURAND_STATUS_SUCCESS;
    REQUIRE(client_enter() == CUDA_SUCCESS, CURAND_STATUS_INITIALIZATION_FAILED);
    REQUIRE(generator->memory || driver.cuMemAlloc(&generator->memory, STATE_BYTES) == CUDA_SUCCESS,
            CURAND_STATUS_ALLOCATION_FAILED);
    return client_launch(generator->stream) ? CURAND_STATUS_LAUNCH_FAILURE : CURAND_STATUS_SUCCESS;
}

static unsigned long long bits(curandGenerator_t generator)
{
    return (uint32_t)jrand48(generator->state);
}

/* Above 0, and up to 1. */
static double uniform(curandGenerator_t generator)
{
    return 1 - erand48(generator->state);
}

static double normal(curandGenerator_t generator, double mean, double deviation)
{
    double radius = sqrt(-2 * log(uniform(generator)));
    return mean + deviation * radius * cos(2 * M_PI * uniform(generator));
}

static double poisson(curandGenerator_t generator, double mean)
{
    if (mean >= LARGE_POISSON_MEAN)
        return fmax(round(normal(generator, mean, sqrt(mean))), 0);
    double count = 0;
    double time = -log(uniform(generator));
    while (time < mean) {
        time -= log(uniform(generator));
        count++;
    }
    return count;
}

/* NOLINTBEGIN(bugprone-macro-parentheses): an argument is a type. */
#define GENERATE(kind, type, value, ...)                                                          \
    curandStatus_t curandGenerate##kind(curandGenerator_t generator, type *numbers, size_t count, \
                                        ##__VA_ARGS__)                                            \
    {                                                                                             \
        TRY(curandGenerateSeeds(generator));                                                      \
        for (size_t index = 0; generator->is_on_host && index < count; index++)                   \
            numbers[index] = (type)(value);                                                       \
        return CURAND_STATUS_SUCCESS;                                                             \
    }
/* NOLINTEND(bugprone-macro-parentheses) */

GENERATE(, unsigned, bits(generator))
GENERATE(LongLong, unsigned long long, bits(generator) << 32 | bits(generator))
GENERATE(Uniform, float, uniform(generator))
GENERATE(UniformDouble, double, uniform(generator))
GENERATE(Normal, float, normal(generator, mean, spread), float mean, float spread)
GENERATE(NormalDouble, double, normal(generator, mean, spread), double mean, double spread)
GENERATE(LogNormal, float, exp(normal(generator, mean, spread)), float mean, float spread)
GENERATE(LogNormalDouble, double, exp(normal(generator, mean, spread)), double mean, double spread)
GENERATE(Poisson, unsigned, poisson(generator, mean), double mean)
