PYTHON ?= python3
BIN := .venv/bin
READY := .venv/.ready
# Three workers keep two cores busy while tests wait for servers. One thread each, or their libraries fight.
# Without bytecode, each command that a test starts would compile the project again.
PYTEST := PYTHONDONTWRITEBYTECODE= OMP_NUM_THREADS=1 $(BIN)/pytest -n 3 --dist worksteal

.PHONY: demo test test-postgres lint setup lock

demo: $(READY)
	$(BIN)/pairjury demo

test: $(READY) .venv/.browser
	$(PYTEST)

# The tests that use the database, again on PostgreSQL.
test-postgres: $(READY) .venv/.browser
	$(PYTEST) --postgres tests/site

lint: $(READY)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports --no-logo

setup: $(READY)

$(READY): pyproject.toml requirements.txt
	$(PYTHON) -c 'import sys; sys.exit(sys.version_info < (3, 11) and "pairjury needs Python 3.11 or newer: make PYTHON=python3.11")'
	$(PYTHON) -m venv .venv
	$(BIN)/pip install --quiet --constraint requirements.txt --editable '.[dev]'
	scripts/install_parser.sh .venv
	touch $@

.venv/.browser: | $(READY)
	command -v chromium-headless-shell || command -v chromium || command -v chromium-browser || \
		$(BIN)/playwright install chromium || \
		echo "Chromium could not be installed, so the browser tests will not run."
	touch $@

# Pin what is installed. A local suffix such as +cpu exists on one platform only.
lock:
	{ echo "# The versions that make installs. Rewrite with: make lock"; \
	  $(BIN)/pip freeze --exclude-editable --exclude en_core_web_sm | sed 's/+cpu$$//'; } > requirements.txt
