# Needs Python 3.11 or newer. Everything else is installed into .venv.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
PACKAGES := core blocks tasks flows deployments cli examples

export DO_NOT_TRACK := 1
export PREFECT_SERVER_ANALYTICS_ENABLED := false

.PHONY: demo test lint bench conformance references constraints postgresql

demo: .venv/has-vaultflow
	$(BIN)/vaultflow demo $(ARGS)

test: .venv/has-extras postgresql
	$(BIN)/pytest -n 2 --dist loadgroup $(ARGS)

lint: .venv/has-extras $(PACKAGES:%=.typing/vaultflow/%)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict -p vaultflow
	$(BIN)/lint-imports --no-cache

bench: .venv/has-extras postgresql
	$(BIN)/python benchmarks/run.py $(ARGS)

# SUITE is the folder of the conformance suite.
conformance: .venv/has-extras postgresql
	PYTHONPATH=tests $(BIN)/python tools/conformance.py $(SUITE) $(ARGS)
	PYTHONPATH=tests $(BIN)/python tools/converted.py $(SUITE) $(ARGS)

# Rewrites the pages that are generated from the pydantic models.
references: .venv/has-extras
	$(BIN)/python tools/references.py

# Pins what .venv holds now.
constraints:
	$(BIN)/python -m pip list --format freeze --exclude-editable --exclude pip > constraints.txt

postgresql: .venv/has-extras
	@PYTHONPATH=tests $(BIN)/python tools/install_postgresql.py

$(BIN)/pip:
	@$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11))' || \
		{ echo "vaultflow needs Python 3.11 or newer. Name one: make PYTHON=python3.12"; exit 1; }
	$(PYTHON) -m venv .venv

.venv/has-vaultflow: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing vaultflow and its libraries into .venv ..."
	$(INSTALL) -e .
	@touch $@

.venv/has-extras: pyproject.toml constraints.txt | $(BIN)/pip
	@echo "Installing vaultflow and its test tools into .venv ..."
	$(INSTALL) -e '.[dev,iceberg,mariadb,trino,dask]'
	@touch $@ .venv/has-vaultflow

# mypy cannot follow the package mapping of pyproject.toml, so it reads a tree of links.
.typing/vaultflow/%:
	@mkdir -p $(@D) && ln -sfn ../../$* $@
