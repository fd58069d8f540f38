# The light tests against the Windows wheel, under a Windows Python in Wine.
.PHONY: test-windows
WINE_FOLDER = $(abspath $(DEPENDENCIES))/wine
WINE_PYTHON = $(abspath $(DEPENDENCIES))/wine-python
WINE_CC = $(CC_windows-x86_64) -std=c11 -O1 -Wall -Wextra $(CPPFLAGS)
WINE_PIP = $(RELEASE_PYTHON) -m pip install --quiet --no-compile --only-binary :all: \
    --platform win_amd64 --python-version 3.11
LINUX_TOOLS = exiftool exiv2 ffmpeg heif-enc avifenc cjxl
IN_WINE = tests/windows/wine/run $(WINE_FOLDER) $(abspath $(BUILD))

$(WINE_FOLDER)/ready: $(RELEASE_TOOLS) tools/release/conda.toml tests/requirements.txt \
    $(wildcard tests/windows/wine/*)
	@rm -rf $(@D) && mkdir -p $(@D)/path $(@D)/linux
	@$(RELEASE_PYTHON) -m tools.release.fetch wine-python $(DEPENDENCIES)
	$(WINE_PIP) --target $(WINE_PYTHON)/Lib/site-packages --upgrade \
	    -r tests/requirements.txt -r tests/windows/wine/requirements.txt
	@cd $(WINE_PYTHON) && cp Library/bin/openblas.dll Lib/site-packages/*.dll $(@D)/path
	@cd $(@D)/path && mv libvips-42-*.dll libvips-42.dll && mv libheif-*.dll libheif.dll
	@$(WINE_CC) -shared tests/windows/wine/bcryptprimitives.c -o $(@D)/bcryptprimitives.dll
	@$(WINE_CC) -municode tests/windows/wine/linux_program.c -lws2_32 -o $(@D)/linux/caption.exe
	@cd $(@D) && for name in linux/caption-find $(LINUX_TOOLS:%=path/%); do cp linux/caption.exe $$name.exe; done
	@touch $@

test-windows:
	@./install-packages.sh build test windows wine
	@$(MAKE) $(JOBS) all
	@$(MAKE) windows
	@$(MAKE) for-windows GOALS=test-programs
	@$(MAKE) $(WINE_FOLDER)/ready
	$(IN_WINE) $(WINE_PYTHON)/python.exe tests/windows/suite.py $(BUILD) $(TESTS)
