# Each target sets up .venv first. They need Python 3.11 or later, and Rust.
PYTHON ?= python3
BIN := .venv/bin
PYTEST := pytest -n 2 --dist loadfile
RUST := Cargo.toml Cargo.lock $(shell find rust -name '*.rs' -o -name Cargo.toml)
INSTALL := $(BIN)/python -m pip install --quiet --constraint constraints.txt

.PHONY: demo test test-lowest test-newest lint bench wheel constraints

demo: .venv/.package
	$(BIN)/ridgematch demo

test: .venv/.package .venv/.group-test
	cargo test --locked -p ridgematch-core
	$(BIN)/$(PYTEST)

# The wheel, with each dependency at the lowest or the newest version that pyproject.toml allows.
test-lowest: RESOLUTION := lowest-direct
test-newest: RESOLUTION := highest
test-lowest test-newest: .venv/.group-build
	rm -rf .venv/$@
	$(BIN)/uv venv --quiet --python $(BIN)/python .venv/$@
	$(BIN)/maturin build --quiet --release --locked --interpreter $(BIN)/python --out .venv/$@/dist
	$(BIN)/uv pip install --python .venv/$@ --resolution $(RESOLUTION) --only-binary :all: \
		--requirements pyproject.toml --extra cluster
	$(BIN)/uv pip install --python .venv/$@ --quiet --group test .venv/$@/dist/*.whl
	.venv/$@/bin/$(PYTEST)

lint: .venv/.package .venv/.group-lint
	$(BIN)/ruff check
	$(BIN)/ruff format --check
	$(BIN)/mypy
	$(BIN)/lint-imports
	$(BIN)/python -m mypy.stubtest --mypy-config-file pyproject.toml ridgematch._core
	$(BIN)/python rust/write_licences.py | diff LICENSE-CRATES -
	cargo fmt --all --check
	cargo clippy --locked --workspace --all-targets -- -D warnings
	cd benches/bozorth3 && cargo fmt --check && cargo clippy --locked -- -D warnings

bench: .venv/.package .venv/.group-bench
	$(BIN)/pytest benches --capture=no --benchmark-columns=min,median,rounds

wheel: .venv/.group-build
	$(BIN)/maturin build --release --sdist --out dist

# Pins the newest version of every Python package that the other targets install.
constraints: .venv/.group-build
	$(BIN)/uv pip compile pyproject.toml --quiet --upgrade --universal --python-version 3.11 \
		--extra cluster --group bench --group lint --group build --no-annotate \
		--custom-compile-command 'make constraints' --output-file constraints.txt

.venv/.created: constraints.txt
	$(PYTHON) -m venv .venv
	$(INSTALL) --upgrade pip
	touch $@

.venv/.package: .venv/.created pyproject.toml $(RUST)
	$(INSTALL) --build-constraint constraints.txt --editable .
	touch $@

.venv/.group-%: .venv/.created pyproject.toml
	$(INSTALL) --group $*
	touch $@
