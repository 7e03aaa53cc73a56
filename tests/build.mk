# Tests, benchmarks and linters. scripts/test installs what they need; see docs/development.md.

TOOLS ?= $(or $(XDG_CACHE_HOME),$(HOME)/.cache)/vramtrace/tools/bin
PYTEST = VRAMTRACE_BUILD=$(BUILD) $(TOOLS)/python -m pytest

# A unit test under tests/unit/interpose/ is linked against the tracer, and any other against the
# analyzer.
UNIT_SOURCES := $(call sources,tests/unit)
UNIT_TESTS := $(UNIT_SOURCES:%.c=$(BUILD)/%)
unit_part = $(if $(filter tests/unit/interpose/%,$(1)),interpose,analyzer)

$(BUILD)/sanitized/analyzer.a: $(call sanitized,$(ANALYZER_SOURCES))
$(BUILD)/sanitized/interpose.a: $(call sanitized,$(TRACER_SOURCES))
$(foreach test,$(UNIT_SOURCES),\
    $(eval $(test:%.c=$(BUILD)/%): $(call sanitized,$(test)) \
        $(BUILD)/sanitized/$(call unit_part,$(test)).a))

$(BUILD)/sanitized/%.a:
	@mkdir -p $(@D)
	@rm -f $@
	$(AR) qcs $@ $^

$(BUILD)/obj/tests/unit/%.o $(BUILD)/sanitized/tests/unit/%.o: \
    PART_FLAGS = -I$(call unit_part,$<) -Itests/unit -I.

$(BUILD)/tests/unit/interpose/native_stack_test: LDLIBS = -lunwind

$(UNIT_TESTS):
	@mkdir -p $(@D)
	$(CC) $(SANITIZE) $(LDFLAGS) $^ -o $@ -lcmocka $(LDLIBS) $(ANALYZER_LIBS) -lzstd -lm -ldl -pthread

# tests/programs/NAME.c becomes $(BUILD)/tests/programs/NAME, and libNAME.c a shared library. They
# have no run path, so the same binary meets the simulator or a real driver.
PROGRAM_SOURCES := $(call sources,tests/programs)
PLUGIN_SOURCES := $(foreach file,$(PROGRAM_SOURCES),$(if $(filter lib%,$(notdir $(file))),$(file)))
TEST_PLUGINS := $(PLUGIN_SOURCES:%.c=$(BUILD)/%.so)
TEST_PROGRAMS := $(patsubst %.c,$(BUILD)/%,$(filter-out $(PLUGIN_SOURCES),$(PROGRAM_SOURCES)))
CUDA_LIBRARIES := $(filter %/libcudart.so.13 %/libcuda.so.1 %/libnvidia-ml.so.1,$(PRODUCTS))
LINK_CUDA = -Wl,--as-needed $(CUDA_LIBRARIES) -ldl -pthread

# Unoptimised, so that every call keeps its frame and its line.
$(BUILD)/obj/tests/programs/%.o: PART_FLAGS = -fPIC -Itests/programs
$(BUILD)/obj/tests/programs/%.o: override CFLAGS = -O0 -g

$(TEST_PROGRAMS): $(BUILD)/%: $(BUILD)/obj/%.o $(CUDA_LIBRARIES)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) $< -o $@ $(PROGRAM_LIBS) $(LINK_CUDA)

$(TEST_PLUGINS): $(BUILD)/%.so: $(BUILD)/obj/%.o $(CUDA_LIBRARIES)
	@mkdir -p $(@D)
	$(CC) -shared $(LDFLAGS) $< -o $@ $(PROGRAM_LIBS) $(LINK_CUDA)

EXAMPLES := $(patsubst %.c,$(BUILD)/%,$(wildcard examples/*.c))

$(EXAMPLES): $(BUILD)/%: $(BUILD)/obj/%.o $(CUDA_LIBRARIES)
	@mkdir -p $(@D)
	$(CC) $(LDFLAGS) $< -o $@ $(LINK_CUDA)

.PHONY: test test-unit test-programs unit-programs test-heavy test-engines test-gpu-long \
    test-matrix bench fidelity lint

test-programs: all $(EXAMPLES) $(TEST_PROGRAMS) $(TEST_PLUGINS)

unit-programs: $(UNIT_TESTS)

test-unit: $(UNIT_TESTS)
	@failed=0; for test in $^; do echo "$$test"; $$test || failed=1; done; exit $$failed

test: test-unit test-programs
	$(PYTEST) --numprocesses=auto --maxprocesses=8 --dist=loadfile $(PYTEST_FLAGS)

test-heavy: test-programs
	scripts/test-heavy $(PYTEST_FLAGS)

test-engines: test-programs
	scripts/test-engines $(PYTEST_FLAGS)

test-gpu-long: test-programs
	$(PYTEST) --real-gpu $(PYTEST_FLAGS)

test-matrix: test-programs
	scripts/test-matrix

bench: test-programs
	VRAMTRACE_BUILD=$(BUILD) scripts/bench

fidelity: all
	VRAMTRACE_BUILD=$(BUILD) scripts/fidelity

lint:
	scripts/lint

include tests/acceptance/build.mk
