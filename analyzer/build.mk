ANALYZER_SOURCES := $(call sources,analyzer)
# Everything but main(), for unit tests and fuzzers to link.
ANALYZER_PARTS := $(filter-out analyzer/cli/main.c,$(ANALYZER_SOURCES))
ANALYZER_LIBS := -lzstd -lz
ANALYZER_LIBS += -lm
ANALYZER_LIBS += -ldw -lelf -liberty -lz

PRODUCTS += $(BIN_DIR)/vramtrace

$(BUILD)/obj/analyzer/%.o $(BUILD)/sanitized/analyzer/%.o: PART_FLAGS := -Ianalyzer

$(BIN_DIR)/vramtrace: $(call objects,$(ANALYZER_SOURCES))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(ANALYZER_LIBS) -o $@
