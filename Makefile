PYTHON ?= python3
BIN := .venv/bin
# uv installs several times faster than pip, so it is used if it is on the PATH.
ifeq ($(shell command -v uv),)
  PIP_INSTALL := $(BIN)/pip install --disable-pip-version-check --no-compile
else
  PIP_INSTALL := uv pip install --python $(BIN)/python --reinstall-package tokenry
endif
INSTALL := $(PIP_INSTALL) --quiet --constraint constraints.txt
# The build tools stay in .venv. In an isolated build their paths would change each time, and the
# whole kernel would be compiled again.
INSTALL_PROJECT := $(INSTALL) --no-build-isolation
# An editable install follows the Python source, but compiles or copies these.
BUILT_FROM := $(shell find service/kernel migrations -name __pycache__ -prune -o -type f -print)
# How many processes run the tests. `logical` is one for each core.
JOBS ?= logical
PYTEST := $(BIN)/pytest --numprocesses $(JOBS) --maxprocesses 8

# The tests start hundreds of processes, and each would compile its imports again.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: run install quick test lint generate sweep sanitize sanitize-memory sanitize-threads fuzz bench

run: .venv/has-tokenry
	@exec $(BIN)/tokenry serve $(ARGS)

install: .venv/has-dev

quick: lint
	$(PYTEST) --quiet --quick $(ARGS)

test: .venv/has-dev
	$(PYTEST) $(ARGS)

lint: .venv/has-dev
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# The files that are written from the code. The reference reads the stub, so it comes last.
generate: .venv/has-dev
	$(BIN)/python -m tokenry.api openapi.yaml
	$(BIN)/python -m tokenry.client.stub
	$(BIN)/python docs/generate.py

# All of FLORES-200 and every code point, against tiktoken and tokenizers.
sweep: .venv/has-dev
	$(PYTEST) --dist worksteal --sweep --no-skips tests/kernel tests/tokenizer/engines \
		tests/formats/test_portability.py tests/formats/test_gguf_export.py tests/training/test_targets.py

sanitize: sanitize-memory sanitize-threads

sanitize-memory: .venv/has-dev
	tests/kernel/sanitize address,undefined $(ARGS)

sanitize-threads: .venv/has-dev
	tests/kernel/sanitize thread $(ARGS)

fuzz:
	tests/kernel/fuzz/run $(ARGS)

# The folder of benchmark texts. They are built if it lacks them: see docs/benchmarks.md.
TEXTS ?= .bench/texts
bench: .venv/has-bench .bench/tokenizers-1/has-tokenizers
	test -f "$(TEXTS)/code.txt" || $(BIN)/python -m benchmarks.build_texts "$(TEXTS)"
	$(BIN)/python -m benchmarks --texts "$(TEXTS)" $(ARGS)

.venv/has-build-tools: constraints.txt
	test -x $(BIN)/pip || $(PYTHON) -m venv .venv
	$(INSTALL) scikit-build-core nanobind cmake ninja
	@touch $@

.venv/has-tokenry: .venv/has-build-tools pyproject.toml $(BUILT_FROM)
	@echo "Installing into .venv and compiling the kernel. The first time takes a minute or two."
	@$(INSTALL_PROJECT) --editable .
	@touch $@

.venv/has-dev .venv/has-bench: .venv/has-%: .venv/has-build-tools pyproject.toml $(BUILT_FROM)
	$(INSTALL_PROJECT) --editable '.[$*]'
	@touch .venv/has-tokenry $@

# It cannot share an environment with the 0.23 that tokenry needs.
.bench/tokenizers-1/has-tokenizers:
	$(PYTHON) -m venv $(@D)
	$(@D)/bin/pip install --quiet --disable-pip-version-check tokenizers==1.0.1 numpy
	@touch $@
