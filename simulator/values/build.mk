# PyTorch's exceptions pass through this library, so it needs libgcc_s. That is why it is no part of
# the driver: it is loaded only once PyTorch has brought its own.
VALUES_LIBRARY := $(SIMULATOR_DIR)/libvramtrace-values.so
PRODUCTS += $(VALUES_LIBRARY)

$(BUILD)/obj/simulator/values/%.o: PART_FLAGS = $(SIMULATOR_FLAGS) -fexceptions

$(VALUES_LIBRARY): $(call current,values) $(call objects,$(SIMULATOR_COMMON) simulator/driver/ranges.c)
	@mkdir -p $(@D)
	@echo '{ global: vramtrace_values_*; local: *; };' > $(BUILD)/obj/$(@F).exports
	$(CC) -shared $(CFLAGS) $(LDFLAGS) $^ -o $@ -ldl -pthread \
	    -Wl,--version-script,$(BUILD)/obj/$(@F).exports,-Bsymbolic,-z,nodelete
