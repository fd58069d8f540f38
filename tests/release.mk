# The files of a release, tried as a user would try them. It needs root, for chroot.
.PHONY: test-release test-linux-release lint-workflow

test-release: test-linux-release lint-workflow for-macos

test-linux-release: $(VENV)/for-test archive wheel $(DEPENDENCIES)/bare.ready $(DEPENDENCIES)/bare-python.ready
	@./install-packages.sh test test-release
	@$(MAKE) $(JOBS) all
	CAPTION_BUILD=$(BUILD) CAPTION_CPUS="$(CPUS)" CAPTION_DEPENDENCIES=$(abspath $(DEPENDENCIES)) \
	    $(VENV)/bin/pytest tests/release/check_linux.py

$(DEPENDENCIES)/bare.ready:
	@./install-packages.sh test-release
	rm -rf $(basename $@)
	debootstrap --variant=minbase bookworm $(basename $@) \
	    $$(apt-get indextargets --no-release-info --format '$$(REPO_URI)' 'Release: bookworm' | head -n 1) >/dev/null
	@touch $@

# Python brings two of the libraries that a wheel must not count on, so they are taken out again.
$(DEPENDENCIES)/bare-python.ready: $(DEPENDENCIES)/bare.ready
	rm -rf $(basename $@) && cp -a $(basename $<) $(basename $@)
	chroot $(basename $@) sh -c 'export DEBIAN_FRONTEND=noninteractive && apt-get update -qq && \
	    apt-get install -y -qq --no-install-recommends python3-venv && python3 -m venv /venv && \
	    dpkg --purge --force-depends libssl3 libsqlite3-0' >/dev/null 2>&1
	@touch $@

lint-workflow: $(RELEASE_TOOLS)
	@$(RELEASE_PYTHON) -m tools.release.fetch actionlint $(DEPENDENCIES)
	$(DEPENDENCIES)/actionlint/bin/actionlint .github/workflows/*.yml
