# `make install`, and the tree that goes into a wheel. See docs/install.md.

PREFIX ?= /usr/local
# Quoted for the shell, since make cannot hold a path with a space as one word.
INSTALL_ROOT = '$(subst ','\'',$(DESTDIR)$(PREFIX))'

.PHONY: install uninstall wheel-tree

install: all
	packaging/install $(BIN_DIR) $(LIB_DIR) $(INSTALL_ROOT)

uninstall:
	packaging/install --remove $(INSTALL_ROOT)

# The wheel has the same objects, linked once more: with every library but glibc inside, and against
# the glibc in SYSROOT if there is one. -z defs refuses a function that this glibc lacks.
WHEEL_DIR := $(BUILD)/wheel
STATIC_LIBS := -Wl,-Bstatic -ldw -lelf -liberty -lyajl_s -lzstd -lz -llzma -lbz2 -Wl,-Bdynamic \
    -Wl,--as-needed -lm -ldl -pthread
# Some systems have no archives, and those of elfutils 0.192 are incomplete. The result then needs
# this system's libraries, which is no use to whoever names a SYSROOT.
archives_link = $(shell echo 'int main(void) { return 0; }' | \
    $(CC) -xc - -Wl,-u,dwarf_begin $(STATIC_LIBS) -o /dev/null 2>/dev/null && echo yes)
WHEEL_LIBS = $(if $(or $(SYSROOT),$(archives_link)),$(STATIC_LIBS),$(ANALYZER_LIBS))
SYSROOT_FLAGS = --sysroot="$(SYSROOT)" -B"$(SYSROOT)/usr/lib64" -L"$(SYSROOT)/usr/lib64"
WHEEL_LDFLAGS = $(LDFLAGS) -Wl,-z,defs,--strip-debug $(if $(SYSROOT),$(SYSROOT_FLAGS))

# vramtrace.o lets a user link the command against other builds of the LGPL libraries.
wheel-tree: all
	rm -rf $(WHEEL_DIR)
	$(MAKE) install DESTDIR= PREFIX=$(WHEEL_DIR)/tree BIN_DIR=$(WHEEL_DIR)/bin LIB_DIR=$(WHEEL_DIR)/lib \
	    ANALYZER_LIBS='$(WHEEL_LIBS)' LDFLAGS='$(WHEEL_LDFLAGS)'
	$(CC) -r -nostdlib -Wl,--strip-debug $(call objects,$(ANALYZER_SOURCES)) \
	    -o $(WHEEL_DIR)/tree/lib/vramtrace/vramtrace.o
	mv $(WHEEL_DIR)/tree/lib $(WHEEL_DIR)/tree/libexec
