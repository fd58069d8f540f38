# make | demo | test | test-all | bench | install | uninstall | dist | clean; see docs/development.md.
# It keeps to GNU Make 3.81, which is what macOS has.
PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O3 -g
PYTHON ?= python3
VENV ?= .venv

VERSION := $(shell sed -n 's/.*CAPTION_VERSION "\(.*\)"/\1/p' src/caption.h)
MACHINE := $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null))
ARCH := $(subst arm64,aarch64,$(firstword $(MACHINE)))
SYSTEM := $(if $(filter w64,$(MACHINE)),windows,$(if $(filter apple macos%,$(MACHINE)),macos,linux))
JOBS = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc 2>/dev/null || sysctl -n hw.ncpu))
MAKEFLAGS += --no-print-directory

ifeq ($(SYSTEM),windows)
PLATFORM = windows
EXE = .exe
SHARED = libcaption.dll
SHARED_FLAGS = -shared -Wl,--export-all-symbols,--version-script=src/api/exports.map,--out-implib=$@.a
# GCC cannot align Windows' stack for the AVX registers that it spills there.
SYSTEM_FLAGS = -DCJSON_HIDE_SYMBOLS -DUTF8PROC_STATIC -D_FILE_OFFSET_BITS=64 -D_POSIX_C_SOURCE=200809L \
               -DWIN32_LEAN_AND_MEAN -DNOGDI -Wa,-muse-unaligned-vector-move
SYSTEM_LINK_FLAGS = -static -Wl,--stack,8388608
SYSTEM_LIBS = -lws2_32
# ld looks for NAME.lib, and these import libraries are called libNAME.lib.
LIB = lib
else ifeq ($(SYSTEM),macos)
PLATFORM = posix macos
SHARED = libcaption.dylib
SONAME = libcaption.0.dylib
SHARED_FLAGS = -dynamiclib -Wl,-install_name,$(PREFIX)/lib/$(SONAME)
STATIC = libcaption.a
BREW := $(shell brew --prefix 2>/dev/null)
SYSTEM_FLAGS = $(if $(BREW),$(addprefix -isystem ,$(BREW)/include $(BUILD)/include))
SYSTEM_LINK_FLAGS = $(BREW:%=-L%/lib)
else
PLATFORM = posix linux
SHARED = libcaption.so
SONAME = libcaption.so.0
SHARED_FLAGS = -shared -Wl,-soname,$(SONAME)
STATIC = libcaption.a
SYSTEM_LIBS = -ldl
endif

XML_FLAGS = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags libxml-2.0 2>/dev/null))
# Without contraction into fused multiply-adds, every CPU rounds alike.
OWN_FLAGS = -std=c11 -D_GNU_SOURCE -Isrc -Wall -Wextra -Wno-psabi -ffp-contract=off -fPIC \
            -fvisibility=hidden -pthread $(SYSTEM_FLAGS) $(XML_FLAGS)
COMPILE = $(CC) $(OWN_FLAGS) $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) $(CFLAGS) $(SYSTEM_LINK_FLAGS) $(LDFLAGS)
LIBS = -lcjson -ljpeg -l$(LIB)webpdemux -l$(LIB)webp -lutf8proc -lm $(SYSTEM_LIBS) -pthread
PROGRAM_LIBS = -lisal $(LIBS)
SERVER_LIBS = -lmicrohttpd -l$(LIB)crypto

# Only these files may use more than the base instruction set; dispatch.c picks one at run time.
KERNELS_x86_64 = $(wildcard src/kernels/x86_*.c)
KERNELS_aarch64 = $(wildcard src/kernels/arm_*.c)
FLAGS_x86_avx2 = -mavx2
FLAGS_x86_hash = -mavx2
FLAGS_x86_avxvnni = -mavx2
FLAGS_x86_avx512bw = -mavx512bw -mavx512vl
FLAGS_x86_avx512vnni = -mavx512vnni -mavx512bw -mavx512vl
FLAGS_x86_amx = $(FLAGS_x86_avx512vnni)
FLAGS_arm_neondot = -march=armv8.2-a+dotprod
FLAGS_arm_i8mm = -march=armv8.2-a+dotprod+i8mm
FLAGS_places = -DINSTALLED_MODELS='"$(PREFIX)/share/caption/models"'
FLAGS_apart = -DINSTALLED_HELPERS='"$(PREFIX)/libexec/caption"'
# Every Mac has the dot product. Zig does not take -march, but it and Apple's compiler take this.
ifeq ($(SYSTEM),macos)
FLAGS_arm_neondot =
FLAGS_arm_i8mm = -Xclang -target-feature -Xclang +i8mm
endif

sources = $(wildcard $(1:%=src/%/*.c))
objects = $(1:%.c=$(BUILD)/obj/%.o)
KERNEL_SOURCES = $(filter-out $(KERNELS_x86_64) $(KERNELS_aarch64),$(call sources,platform base kernels)) \
                 $(call sources,$(PLATFORM:%=platform/%)) $(KERNELS_$(ARCH))
LIBRARY_SOURCES = $(call sources,api pipeline import check generate search decoder encoder text image model) $(KERNEL_SOURCES)
LIBRARY_OBJECTS = $(call objects,$(LIBRARY_SOURCES))
PROGRAMS = caption caption-score caption-translate caption-serve caption-find
PROGRAM_FILES = $(PROGRAMS:%=$(BUILD)/%$(EXE))
DECODER = $(BUILD)/caption-decode$(EXE)
COMMON_OBJECTS = $(call objects,$(call sources,catalogue report cli/common)) $(LIBRARY_OBJECTS)
PROGRAM_OBJECTS = $(call objects,$(call sources,catalogue report cli/common cli/caption))

.PHONY: all library setup demo venv install uninstall dist clean FORCE
.DELETE_ON_ERROR:
.SECONDARY:

all: $(PROGRAM_FILES) library
library: $(addprefix $(BUILD)/,$(STATIC) $(SHARED))

setup:
	@./install-packages.sh build

demo: setup
	@$(MAKE) $(JOBS) $(PROGRAM_FILES)
	$(BUILD)/caption --pull siglip2-transformer || echo "Going on with the model in the box."
	$(BUILD)/caption samples/ --tags --heatmaps demo/heatmaps --html demo/viewer
	@echo "Look at demo/heatmaps/*/overview.png, or open demo/viewer/index.html."

# A file that changes only when its text does, so that what depends on the text is rebuilt.
remember = mkdir -p $(@D) && { echo '$(1)' | cmp -s - $@ || echo '$(1)' > $@; }
$(BUILD)/flags: FORCE
	@$(call remember,$(strip $(COMPILE) $(PINS)))
$(BUILD)/prefix: FORCE
	@$(call remember,$(PREFIX))

$(BUILD)/obj/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	@echo "compiling $<"
	@$(COMPILE) $(FLAGS_$(notdir $*)) -MMD -MP -c $< -o $@ || \
	    { echo "If a header is missing, 'make setup' installs the libraries." >&2; exit 1; }

# Homebrew has no stb. These are the bytes that Debian 12 has.
STB = https://raw.githubusercontent.com/nothings/stb/8b5f1f37b5b75829fc72d38e7b5d4bcbf8a26d55
SHA256_stb_image = 91f435e0fc6a620018b878b9859c74dff60d28046f87e649191ad6f35a98c722
SHA256_stb_truetype = a34d8d536ce7c11b9163ab2d524721c1f4df1452cce6595c4f11d3048384f925
$(BUILD)/flags: | $(if $(BREW),$(BUILD)/include/stb/stb_image.h $(BUILD)/include/stb/stb_truetype.h)
$(BUILD)/include/stb/%.h:
	curl --fail --silent --show-error --create-dirs $(STB)/$*.h -o $@
	echo '$(SHA256_$*)  $@' | shasum -a 256 --check

$(call objects,src/model/places.c src/image/apart.c): $(BUILD)/prefix
$(call objects,src/report/canvas.c src/report/viewer.c): $(wildcard src/report/assets/*)
$(call objects,src/cli/caption/arguments.c src/cli/score/main.c src/cli/translate/main.c src/cli/serve/main.c src/cli/find/request.c): $(wildcard src/cli/*/usage.txt)
$(call objects,src/check/tags.c): src/check/sensitive_tags.txt
$(call objects,src/base/tag_words.c): src/base/tag_words.txt
$(call objects,src/generate/guess.c): src/generate/usual_prose.txt
$(call objects,src/generate/template.c): src/generate/smolvlm_template.json
$(call objects,src/serve/page.c): $(wildcard src/report/assets/* src/serve/assets/*)
$(call objects,src/score/pointing.c): src/score/synonyms.txt

# Finding is part of the library too. The linker takes from the archive only the reports that it needs.
FINDING = $(call objects,$(call sources,catalogue)) $(BUILD)/reports.a
$(BUILD)/reports.a: $(call objects,$(call sources,report))
	@rm -f $@ && $(AR) rcs $@ $^

# One object whose hidden names are made local, so that none can clash with a client's. Apple's
# linker does that unasked.
$(BUILD)/libcaption.a: $(LIBRARY_OBJECTS) $(FINDING)
	@$(CC) -r -nostdlib $^ -o $(BUILD)/libcaption.o
ifeq ($(SYSTEM),linux)
	@$$($(CC) -print-prog-name=objcopy) --localize-hidden $(BUILD)/libcaption.o
endif
	@$(AR) rcs $@ $(BUILD)/libcaption.o

$(BUILD)/$(SHARED): $(LIBRARY_OBJECTS) $(FINDING)
	@$(LINK) $(SHARED_FLAGS) $^ $(LIBS) -o $@
	@$(if $(SONAME),ln -sf $(SHARED) $(BUILD)/$(SONAME))

$(BUILD)/caption$(EXE): $(PROGRAM_OBJECTS) $(LIBRARY_OBJECTS)
$(BUILD)/caption-score$(EXE): $(call objects,$(call sources,score cli/score)) $(COMMON_OBJECTS)
$(BUILD)/caption-translate$(EXE): $(call objects,$(call sources,cli/translate)) $(COMMON_OBJECTS)
$(BUILD)/caption-serve$(EXE): $(call objects,$(call sources,serve cli/serve)) $(COMMON_OBJECTS)
$(BUILD)/caption-find$(EXE): $(call objects,$(call sources,cli/find)) $(COMMON_OBJECTS)
$(BUILD)/caption-serve$(EXE): PROGRAM_LIBS := $(SERVER_LIBS) $(PROGRAM_LIBS)
$(PROGRAM_FILES):
	@$(LINK) $^ $(PROGRAM_LIBS) -o $@

# The library starts this program to read a picture in any format but JPEG and PNG.
$(PROGRAM_FILES) library: | $(DECODER)
$(DECODER): $(call objects,$(call sources,cli/decode image) $(KERNEL_SOURCES))
	@$(LINK) $^ $(LIBS) -o $@

# Python for training and benchmarks, with this checkout's binding on its path. The same folder
# serves the tests, and grows only by what each target needs.
venv: $(VENV)/for-tools
	@$(MAKE) $(JOBS) all
$(VENV)/for-test: tests/requirements.txt
$(VENV)/for-tools: tools/requirements.txt
$(VENV)/for-all: tools/requirements.txt tests/requirements.txt tests/requirements-all.txt
$(VENV)/for-test $(VENV)/for-tools $(VENV)/for-all:
	@./install-packages.sh build python
	$(PYTHON) -m venv $(VENV)
	$(VENV)/bin/pip install --quiet $(addprefix -r ,$^)
	@echo "$(CURDIR)/src/python" > "$$(echo $(VENV)/lib/python*/site-packages)/caption.pth"
	@touch $@

ROOT = $(DESTDIR)$(PREFIX)
MODELS = $(wildcard models/*.cap models/*.kit models/*.json models/*.md)

# $(call put,MODE,FOLDER,FILES), since macOS's install has neither -D nor -t.
put = install -d "$(ROOT)/$(2)" && install -m $(1) $(3) "$(ROOT)/$(2)"

install: all
	$(call put,755,bin,$(PROGRAM_FILES))
	$(call put,755,libexec/caption,$(DECODER))
	$(call put,644,lib,$(BUILD)/$(STATIC))
	install $(BUILD)/$(SHARED) "$(ROOT)/lib/$(SONAME)"
	ln -sf $(SONAME) "$(ROOT)/lib/$(SHARED)"
	$(call put,644,include,src/caption.h)
	$(call put,644,share/caption/models,$(MODELS))
	$(call put,644,share/caption,LICENSE src/report/assets/labels.LICENSE)
	$(call put,644,share/man/man1,$(PROGRAMS:%=docs/%.1))
	sed -e 's|@PREFIX@|$(PREFIX)|; s|@VERSION@|$(VERSION)|; s|@LIBS@|$(strip $(SYSTEM_LINK_FLAGS) $(LIBS))|' \
	    src/api/caption.pc.in > $(BUILD)/caption.pc
	$(call put,644,lib/pkgconfig,$(BUILD)/caption.pc)
	@$(if $(DESTDIR),true,ldconfig 2>/dev/null || true)

uninstall:
	rm -f $(foreach file,$(PROGRAMS:%=bin/%) lib/$(SONAME) lib/$(SHARED) lib/$(STATIC) \
	    libexec/caption/caption-decode \
	    lib/pkgconfig/caption.pc include/caption.h $(PROGRAMS:%=share/man/man1/%.1) \
	    $(addprefix share/caption/,$(MODELS) LICENSE labels.LICENSE),"$(ROOT)/$(file)")
	@rmdir "$(ROOT)/libexec/caption" "$(ROOT)/share/caption/models" "$(ROOT)/share/caption" 2>/dev/null || true

dist:
	@mkdir -p $(BUILD)
	git archive --prefix=caption-$(VERSION)/ -o $(BUILD)/caption-$(VERSION).tar.gz HEAD

clean:
	rm -rf $(BUILD) demo

include $(wildcard tools/release/*.mk tests/*.mk)
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
