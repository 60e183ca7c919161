PYTHON ?= python3
BIN := .venv/bin
INSTALLED := .venv/.installed
INSTALLED_DEV := .venv/.installed-dev

.PHONY: example incidents demo test lint screenshot

example: $(INSTALLED)
	$(BIN)/mmee extract demo/example/article.jsonl

incidents: $(INSTALLED)
	mkdir -p runs/incidents
	rm -f runs/incidents/example.db*
	$(BIN)/mmee ingest demo/example/reports --db runs/incidents/example.db
	$(BIN)/mmee query --db runs/incidents/example.db -o runs/incidents/example.html --overwrite
	$(BIN)/mmee query --db runs/incidents/example.db
	@echo "The timeline and the map are in runs/incidents/example.html"

demo: $(INSTALLED_DEV)
	$(BIN)/mmee demo

test: $(INSTALLED_DEV)
	$(BIN)/pytest -q

lint: $(INSTALLED_DEV)
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

screenshot: $(INSTALLED_DEV)
	$(BIN)/python -m demo.screenshot

$(BIN)/python:
	$(PYTHON) -m venv .venv

$(INSTALLED): pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable .
	touch $@

$(INSTALLED_DEV): pyproject.toml | $(BIN)/python
	$(BIN)/pip install --quiet --editable '.[dev]'
	touch $@ $(INSTALLED)
