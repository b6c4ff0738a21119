# Needs only Python 3.14. uv, which installs the locked packages, is fetched if it is not on the PATH.
UV := $(or $(shell command -v uv),.tools/bin/uv)
export PATH := $(CURDIR)/.venv/bin:$(PATH)
BIN := .venv/bin

.PHONY: demo ui test test-label-studio test-cluster test-windows lint benchmark install browser

demo: install
	$(BIN)/caivi demo demo
	@echo "To have caivi on your PATH: . $(BIN)/activate"

ui: demo
	$(BIN)/caivi ui --project demo

# There is a worker for each core already, so the libraries' own threads would only wait for one another.
test: lint browser
	OPENBLAS_NUM_THREADS=1 POLARS_MAX_THREADS=1 $(BIN)/pytest --numprocesses auto --maxprocesses 4 --dist loadfile

test-cluster: $(UV)
	$(UV) sync --locked --extra cluster
	tests/cluster/install-servers
	$(BIN)/pytest tests/cluster

test-windows: $(UV)
	UV=$(UV) tests/windows/under-wine -m pytest --noconftest tests/windows

# Label Studio pins its own dependencies, so it gets an environment of its own.
test-label-studio: install
	$(UV) venv --allow-existing --python $(BIN)/python .tools/label-studio
	$(UV) pip install --python .tools/label-studio/bin/python label-studio
	LABEL_STUDIO=.tools/label-studio/bin/label-studio $(BIN)/pytest tests/label_studio

lint: install
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy --num-workers auto
	$(BIN)/lint-imports
	$(BIN)/sqlfluff lint dbt_like_sql caivi_pipeline

benchmark: install
	$(BIN)/python -m benchmarks.speed

# uv compiles the libraries, but not a checkout. Where Python writes no bytecode, each command would compile it again.
install: $(UV)
	$(UV) sync --locked
	$(BIN)/python -m compileall -q --invalidation-mode checked-hash caivi_pipeline

# The page tests drive the system's Chromium, or else one that Playwright downloads.
browser: install
	@command -v chromium >/dev/null || $(BIN)/playwright install chromium

.tools/bin/uv:
	python3 -m venv .tools
	.tools/bin/pip install --quiet uv
