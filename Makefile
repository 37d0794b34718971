PYTHON ?= python3
BIN := .venv/bin
REPORTGEN := $(BIN)/reportgen
OTHER_PYTHON ?= python3.13
PYTEST_FLAGS ?= -q -n auto --dist worksteal

.PHONY: data demo regression pull-request audit credit clinical batch datasets history llm examples
.PHONY: test quick lint wheel-check cross-check lowest-check release-check bench coverage

$(BIN)/python:
	$(PYTHON) -m venv .venv

# One stamp for each extra of pyproject.toml; "demo" needs none.
.venv/has-%: pyproject.toml | $(BIN)/python
	$(BIN)/python -m pip install --quiet --disable-pip-version-check --editable '.$(if $(filter-out demo,$*),[$*])'
	$(BIN)/python -m compileall -q reportgen
	touch $@

.PRECIOUS: .venv/has-%

out/fraud.csv: examples/fraud_data.py | .venv/has-demo
	$(BIN)/python examples/fraud_data.py $@

out/fraud-previous.csv: examples/fraud_data.py | .venv/has-demo
	$(BIN)/python examples/fraud_data.py $@ --model previous

out/llm/tuned.jsonl: examples/language_model.py | .venv/has-demo
	$(BIN)/python examples/language_model.py out/llm

data: out/fraud.csv out/fraud-previous.csv out/credit.csv out/llm/tuned.jsonl

demo: .venv/has-demo out/fraud.csv
	$(REPORTGEN) build out/fraud.csv --title 'Model evaluation (synthetic data)' --slice channel \
		-o out/demo.html -o out/demo.pdf

pull-request: .venv/has-demo out/fraud.csv out/fraud-previous.csv
	$(REPORTGEN) build out/fraud.csv --baseline out/fraud-previous.csv --config examples/pull_request/gates.toml \
		-o out/pull-request.html -o out/comment.md -o out/gates.xml

audit: .venv/has-demo out/fraud.csv
	$(REPORTGEN) build out/fraud.csv --config examples/audit/audit.toml -o out/audit.pdf
	$(REPORTGEN) verify out/audit.pdf out/fraud.csv

out/credit.csv out/credit-development.csv out/clinic.csv: examples/validation_data.py | .venv/has-demo
	$(BIN)/python examples/validation_data.py out

# The model fails its gate on calibration, as the validator's conclusion says, and that is exit status 1.
credit: .venv/has-demo out/credit.csv
	$(REPORTGEN) build out/credit.csv --config examples/credit/validation.toml \
		-o out/credit.pdf -o out/credit.html || [ $$? -eq 1 ]
	$(REPORTGEN) verify out/credit.pdf out/credit.csv --reference out/credit-development.csv

clinical: .venv/has-demo out/clinic.csv
	$(REPORTGEN) build out/clinic.csv --config examples/clinical/validation.toml -o out/clinical.pdf -o out/clinical.html
	$(REPORTGEN) verify out/clinical.pdf out/clinic.csv

regression: .venv/has-examples
	$(BIN)/python examples/diabetes.py out
	$(REPORTGEN) build out/diabetes.csv --baseline out/diabetes-tree.csv --slice sex \
		-o out/regression.html -o out/regression.pdf

history: .venv/has-demo
	$(BIN)/python examples/releases.py out/releases
	$(REPORTGEN) history out/releases/*.json -o out/history.html -o out/history.pdf

llm: .venv/has-demo out/llm/tuned.jsonl
	$(REPORTGEN) build out/llm/tuned.jsonl --baseline out/llm/base.jsonl --slice doc.topic --show doc.question \
		--title 'Model evaluation (synthetic data)' -o out/llm.html -o out/llm.pdf

batch: .venv/has-examples
	$(BIN)/python examples/many_models.py out
	$(REPORTGEN) batch --manifest out/four-models/manifest.csv -o out/four-models-site --pdf
	$(REPORTGEN) batch out/knn --positive 8 --sweep k -o out/knn-site

datasets: .venv/has-examples
	$(BIN)/python examples/models_by_datasets.py out
	$(REPORTGEN) batch 'out/benchmark/{model}/{dataset}/seed{repeat}.csv' -o out/benchmark-site

examples: demo regression pull-request audit credit clinical batch datasets history llm
	$(BIN)/python examples/real_models.py out
	$(BIN)/python examples/digits.py out

test: .venv/has-test
	$(BIN)/python -m compileall -q reportgen
	$(BIN)/python -m pytest $(PYTEST_FLAGS)

quick: .venv/has-test
	$(BIN)/python -m pytest $(PYTEST_FLAGS) -m 'not slow'

lint: .venv/has-lint .venv/has-test
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

# Installs a wheel outside the checkout, and makes a PDF with it.
wheel-check: out/fraud.csv
	PYTHON=$(PYTHON) .ci/check-wheel out/fraud.csv

# Builds reports here, and verifies them and the released ones on another Python and NumPy.
cross-check: .venv/has-demo
	.ci/cross-check $(OTHER_PYTHON)

# Runs the tests with every dependency at its lower bound.
lowest-check:
	$(PYTHON) -m venv --clear .tools/lowest
	sed -n '/^dependencies/,/^test/s/.*"\([a-z0-9-]*\)>=\([0-9.]*\)".*/\1==\2/p' pyproject.toml > .tools/lowest/pins.txt
	.tools/lowest/bin/python -m pip install --quiet --constraint .tools/lowest/pins.txt --editable '.[test]'
	.tools/lowest/bin/python -m pytest $(PYTEST_FLAGS)

# Builds reports with each earlier release, on seeded mixes of options, and verifies them with this code.
release-check: .venv/has-test
	PYTHONPATH=tests $(BIN)/python -m earlier_releases $(MIXES)

bench: .venv/has-demo
	$(BIN)/python -m compileall -q reportgen
	$(BIN)/python tests/benchmarks/run.py $(BENCH)

# Simulates the coverage of intervals and the false alarms of findings, for docs/methods.md.
coverage: .venv/has-demo
	PYTHONPATH=tests $(BIN)/python -m simulations.run $(COVERAGE)
