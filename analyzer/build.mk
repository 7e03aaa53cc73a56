ANALYZER_SOURCES := $(call sources,analyzer guard/store)
ANALYZER_LIBS := -ldw -lelf -liberty -lyajl -lzstd -lz -lm -pthread

PRODUCTS += $(BIN_DIR)/vramtrace

$(BUILD)/obj/analyzer/%.o $(BUILD)/sanitized/analyzer/%.o: PART_FLAGS := -Ianalyzer -Iguard

$(BIN_DIR)/vramtrace: $(call objects,$(ANALYZER_SOURCES))
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ $(ANALYZER_LIBS) -o $@

# The assembler includes the page's sources, which the compiler's list of dependencies leaves out.
PAGE_HOLDER := analyzer/render/html/sources.c
$(call objects,$(PAGE_HOLDER)) $(call sanitized,$(PAGE_HOLDER)): $(wildcard analyzer/render/html/page/*)
# Link-time optimisation would lose the symbols that the assembler defines there.
$(call objects,$(PAGE_HOLDER)): override CFLAGS += -fno-lto
