# The simulated GPU: one library for each of NVIDIA's, under its soname and symbol version.

SIMULATOR_DIR := $(LIB_DIR)/simulator
SIMULATOR_COMMON := $(call sources,simulator/common)
SIMULATOR_CLIENT := $(SIMULATOR_COMMON) $(call sources,simulator/client)
SIMULATOR_FLAGS := -fPIC -fno-semantic-interposition -Isimulator

$(BUILD)/obj/simulator/%.o $(BUILD)/sanitized/simulator/%.o: PART_FLAGS = $(SIMULATOR_FLAGS)
# A failure is named after the exported call on its stack, so that frame has to stay.
$(BUILD)/obj/simulator/cufft/%.o $(BUILD)/obj/previous/simulator/cufft/%.o: \
    SIMULATOR_FLAGS += -fno-optimize-sibling-calls

# The previous major version of a library comes from the same sources, compiled once more.
$(BUILD)/obj/previous/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(SIMULATOR_FLAGS) -DCUDA_MAJOR=12 $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

current = $(call objects,$(call sources,simulator/$(1)))
previous = $(call objects,$(addprefix previous/,$(call sources,simulator/$(1))))
client = $(call objects,$(SIMULATOR_CLIENT))

# $(call stand_in,SONAME,OBJECTS,EXPORT PATTERNS,SYMBOL VERSION). -Bsymbolic keeps a library's own
# calls and addresses away from a preloaded library, as NVIDIA's do. -z nodelete keeps the card's
# state when a program closes the library.
define stand_in
PRODUCTS += $(SIMULATOR_DIR)/$(1)
$(SIMULATOR_DIR)/$(1): $(2) simulator/build.mk
	@mkdir -p $$(@D)
	@echo '$(4) { global: $(addsuffix ;,$(3)) local: *; };' > $(BUILD)/obj/$(1).exports
	$$(CC) -shared $$(CFLAGS) $$(LDFLAGS) $$(filter %.o,$$^) -o $$@ -ldl -pthread $$(MATH) -Wl,-soname,$(1) \
	    -Wl,--version-script,$(BUILD)/obj/$(1).exports,-Bsymbolic,-z,nodelete,-rpath,'$$$$ORIGIN'
endef
versioned = $(eval $(call stand_in,$(1),$(2) $(client),$(3),$(1)))

$(eval $(call stand_in,libcuda.so.1,$(call current,driver) $(call objects,$(SIMULATOR_COMMON)),\
    cu[A-Z]* vramtrace_*,))
$(eval $(call stand_in,libnvidia-ml.so.1,$(call current,nvml) $(client),nvml[A-Z]*,))
$(eval $(call stand_in,libnccl.so.2,$(call current,nccl) $(client),nccl[A-Z]*,))
$(call versioned,libcudart.so.12,$(call previous,runtime),cuda[A-Z]* __cuda*)
$(call versioned,libcudart.so.13,$(call current,runtime),cuda[A-Z]* __cuda*)
$(call versioned,libcublas.so.12,$(call previous,cublas),cublas[A-Z]*)
$(call versioned,libcublas.so.13,$(call current,cublas),cublas[A-Z]*)
$(call versioned,libcublasLt.so.12,$(call previous,cublaslt),cublasLt*)
$(call versioned,libcublasLt.so.13,$(call current,cublaslt),cublasLt*)
$(call versioned,libcudnn.so.8,$(call previous,cudnn),cudnn[A-Z]*)
$(call versioned,libcudnn.so.9,$(call current,cudnn),cudnn[A-Z]*)
$(call versioned,libcufft.so.11,$(call previous,cufft),cufft[A-Z]*)
$(call versioned,libcufft.so.12,$(call current,cufft),cufft[A-Z]*)
$(call versioned,libcurand.so.10,$(call current,curand),curand[A-Z]*)
$(call versioned,libcusolver.so.11,$(call previous,cusolver),cusolver[A-Z]*)
$(call versioned,libcusolver.so.12,$(call current,cusolver),cusolver[A-Z]*)
$(call versioned,libcusparse.so.12,$(call current,cusparse),cusparse[A-Z]*)
$(call versioned,libcupti.so.12,$(call previous,cupti),cupti[A-Z]*)
$(call versioned,libcupti.so.13,$(call current,cupti),cupti[A-Z]*)
$(SIMULATOR_DIR)/libcurand.so.10: MATH = -lm

# The loader runs this one apart from the program, where a sanitizer's runtime cannot follow.
PRODUCTS += $(SIMULATOR_DIR)/libvramtrace-audit.so
$(BUILD)/obj/simulator/audit/%.o: override CFLAGS := $(filter-out -fsanitize=%,$(CFLAGS))
$(SIMULATOR_DIR)/libvramtrace-audit.so: $(call current,audit)
	@mkdir -p $(@D)
	$(CC) -shared $(filter-out -fsanitize=%,$(LDFLAGS)) $^ -o $@ -ldl

# It has a folder of its own, which goes on the program's PATH.
PRODUCTS += $(SIMULATOR_DIR)/bin/nvidia-smi
$(SIMULATOR_DIR)/bin/nvidia-smi: $(call current,smi) $(call objects,$(SIMULATOR_COMMON)) \
    $(SIMULATOR_DIR)/libnvidia-ml.so.1
	@mkdir -p $(@D)
	$(CC) $(CFLAGS) $(LDFLAGS) $^ -o $@ -ldl -Wl,-rpath,'$$ORIGIN/..'

# The names that a linker looks for. Triton links its launchers with -lcuda at run time.
PRODUCTS += $(SIMULATOR_DIR)/libcuda.so $(SIMULATOR_DIR)/libcudart.so
$(SIMULATOR_DIR)/libcuda.so: $(SIMULATOR_DIR)/libcuda.so.1
$(SIMULATOR_DIR)/libcudart.so: $(SIMULATOR_DIR)/libcudart.so.13
$(SIMULATOR_DIR)/libcuda.so $(SIMULATOR_DIR)/libcudart.so:
	ln -sf $(<F) $@
