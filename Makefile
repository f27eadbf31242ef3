PYTHON ?= python3
BIN := .venv/bin
INTEROP_VENV ?= .venv-interop
LLAMA_CPP ?= $(abspath $(INTEROP_VENV))/llama.cpp

# Where the outside test data is present, OpenAI's files come from it.
ifneq ($(wildcard ../shared/data/tiktoken-cache),)
export TIKTOKEN_CACHE_DIR ?= $(abspath ../shared/data/tiktoken-cache)
endif

unexport PYTHONDONTWRITEBYTECODE

.PHONY: bench stress builtins run test test-slow test-interop lint

run: .venv/.run
	$(BIN)/tokenloupe app

test: .venv/.dev
	$(BIN)/pytest -n 2 --dist loadfile -m 'not slow'

test-slow: .venv/.dev
	$(BIN)/pytest -n 2 --dist loadfile -m slow

test-interop: $(INTEROP_VENV)/.readers $(LLAMA_CPP)/bin/llama-tokenize
	LLAMA_TOKENIZE=$(LLAMA_CPP)/bin/llama-tokenize TOKENLOUPE_NO_SKIPS=1 $(INTEROP_VENV)/bin/python -m pytest tests/interop

$(INTEROP_VENV)/.readers: pyproject.toml constraints.txt tests/interop/requirements.txt tests/interop/readers.txt
	test -x $(INTEROP_VENV)/bin/python || $(PYTHON) -m venv $(INTEROP_VENV)
	$(INTEROP_VENV)/bin/python -m pip install -q torch==2.13.0
	$(INTEROP_VENV)/bin/python -m pip install -q -c constraints.txt -e . -r tests/interop/requirements.txt
	$(INTEROP_VENV)/bin/python -m pip install -q --no-deps -r tests/interop/readers.txt
	@touch $@

$(LLAMA_CPP)/bin/llama-tokenize: | $(INTEROP_VENV)/.readers
	micromamba create -q -y -p $(LLAMA_CPP) -c conda-forge 'llama.cpp=9222=cpu*'

stress: .venv/.dev
	$(BIN)/python tests/stress/fuzz.py 1000
	$(BIN)/python tests/stress/fuzz.py engines 100000
	$(BIN)/python tests/stress/kills.py 50
	$(BIN)/python tests/stress/tabs.py

# Every figure of docs/performance.md, in about 40 minutes. Nothing else should be running.
BENCH := $(BIN)/python -u benchmarks
bench: .venv/.dev build/corpus build/corpus-tenfold build/dolma
	$(BIN)/python -m pip install -q -c constraints.txt -e '.[bench]'
	$(BENCH)/viewer.py build/corpus
	$(BENCH)/commands.py build/corpus
	$(BENCH)/gguf.py ../shared/data/tokenizers/llama3/tokenizer.model
	$(BENCH)/export.py build/corpus --quick --dolma build/dolma/bin/dolma
	$(BENCH)/export.py build/corpus
	$(BENCH)/engines.py build/corpus
	$(BENCH)/comparing.py build/corpus
	$(BENCH)/chunking.py build/corpus
	$(BENCH)/fine_tuning.py build/corpus
	$(BENCH)/fine_tuning.py build/corpus --short --template own
	$(BENCH)/training.py build/corpus
	$(BENCH)/extending.py build/corpus ../shared/data/flores200
	$(BENCH)/vectorized.py build/corpus
	$(BENCH)/commands.py build/corpus-tenfold
	$(BENCH)/export.py build/corpus-tenfold --quick
	$(BENCH)/prune.py
	$(BENCH)/long_document.py build/corpus
	$(BENCH)/long_document.py build/corpus --commands count --texts base64 letter
	$(BENCH)/long_document.py build/corpus --commands count compare --tokenizers gpt2 t5 --tenfold

build/corpus:
	$(PYTHON) ../shared/tools/make-bench-corpus $@

build/corpus-tenfold: build/corpus
	$(PYTHON) benchmarks/tenfold.py $< $@

# dolma pins an old s3fs, and without its boto3 named pip searches for one for twenty minutes.
build/dolma:
	$(PYTHON) -m venv $@ && $@/bin/pip install -q --no-compile dolma==1.2.1 boto3==1.28.17 || (rm -rf $@; false)

lint: .venv/.dev node_modules/.installed
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports
	node_modules/.bin/biome ci --error-on-warnings
	node_modules/.bin/tsc

# Only these checks need Node.js. package.json pins both tools, and they depend on nothing but their own binaries.
node_modules/.installed: package.json
	npm install --no-package-lock --no-audit --no-fund --ignore-scripts
	@touch $@

BUILTIN := lib/tokenloupe/loading/builtin
TRAIN_ON_SAMPLES := $(BIN)/tokenloupe train --vocab-size 4000 \
	$(addprefix sample_data/,prose.md code.py numbers.txt welcome.txt languages)

builtins: .venv/.run
	out=$$(mktemp -d) && trap 'rm -r "$$out"' EXIT && \
	$(TRAIN_ON_SAMPLES) --out "$$out/bpe" --model bpe --pattern gpt2 && \
	$(TRAIN_ON_SAMPLES) --out "$$out/unigram" --model sp-unigram --normalization none --byte-fallback && \
	$(TRAIN_ON_SAMPLES) --out "$$out/wordpiece" --model wordpiece && \
	cp "$$out/bpe/merges.model" $(BUILTIN)/sample-bpe.model && \
	cp "$$out/unigram/tokenizer.model" $(BUILTIN)/sample-unigram.model && \
	cp "$$out/wordpiece/tokenizer.json" $(BUILTIN)/sample-wordpiece.json

$(BIN)/python:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "Python 3.11 or later is needed: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv

.venv/.run: pyproject.toml constraints.txt | $(BIN)/python
	$(BIN)/python -m pip install -q -c constraints.txt -e .
	@touch $@

# The tests import little of these packages, and compiling all of them takes minutes.
.venv/.dev: .venv/.run
	$(BIN)/python -m pip install -q --no-compile -c constraints.txt -e '.[dev]'
	@# The tests read only trl's chat templates, and its dependencies include torch.
	$(BIN)/python -m pip install -q --no-compile -c constraints.txt --no-deps trl
	@touch $@
