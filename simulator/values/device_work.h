/* The copies and kernels that the driver reports. */
#ifndef SIMULATOR_VALUES_DEVICE_WORK_H
#define SIMULATOR_VALUES_DEVICE_WORK_H

#include "common/value_tracker.h"

extern const struct value_tracker device_work;

#endif
