# The downloads and the wheels, built on Debian 12; see docs/installing.md.
.PHONY: archive wheel windows models-wheel for-windows for-macos engine
CPUS ?= x86_64 aarch64
DEPENDENCIES ?= $(BUILD)/dependencies
GOALS ?= all

RELEASE_TOOLS = $(DEPENDENCIES)/python/ready
RELEASE_PYTHON = $(abspath $(DEPENDENCIES))/python/bin/python
PACK = $(RELEASE_PYTHON) -m tools.release.pack
needs = $(abspath $(DEPENDENCIES))/$(1)

HOST_linux-x86_64 = x86_64-linux-gnu
HOST_linux-aarch64 = aarch64-linux-gnu
HOST_windows-x86_64 = x86_64-w64-mingw32
HOST_macos-arm64 = aarch64-apple-darwin
GROUP_linux-aarch64 = aarch64
GROUP_windows-x86_64 = windows
# Debian's cross-compilers look in their own glibc whatever the sysroot, unless told not to.
old_glibc = $(HOST_$(1))-gcc -fPIC --sysroot=$(2) -B$(2)/usr/lib64 -L$(2)/usr/lib64 -L$(2)/lib64 -nostdinc \
    -idirafter /usr/lib/gcc/$(HOST_$(1))/12/include -idirafter /usr/lib/gcc-cross/$(HOST_$(1))/12/include \
    -idirafter $(2)/usr/include
CC_linux-x86_64 = $(call old_glibc,linux-x86_64,$(call needs,linux-x86_64)/sysroot)
CC_linux-aarch64 = $(call old_glibc,linux-aarch64,$(call needs,linux-aarch64)/sysroot)
CC_windows-x86_64 = x86_64-w64-mingw32-gcc-12-posix
CC_macos-arm64 = $(call needs,zig)/ziglang/zig cc -target aarch64-macos.13.0
ar_for = $(if $(filter macos-%,$(1)),$(call needs,zig)/ziglang/zig ar,$(HOST_$(1))-ar)
linux_flags = -Wl,--gc-sections,--exclude-libs,ALL,-rpath-link,$(call needs,$(1))/lib:$(call needs,$(1))/sysroot/lib64

# The arguments that make this Makefile build for a platform, in a folder of that name. PINS has
# everything compiled again when the libraries' headers change.
for = $(JOBS) PINS="$(shell cksum < $(DEPENDENCIES)/$(1).ready)" \
    BUILD=$(BUILD)/$(1) CC="$(CC_$(1))" AR="$(call ar_for,$(1))" CFLAGS="$(filter-out -g,$(CFLAGS))" \
    CPPFLAGS="$(CPPFLAGS) -isystem $(call needs,$(1))/include" XML_FLAGS="-isystem $(call needs,$(1))/include/libxml2" \
    LDFLAGS="-L$(call needs,$(1))/lib $(if $(filter linux-%,$(1)),$(call linux_flags,$(1)))"

$(RELEASE_TOOLS): tools/release/requirements.txt
	@./install-packages.sh python release
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet -r $<
	@touch $@
$(DEPENDENCIES)/zig/ziglang/zig: | $(RELEASE_TOOLS)
	$(RELEASE_PYTHON) -m pip install --quiet --no-compile --target $(DEPENDENCIES)/zig ziglang==0.17.1
$(DEPENDENCIES)/macos-arm64.ready: | $(DEPENDENCIES)/zig/ziglang/zig

# One platform at a time may use the cache.
$(DEPENDENCIES)/%.ready: FORCE $(RELEASE_TOOLS)
	@./install-packages.sh release $(GROUP_$*)
	@flock $(DEPENDENCIES)/lock $(RELEASE_PYTHON) -m tools.release.dependencies $* $(DEPENDENCIES) \
	    $(HOST_$*) "$(CC_$*)" "$(call ar_for,$*)"

# `make for-windows GOALS=...` makes any targets with MinGW, and puts the DLLs beside them.
for-windows: $(DEPENDENCIES)/windows-x86_64.ready
	@$(MAKE) $(call for,windows-x86_64) $(GOALS)
	@$(PACK) dlls windows-x86_64 $(BUILD) $(DEPENDENCIES)
# Zig's linker cannot join objects into one, so the static library is left out.
for-macos: $(DEPENDENCIES)/macos-arm64.ready
	@$(MAKE) $(call for,macos-arm64) STATIC= $(GOALS)

staged-%: $(DEPENDENCIES)/%.ready
	@$(MAKE) $(call for,$*) engine
	@$(PACK) stage $* $(BUILD) $(DEPENDENCIES)
archive-%: staged-%
	@$(PACK) archive $* $(BUILD) $(DEPENDENCIES)
wheel-%: staged-% models-wheel
	@$(PACK) wheel $* $(BUILD) $(DEPENDENCIES)
models-wheel: $(RELEASE_TOOLS)
	@$(PACK) models any $(BUILD) $(DEPENDENCIES)

archive: $(CPUS:%=archive-linux-%)
wheel: $(CPUS:%=wheel-linux-%)
windows: archive-windows-x86_64 wheel-windows-x86_64

# In a release the library holds the programs too, each with its main under another name.
ENGINE = $(BUILD)/engine
folder_of = $(1:caption-%=%)
MAINS = $(foreach program,$(PROGRAMS),$(call folder_of,$(program)))
engine: $(PROGRAMS:%=$(ENGINE)/%$(EXE)) $(DECODER)

$(ENGINE)/main_%.o: src/cli/%/main.c $(BUILD)/obj/src/cli/%/main.o
	@mkdir -p $(@D)
	@$(COMPILE) -fvisibility=default -Dmain=caption_main_$* -c $< -o $@
$(ENGINE)/$(SHARED): $(MAINS:%=$(ENGINE)/main_%.o) $(COMMON_OBJECTS) \
    $(filter-out %/main.o,$(call objects,$(call sources,score serve $(MAINS:%=cli/%))))
	@$(LINK) $(SHARED_FLAGS) $(if $(EXE),,-Xlinker --no-undefined) $^ $(SERVER_LIBS) $(PROGRAM_LIBS) -o $@
$(PROGRAMS:%=$(ENGINE)/%$(EXE)): $(ENGINE)/%$(EXE): tools/release/launcher.c $(ENGINE)/$(SHARED)
	@$(LINK) -DPROGRAM_MAIN=caption_main_$(call folder_of,$*) $^ -o $@
