test-programs: $(BUILD)/tests/text/embed
