# make demo | test | bench | install | uninstall | dist | clean. docs/development.md has the rest.
PREFIX ?= /usr/local
BUILD ?= build
CFLAGS ?= -O3 -g

VERSION := $(shell sed -n 's/.*CAPTION_VERSION "\(.*\)"/\1/p' src/caption.h)
SONAME := libcaption.so.0
ARCH := $(firstword $(subst -, ,$(shell $(CC) -dumpmachine)))

# Without contraction into fused multiply-adds, every CPU rounds alike.
OWN_FLAGS = -std=c11 -D_GNU_SOURCE -Isrc -Wall -Wextra -Wno-psabi -ffp-contract=off -fPIC \
            -fvisibility=hidden -pthread -DINSTALLED_MODELS='"$(PREFIX)/share/caption/models"'
COMPILE = $(CC) $(OWN_FLAGS) $(CPPFLAGS) $(CFLAGS)
LIBS = -lcjson -ljpeg -lwebpdemux -lwebp -lutf8proc -lm -ldl -pthread

# Only these files may use more than the base instruction set; dispatch.c picks one at run time.
KERNELS_x86_64 = src/kernels/x86_avx2.c src/kernels/x86_avx512vnni.c
KERNELS_aarch64 = src/kernels/arm_neondot.c
FLAGS_x86_avx2 = -mavx2
FLAGS_x86_avx512vnni = -mavx512vnni -mavx512bw -mavx512vl
FLAGS_arm_neondot = -march=armv8.2-a+dotprod

sources = $(wildcard $(1:%=src/%/*.c))
objects = $(1:%.c=$(BUILD)/obj/%.o)
KERNEL_SOURCES = $(filter-out $(KERNELS_x86_64) $(KERNELS_aarch64),$(call sources,base kernels)) \
                 $(KERNELS_$(ARCH))
LIBRARY_SOURCES = src/caption.c $(call sources,model image encoder decoder search) $(KERNEL_SOURCES)
PROGRAM_SOURCES = $(call sources,report cli)
LIBRARY_OBJECTS = $(call objects,$(LIBRARY_SOURCES))
PROGRAM_OBJECTS = $(call objects,$(PROGRAM_SOURCES))

.PHONY: all library clean FORCE
.DELETE_ON_ERROR:
.SECONDARY:

all: $(BUILD)/caption library
library: $(BUILD)/libcaption.a $(BUILD)/libcaption.so

# Changes only when the flags do, PREFIX among them, and then rebuilds everything.
$(BUILD)/flags: FORCE
	@mkdir -p $(@D)
	@echo '$(COMPILE)' | cmp -s - $@ || echo '$(COMPILE)' > $@

$(BUILD)/obj/%.o: %.c $(BUILD)/flags
	@mkdir -p $(@D)
	@echo "compiling $<"
	@$(COMPILE) $(FLAGS_$(notdir $*)) -MMD -MP -c $< -o $@

# One object whose hidden names are made local, so that none can clash with a client's.
$(BUILD)/libcaption.a: $(LIBRARY_OBJECTS)
	@$(LD) -r $^ -o $(BUILD)/libcaption.o
	@objcopy --localize-hidden $(BUILD)/libcaption.o
	@$(AR) rcs $@ $(BUILD)/libcaption.o

$(BUILD)/libcaption.so: $(LIBRARY_OBJECTS)
	@$(CC) $(CFLAGS) $(LDFLAGS) -shared -Wl,-soname,$(SONAME) $^ $(LIBS) -o $@
	@ln -sf libcaption.so $(BUILD)/$(SONAME)

$(BUILD)/caption: $(PROGRAM_OBJECTS) $(LIBRARY_OBJECTS)
	@$(CC) $(CFLAGS) $(LDFLAGS) $^ $(LIBS) -o $@

clean:
	rm -rf $(BUILD) demo

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
