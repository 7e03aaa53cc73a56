# The traced program's own interpreter runs these files, so they are only copied.
$(LIB_DIR)/probe/%.py: probe/%.py
	@mkdir -p $(@D)
	cp $< $@

PRODUCTS += $(patsubst %,$(LIB_DIR)/%,$(wildcard probe/*.py))
