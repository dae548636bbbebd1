# Needs Python 3.11 or newer. Everything else is installed into .venv.
PYTHON ?= python3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --disable-pip-version-check -c constraints.txt
PACKAGES := core blocks tasks flows deployments cli examples

export DO_NOT_TRACK := 1
export PREFECT_SERVER_ANALYTICS_ENABLED := false

.PHONY: demo test test-slow test-trino lint bench conformance references snapshots constraints servers trino

demo: .venv/has-vaultflow
	$(BIN)/vaultflow demo $(ARGS)

# Three workers fill two cores, since many tests wait for a server.
test: .venv/has-extras servers
	$(BIN)/pytest -n 3 --dist loadgroup $(ARGS)

test-slow: .venv/has-extras servers
	$(BIN)/pytest -m 'slow and not trino' -n 3 --dist loadgroup $(ARGS)

test-trino: servers trino
	PYTHONPATH=tests $(BIN)/python tools/with_trino.py $(BIN)/pytest -m trino -n 2 --dist loadgroup $(ARGS)

lint: .venv/has-extras $(PACKAGES:%=.typing/vaultflow/%)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy --strict -p vaultflow
	$(BIN)/lint-imports --no-cache

bench: servers trino
	$(BIN)/python benchmarks/run.py $(ARGS)

# SUITE is the folder of the conformance suite. ENGINES may narrow it.
conformance: .venv/has-extras servers
	PYTHONPATH=tests $(BIN)/python tools/conformance.py $(SUITE) $(ARGS) $(ENGINES:%=--engine %)
	PYTHONPATH=tests $(BIN)/python tools/converted.py $(SUITE) $(ARGS)

# Rewrites the pages that are generated from the pydantic models and the marks on tests.
references: .venv/has-extras
	$(BIN)/python tools/references.py
	$(BIN)/python tools/support_table.py

# Rewrites the snapshots of the demo's SQL, lineage and catalog records.
snapshots: .venv/has-extras
	VAULTFLOW_TEST_WRITE_SNAPSHOTS=1 $(BIN)/pytest -q tests/snapshots

# Pins what .venv holds now.
constraints:
	$(BIN)/python -m pip list --format freeze --exclude-editable --exclude pip > constraints.txt

servers: .venv/has-extras
	@PYTHONPATH=tests $(BIN)/python tools/install_servers.py postgresql pgbouncer mariadb

trino: .venv/has-extras
	@PYTHONPATH=tests $(BIN)/python tools/install_servers.py java trino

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
