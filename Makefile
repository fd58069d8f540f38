# make | demo | test | test-all | bench | install | uninstall | dist | clean; see docs/development.md.
PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O3 -g
PYTHON ?= python3
VENV ?= .venv

VERSION := $(shell sed -n 's/.*CAPTION_VERSION "\(.*\)"/\1/p' src/caption.h)
SONAME := libcaption.so.0
ARCH := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine 2>/dev/null)))
JOBS = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))
MAKEFLAGS += --no-print-directory

XML_FLAGS = $(patsubst -I%,-isystem %,$(shell pkg-config --cflags libxml-2.0 2>/dev/null))
# Without contraction into fused multiply-adds, every CPU rounds alike.
OWN_FLAGS = -std=c11 -D_GNU_SOURCE -Isrc -Wall -Wextra -Wno-psabi -ffp-contract=off -fPIC \
            -fvisibility=hidden -pthread $(XML_FLAGS)
COMPILE = $(CC) $(OWN_FLAGS) $(CPPFLAGS) $(CFLAGS)
LINK = $(CC) $(CFLAGS) $(LDFLAGS)
LIBS = -lcjson -ljpeg -lwebpdemux -lwebp -lutf8proc -lm -ldl -pthread
PROGRAM_LIBS = -lisal $(LIBS)
SERVER_LIBS = -lmicrohttpd -lcrypto

# Only these files may use more than the base instruction set; dispatch.c picks one at run time.
KERNELS_x86_64 = $(wildcard src/kernels/x86_*.c)
KERNELS_aarch64 = src/kernels/arm_neondot.c
FLAGS_x86_avx2 = -mavx2
FLAGS_x86_avxvnni = -mavx2
FLAGS_x86_avx512bw = -mavx512bw -mavx512vl
FLAGS_x86_avx512vnni = -mavx512vnni -mavx512bw -mavx512vl
FLAGS_x86_amx = $(FLAGS_x86_avx512vnni)
FLAGS_arm_neondot = -march=armv8.2-a+dotprod
FLAGS_places = -DINSTALLED_MODELS='"$(PREFIX)/share/caption/models"'
FLAGS_apart = -DINSTALLED_HELPERS='"$(PREFIX)/libexec/caption"'

sources = $(wildcard $(1:%=src/%/*.c))
objects = $(1:%.c=$(BUILD)/obj/%.o)
KERNEL_SOURCES = $(filter-out $(KERNELS_x86_64) $(KERNELS_aarch64),$(call sources,platform base kernels)) \
                 $(KERNELS_$(ARCH))
LIBRARY_SOURCES = $(call sources,api pipeline import check generate search decoder encoder text image model) $(KERNEL_SOURCES)
LIBRARY_OBJECTS = $(call objects,$(LIBRARY_SOURCES))
PROGRAMS = caption caption-score caption-translate caption-serve caption-find
COMMON_OBJECTS = $(call objects,$(call sources,catalogue report cli/common)) $(LIBRARY_OBJECTS)
PROGRAM_OBJECTS = $(call objects,$(call sources,catalogue report cli/common cli/caption))

.PHONY: all library setup demo venv install uninstall dist clean FORCE
.DELETE_ON_ERROR:
.SECONDARY:

all: $(PROGRAMS:%=$(BUILD)/%) library
library: $(BUILD)/libcaption.a $(BUILD)/libcaption.so

setup:
	@./install-packages.sh build

demo: setup
	@$(MAKE) $(JOBS) $(PROGRAMS:%=$(BUILD)/%)
	$(BUILD)/caption --pull siglip2-transformer || echo "Going on with the model in the box."
	$(BUILD)/caption samples/ --tags --heatmaps demo/heatmaps --html demo/viewer
	@echo "Look at demo/heatmaps/*/overview.png, or open demo/viewer/index.html."

# A file that changes only when its text does, so that what depends on the text is rebuilt.
remember = mkdir -p $(@D) && { echo '$(1)' | cmp -s - $@ || echo '$(1)' > $@; }
$(BUILD)/flags: FORCE
	@$(call remember,$(COMPILE))
$(BUILD)/prefix: FORCE
	@$(call remember,$(PREFIX))

$(BUILD)/obj/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	@echo "compiling $<"
	@$(COMPILE) $(FLAGS_$(notdir $*)) -MMD -MP -c $< -o $@ || \
	    { echo "If a header is missing, 'make setup' installs the libraries." >&2; exit 1; }

$(call objects,src/model/places.c src/image/apart.c): $(BUILD)/prefix
$(call objects,src/report/canvas.c src/report/viewer.c): $(wildcard src/report/assets/*)
$(call objects,src/cli/caption/arguments.c src/cli/score/main.c src/cli/translate/main.c src/cli/serve/main.c src/cli/find/request.c): $(wildcard src/cli/*/usage.txt)
$(call objects,src/check/tags.c): src/check/sensitive_tags.txt
$(call objects,src/base/tag_words.c): src/base/tag_words.txt
$(call objects,src/generate/template.c): src/generate/smolvlm_template.json
$(call objects,src/serve/page.c): $(wildcard src/report/assets/* src/serve/assets/*)
$(call objects,src/score/pointing.c): src/score/synonyms.txt

# Finding is part of the library too. The linker takes from the archive only the reports that it needs.
FINDING = $(call objects,$(call sources,catalogue)) $(BUILD)/reports.a
$(BUILD)/reports.a: $(call objects,$(call sources,report))
	@rm -f $@ && $(AR) rcs $@ $^

# One object whose hidden names are made local, so that none can clash with a client's.
$(BUILD)/libcaption.a: $(LIBRARY_OBJECTS) $(FINDING)
	@$(CC) -r $^ -o $(BUILD)/libcaption.o
	@$$($(CC) -print-prog-name=objcopy) --localize-hidden $(BUILD)/libcaption.o
	@$(AR) rcs $@ $(BUILD)/libcaption.o

$(BUILD)/libcaption.so: $(LIBRARY_OBJECTS) $(FINDING)
	@$(LINK) -shared -Wl,-soname,$(SONAME) $^ $(LIBS) -o $@
	@ln -sf libcaption.so $(BUILD)/$(SONAME)

$(BUILD)/caption: $(PROGRAM_OBJECTS) $(LIBRARY_OBJECTS)
$(BUILD)/caption-score: $(call objects,$(call sources,score cli/score)) $(COMMON_OBJECTS)
$(BUILD)/caption-translate: $(call objects,$(call sources,cli/translate)) $(COMMON_OBJECTS)
$(BUILD)/caption-serve: $(call objects,$(call sources,serve cli/serve)) $(COMMON_OBJECTS)
$(BUILD)/caption-find: $(call objects,$(call sources,cli/find)) $(COMMON_OBJECTS)
$(BUILD)/caption-serve: LIBS += $(SERVER_LIBS)
$(PROGRAMS:%=$(BUILD)/%):
	@$(LINK) $^ $(PROGRAM_LIBS) -o $@

# The library starts this program to read a picture in any format but JPEG and PNG.
$(PROGRAMS:%=$(BUILD)/%) library: | $(BUILD)/caption-decode
$(BUILD)/caption-decode: $(call objects,$(call sources,cli/decode image) $(KERNEL_SOURCES))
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

install: all
	install -D -t "$(ROOT)/bin" $(PROGRAMS:%=$(BUILD)/%)
	install -D -t "$(ROOT)/libexec/caption" $(BUILD)/caption-decode
	install -D $(BUILD)/libcaption.so "$(ROOT)/lib/$(SONAME)"
	ln -sf $(SONAME) "$(ROOT)/lib/libcaption.so"
	install -D -m 644 -t "$(ROOT)/lib" $(BUILD)/libcaption.a
	install -D -m 644 -t "$(ROOT)/include" src/caption.h
	install -D -m 644 -t "$(ROOT)/share/caption/models" $(MODELS)
	install -D -m 644 -t "$(ROOT)/share/caption" LICENSE src/report/assets/labels.LICENSE
	install -D -m 644 -t "$(ROOT)/share/man/man1" $(PROGRAMS:%=docs/%.1)
	sed -e 's|@PREFIX@|$(PREFIX)|; s|@VERSION@|$(VERSION)|; s|@LIBS@|$(LIBS)|' src/api/caption.pc.in | \
	    install -D -m 644 /dev/stdin "$(ROOT)/lib/pkgconfig/caption.pc"
	@$(if $(DESTDIR),true,ldconfig 2>/dev/null || true)

uninstall:
	rm -f $(foreach file,$(PROGRAMS:%=bin/%) lib/$(SONAME) lib/libcaption.so lib/libcaption.a \
	    libexec/caption/caption-decode \
	    lib/pkgconfig/caption.pc include/caption.h $(PROGRAMS:%=share/man/man1/%.1) \
	    $(addprefix share/caption/,$(MODELS) LICENSE labels.LICENSE),"$(ROOT)/$(file)")
	@rmdir "$(ROOT)/libexec/caption" "$(ROOT)/share/caption/models" "$(ROOT)/share/caption" 2>/dev/null || true

dist:
	@mkdir -p $(BUILD)
	git archive --prefix=caption-$(VERSION)/ -o $(BUILD)/caption-$(VERSION).tar.gz HEAD

clean:
	rm -rf $(BUILD) demo

include $(wildcard tests/*.mk)
-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
