PYTHON ?= python3
BIN := .venv/bin
WORDNET := .venv/nltk_data/corpora/wordnet

.PHONY: demo test test-torch models lint install browser

demo: install
	$(BIN)/sightword demo

test:
	$(MAKE) --jobs=2 --output-sync install browser
	$(MAKE) --jobs=2 --output-sync lint models
	OPENBLAS_NUM_THREADS=1 OMP_NUM_THREADS=1 $(BIN)/pytest --numprocesses=2

test-torch: models
	$(BIN)/pip install --quiet --editable ".[torch]"
	$(BIN)/pytest tests/engine/test_torch.py

models: install
	$(BIN)/sightword prepare

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

install: .venv/installed .venv/wordnet-sought

# The page is tested in Chromium. Where it is missing and cannot be installed, those tests are skipped.
browser:
	-@(command -v chromium || command -v chromium-browser || command -v google-chrome) >/dev/null || \
	  test $$(id -u) != 0 || ! command -v apt-get >/dev/null || ( \
	  apt-get -qq update && DEBIAN_FRONTEND=noninteractive apt-get -qq install --no-install-recommends chromium >/dev/null )

.venv/installed: pyproject.toml
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --editable ".[dev,cluster,langchain,measures,ocr,raw,serve]"
	touch $@

# Where there is apt, unpack Debian's WordNet onto NLTK's data path; this needs no root.
# Elsewhere, or if this fails, Sightword downloads it with NLTK.
APT := -qq -o Dir::State::Lists=$(CURDIR)/.venv/apt -o Dir::Cache=$(CURDIR)/.venv/apt -o APT::Sandbox::User=$(shell id -un)
.venv/wordnet-sought: | .venv/installed
	-@test -d /usr/share/wordnet || test -d $(WORDNET) || ! command -v apt-get >/dev/null || ( \
	  mkdir -p .venv/apt/partial $(dir $(WORDNET)) && cd .venv/apt && \
	  apt-get $(APT) update && apt-get $(APT) download wordnet-base && dpkg-deb -x wordnet-base*.deb . && \
	  cp -RL usr/share/wordnet $(CURDIR)/$(WORDNET) && cd .. && rm -rf apt )
	@touch $@
