# digiKam and darktable, run for real. They are too large to install for every change.
.PHONY: test-managers
test-managers: $(VENV)/for-test
	@./install-packages.sh test managers
	@$(MAKE) $(JOBS) all
	CAPTION_BUILD=$(BUILD) $(VENV)/bin/pytest tests/managers/check_managers.py
