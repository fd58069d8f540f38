# Tests, linters, fuzzers and the benchmark; the main Makefile includes this.
.PHONY: test test-heavy test-all test-sanitized test-programs lint fuzz fuzzers bench

# Unrolled and checked, the kernels are slow to compile.
SANITIZE = -O1 -g -fsanitize=address,undefined -fno-sanitize-recover=all -DUNROLLED=
FUZZ_SECONDS ?= 60
# A picture at the limit of 250 megapixels may rightly take gigabytes.
FUZZ_MEGABYTES = 6000
READERS = model grid exif resume score safetensors image xmp tokenizer request
C_FILES = $(shell find src tests tools docs -name '*.[ch]')
TEST_PROGRAMS = check/prune check/quote check/check_recognise base/answer \
                kernels/check_kernels text/embed image/check_budget decoder/trace \
                search/check_api pipeline/check_batch generate/check_prompt text/encode report/correct \
                generate/check_guesses generate/check_sharing \
                $(READERS:%=fuzz/replay_%) $(if $(filter linux,$(SYSTEM)),kernels/print_core_limit)
ENGINE_OBJECTS = $(filter-out %/main.o,$(PROGRAM_OBJECTS) $(call objects,$(call sources,score cli/score serve))) \
                 $(LIBRARY_OBJECTS)

test-programs: $(PROGRAM_FILES) $(TEST_PROGRAMS:%=$(BUILD)/tests/%$(EXE))

FLAGS_emulated_vnni = -Itests/kernels/emulated
FLAGS_emulated_amx = $(FLAGS_emulated_vnni)

# The kernels need none of the image libraries, so their check can be cross-compiled.
$(BUILD)/tests/kernels/check_kernels$(EXE): $(call objects,$(wildcard tests/kernels/emulated_*.c) \
    tests/kernels/check_kernels.c $(filter-out %/blas.c %/linear.c,$(KERNEL_SOURCES)))
	@mkdir -p $(@D) && $(LINK) $^ -lm $(SYSTEM_LIBS) -pthread -o $@
$(BUILD)/tests/fuzz/replay_%$(EXE): $(call objects,tests/fuzz/%.c tests/fuzz/replay.c) $(ENGINE_OBJECTS)
	@mkdir -p $(@D) && $(LINK) $^ $(SERVER_LIBS) $(PROGRAM_LIBS) -o $@
$(BUILD)/tests/report/correct$(EXE): $(call objects,$(call sources,report))
$(BUILD)/tests/report/correct$(EXE): LIBS := $(PROGRAM_LIBS)
$(BUILD)/tests/%$(EXE): $(call objects,tests/%.c) $(LIBRARY_OBJECTS)
	@mkdir -p $(@D) && $(LINK) $^ $(LIBS) -o $@
$(BUILD)/fuzz_%: $(call objects,tests/fuzz/%.c) $(ENGINE_OBJECTS)
	@$(LINK) -fsanitize=fuzzer $^ $(SERVER_LIBS) $(PROGRAM_LIBS) -o $@
$(BUILD)/caption-bench: $(call objects,$(wildcard tools/bench/*.c)) $(LIBRARY_OBJECTS)
	@$(LINK) $^ $(LIBS) -o $@

# These need PyTorch, Java, Chromium, qemu or the network. Every other folder is light.
HEAVY_TESTS = tests/parity tests/tools tests/integration
PYTEST = $(VENV)/bin/pytest -n auto --maxprocesses 8
# A worker to a file, so that each costly fixture is made once.
HEAVY_PYTEST = OMP_NUM_THREADS=1 $(PYTEST) --dist loadfile

test: $(VENV)/for-test
	@./install-packages.sh test
	@$(MAKE) $(JOBS) all test-programs
	CAPTION_BUILD=$(BUILD) $(PYTEST) --dist worksteal $(HEAVY_TESTS:%=--ignore %)

test-heavy: $(VENV)/for-all
	@./install-packages.sh test test-all
	@$(MAKE) $(JOBS) all test-programs $(BUILD)/caption-bench
	CAPTION_BUILD=$(BUILD) $(HEAVY_PYTEST) $(HEAVY_TESTS)

test-all:
	@$(MAKE) test
	@$(MAKE) test-heavy

test-sanitized: $(VENV)/for-all
	@./install-packages.sh test test-all
	@$(MAKE) $(JOBS) all
	@$(MAKE) $(JOBS) test-programs BUILD=$(BUILD)-sanitized CFLAGS="$(SANITIZE)"
	CAPTION_BUILD=$(BUILD)-sanitized $(HEAVY_PYTEST) -m "not plain_build"

FLAGS_tidy_arm_neondot = --target=aarch64-linux-gnu
FLAGS_tidy_arm_i8mm = $(FLAGS_tidy_arm_neondot)
tidy/src/platform/windows/%.c tidy/tests/windows/%.c: OWN_FLAGS += --target=x86_64-w64-mingw32 \
    -DWIN32_LEAN_AND_MEAN -isystem /usr/x86_64-w64-mingw32/include
tidy/%.c:
	@clang-tidy --quiet $*.c -- $(OWN_FLAGS) $(FLAGS_$(notdir $*)) $(FLAGS_tidy_$(notdir $*)) 2>/dev/null

lint: $(VENV)/for-all
	@./install-packages.sh test-all lint
	@clang-format --dry-run --Werror $(C_FILES)
	@$(MAKE) $(JOBS) -k $(addprefix tidy/,$(filter %.c,$(filter-out src/platform/macos/%,$(C_FILES))))
	$(VENV)/bin/python -m tools.check_layers
	$(VENV)/bin/ruff check
	$(VENV)/bin/ruff format --check
	$(VENV)/bin/mypy

fuzzers: $(READERS:%=$(BUILD)/fuzz_%)
fuzz: $(VENV)/for-test
	@./install-packages.sh fuzz
	@$(MAKE) $(JOBS) all
	@$(MAKE) $(JOBS) fuzzers BUILD=$(BUILD)-fuzz CC=clang CFLAGS="$(SANITIZE) -fsanitize=fuzzer-no-link" \
	    FLAGS_stb=-fno-sanitize=pointer-overflow,nonnull-attribute # it adds 0 to NULL, and copies 0 bytes there
	$(VENV)/bin/python -m tests.fuzz.seeds $(BUILD)-fuzz/corpus
	@mkdir -p tests/fuzz/findings
	set -e; for reader in $(READERS); do \
	    $(BUILD)-fuzz/fuzz_$$reader $(BUILD)-fuzz/corpus/$$reader -max_total_time=$(FUZZ_SECONDS) \
	        -rss_limit_mb=$(FUZZ_MEGABYTES) -close_fd_mask=2 -artifact_prefix=tests/fuzz/findings/$$reader-; done

bench: venv
	@./install-packages.sh bench
	@$(MAKE) $(JOBS) $(BUILD)/caption-bench
	$(VENV)/bin/python -m tools.bench --build $(BUILD) $(BENCH)
