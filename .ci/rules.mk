# make deps       what building, the demo and `make test` need
# make deps-all   also what lint, the producer tests and the benchmarks need, but for CUDA
# make lint       clang-format, clang-tidy, ruff, mypy and the table of folders; use -j
# make format

.PHONY: deps deps-all lint lint-format lint-folders lint-python format

deps:
	.ci/install-packages gcc g++ libc6-dev pkg-config libjansson-dev libxxhash-dev libsodium-dev \
		libcmocka-dev libffi-dev

deps-all: deps
	.ci/install-packages clang clang-format clang-tidy valgrind python3-venv libxml2-utils \
		cmake groff-base zsh abigail-tools locales time gcovr libclang-rt-dev gdb minisign

CLANG_FORMAT ?= clang-format
CLANG_TIDY ?= clang-tidy
LINT_TOOLS := $(BUILD)/lint/venv

# What producers wrote is kept as they wrote it.
own_files = $(shell find include lib src test docs pkgconfig \
	-type d -path 'test/fixtures/*' -prune -o -name '$(1)' -print)
FORMATTED = $(foreach pattern,*.[ch] *.cu *.[ch]pp,$(call own_files,$(pattern)))
NEEDS_CUDA := test/gpu/% test/bench/launch_time.c test/bench/sequence_time.c \
	test/bench/only_weights.c docs/examples/decode/%
TIDIED := $(filter-out $(if $(CUDA_HOME),,$(NEEDS_CUDA)),$(call own_files,*.c))
# XLA's header comes with the producers, which lint alone does not install.
NEEDS_JAX := test/integration/frameworks/xla_layouts.c
TIDIED := $(filter-out $(if $(filter test-producers,$(MAKECMDGOALS)),,$(NEEDS_JAX)),$(TIDIED))
$(BUILD)/lint/$(NEEDS_JAX).tidied: $(PRODUCER_DIR)/packages/$(JAX_RELEASE)/installed
$(BUILD)/lint/$(NEEDS_JAX).tidied: TIDY_FLAGS += -isystem $(JAX_PACKAGES)/jaxlib/include
TIDY_FLAGS = $(PROJECT_CPPFLAGS) -Itest -std=c11 $(if $(CUDA_HOME),-isystem $(CUDA_HOME)/include)

# The C++ that needs no headers of a framework.
TIDIED += $(wildcard test/integration/cxx/*.cpp)
$(BUILD)/lint/%.cpp.tidied: TIDY_FLAGS = -Iinclude -Itest -std=c++17

lint: lint-format lint-folders lint-python $(TIDIED:%=$(BUILD)/lint/%.tidied)
	$(if $(CUDA_HOME),,$(SKIP) 'clang-tidy on the GPU tests needs the CUDA headers')

lint-format:
	$(CLANG_FORMAT) --dry-run --Werror $(FORMATTED)

lint-folders:
	awk -f .ci/folders.awk docs/maintaining.md $(call find_files,lib src,*.[chS])

$(BUILD)/lint/%.tidied: % .clang-tidy $(call own_files,*.h) $(call own_files,*.hpp)
	@mkdir -p $(@D)
	$(call announce,TIDY,$<)
	$(CLANG_TIDY) --quiet $< -- $(TIDY_FLAGS) >$@.log 2>&1 || { cat $@.log; exit 1; }
	@touch $@

$(LINT_TOOLS)/installed: .ci/requirements.txt
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check -r $<
	@touch $@

TYPED_PYTHON = $(filter-out test/%,$(call own_files,*.py))

# Torch and Triton are not installed for mypy, so what they define has no type.
WITHOUT_PRODUCERS := --ignore-missing-imports --allow-subclassing-any --allow-untyped-decorators

lint-python: $(LINT_TOOLS)/installed
	$(LINT_TOOLS)/bin/ruff check --quiet --no-cache $(call own_files,*.py)
	$(LINT_TOOLS)/bin/ruff format --quiet --no-cache --diff $(call own_files,*.py)
	$(if $(TYPED_PYTHON),@$(LINT_TOOLS)/bin/mypy --strict $(WITHOUT_PRODUCERS) \
		--cache-dir $(BUILD)/lint/mypy $(TYPED_PYTHON))

format: $(LINT_TOOLS)/installed
	$(CLANG_FORMAT) -i $(FORMATTED)
	$(LINT_TOOLS)/bin/ruff format --quiet --no-cache $(call own_files,*.py)
