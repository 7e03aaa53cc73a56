# Each part keeps its own rules in a build.mk, and adds what it builds to PRODUCTS.

BUILD ?= build
BIN_DIR := $(BUILD)/bin
LIB_DIR := $(BUILD)/lib/vramtrace

# All that depends on the processor is in one folder, which every part includes from.
PROCESSOR := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null || uname -m)))
ARCH_DIR := interpose/arch/$(PROCESSOR)
ifeq ($(wildcard $(ARCH_DIR)/processor.h),)
ifneq ($(filter-out clean uninstall,$(or $(MAKECMDGOALS),all)),)
$(error vramtrace runs only on x86-64, and $(CC) compiles for $(PROCESSOR); \
    docs/architecture.md says what another processor needs)
endif
endif

CFLAGS ?= -O2 -g
WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes -Wformat=2 -Wvla
# A newer compiler's new warning must not stop a user's build, so only CI sets WERROR=-Werror.
BASE_FLAGS := -std=gnu11 -D_GNU_SOURCE -Iinclude -I$(ARCH_DIR) $(WARNINGS) $(WERROR)
SANITIZE := -fsanitize=address,undefined -fno-sanitize-recover=all -fno-omit-frame-pointer

# $(call sources,FOLDER) lists its C files; $(call objects,FILES) and $(call sanitized,FILES) name
# their object files.
sources = $(sort $(shell find $(1) -name '*.c'))
objects = $(patsubst %.c,$(BUILD)/obj/%.o,$(1))
sanitized = $(patsubst %.c,$(BUILD)/sanitized/%.o,$(1))

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SECONDARY:

include interpose/build.mk probe/build.mk guard/build.mk simulator/build.mk analyzer/build.mk
include simulator/values/build.mk packaging/build.mk
# A source distribution has no tests.
include $(wildcard tests/build.mk tests/fuzz/build.mk)

.PHONY: all clean
all: $(PRODUCTS)

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(PART_FLAGS) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/sanitized/%.o: %.c
	@mkdir -p $(@D)
	$(CC) $(BASE_FLAGS) $(PART_FLAGS) $(CPPFLAGS) -O1 -g $(SANITIZE) -MMD -MP -c $< -o $@

clean:
	rm -rf $(BUILD)

-include $(shell find $(BUILD) -name '*.d' 2>/dev/null)
