#ifndef SIMULATOR_LAUNCH_H
#define SIMULATOR_LAUNCH_H

#include "driver/driver.h"

/* Fails as a real card would, and says why. */
CUresult launch_check(const CUlaunchConfig *shape, CUfunction handle);

#endif
