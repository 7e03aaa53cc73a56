# libFuzzer targets, which need clang. `make fuzz` runs each in turn, and `make fuzz-trace` one.
# What they learn stays in $(BUILD)/fuzz, and so does any input that fails.

FUZZ_CC ?= clang
FUZZ_SECONDS ?= 600
FUZZ_DIR := $(BUILD)/fuzz
FUZZ_NAMES := $(patsubst tests/fuzz/%_fuzzer.c,%,$(wildcard tests/fuzz/*_fuzzer.c))
FUZZ_OBJECTS := $(patsubst %.c,$(FUZZ_DIR)/obj/%.o,\
    tests/fuzz/fuzz.c $(call sources,$(addprefix analyzer/,util read symbols model frameworks analysis advice export)))

$(BUILD)/obj/tests/fuzz/%.o: PART_FLAGS := -Ianalyzer

$(FUZZ_DIR)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(FUZZ_CC) $(BASE_FLAGS) -Ianalyzer -O1 -g $(SANITIZE) -fsanitize=fuzzer-no-link -MMD -MP -c $< -o $@

$(FUZZ_DIR)/%_fuzzer: $(FUZZ_DIR)/obj/tests/fuzz/%_fuzzer.o $(FUZZ_OBJECTS)
	$(FUZZ_CC) $(SANITIZE) -fsanitize=fuzzer $^ $(ANALYZER_LIBS) -o $@

.PHONY: fuzz
fuzz: $(addprefix fuzz-,$(FUZZ_NAMES))

fuzz-%: $(FUZZ_DIR)/%_fuzzer
	PYTHONPATH=tests python3 tests/fuzz/seeds.py $* $(FUZZ_DIR)/$*
	$< -max_total_time=$(FUZZ_SECONDS) -max_len=8192 -timeout=25 -print_final_stats=1 \
	    -artifact_prefix=$(FUZZ_DIR)/$*- $(FUZZ_DIR)/$*
