# The acceptance suite, packed into a folder that needs only a driver and Python. See docs/gpu-suite.md.

GPU_SUITE ?= $(BUILD)/gpu-suite
CALIBRATION ?= calibration.json
SUITE_PROGRAMS := $(addprefix $(BUILD)/tests/programs/,\
    tracer/card_totals tracer/driver_pools \
    simulator/memory simulator/streams simulator/processes)
SUITE_RUNTIME_CALLS := $(BUILD)/obj/tests/programs/tracer/runtime_calls.o

# As in the wheel, every library but glibc is inside.
$(BUILD)/relocatable/vramtrace: $(call objects,$(ANALYZER_SOURCES))
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) $^ $(WHEEL_LIBS) -o $@

.PHONY: gpu-suite test-gpu rehearse-gpu calibrate-gpu

gpu-suite: all $(BUILD)/relocatable/vramtrace $(SUITE_RUNTIME_CALLS) $(SUITE_PROGRAMS)
	CC='$(CC)' tests/acceptance/pack $(BUILD) '$(GPU_SUITE)' $(SUITE_RUNTIME_CALLS) $(SUITE_PROGRAMS)

test-gpu: gpu-suite
	'$(GPU_SUITE)/run'

calibrate-gpu: gpu-suite
	'$(GPU_SUITE)/run' --calibrate '$(CALIBRATION)'

rehearse-gpu: gpu-suite
	'$(GPU_SUITE)/run' --rehearse
