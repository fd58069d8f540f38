FLAGS_apart = -DINSTALLED_HELPERS='"$(PREFIX)/libexec/caption"'
$(call objects,src/image/apart.c): $(BUILD)/prefix
$(PROGRAMS:%=$(BUILD)/%) library: | $(BUILD)/caption-decode
$(BUILD)/caption-decode: $(call objects,$(call sources,cli/decode image) $(KERNEL_SOURCES))
	@$(LINK) $^ $(LIBS) -o $@
