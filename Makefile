PYTHON ?= python3
LIGHT := .venv-demo/bin
FULL := .venv/bin

.PHONY: demo test lab export model irony-model english-words site

demo: $(LIGHT)/.installed
	$(LIGHT)/irostereo demo

# Two processes of one thread each finish sooner than one process of two.
test: export OMP_NUM_THREADS = 1
test: export PATH := $(CURDIR)/$(FULL):$(PATH)
test: $(FULL)/.installed
	$(FULL)/ruff check .
	$(FULL)/ruff format --check benchmarks tests
	$(FULL)/mypy
	cache=$$(mktemp -d) && trap 'rm -rf "$$cache"' EXIT && IROSTEREO_CACHE=$$cache $(FULL)/nbdev_test --n_workers 2
	$(FULL)/pytest -q -n 2 --dist loadfile

lab: $(FULL)/.installed
	$(FULL)/jupyter lab nbs/index.ipynb

export: $(FULL)/.installed
	$(FULL)/nbdev_export
	$(FULL)/nbdev_clean

model: $(LIGHT)/.installed
	$(LIGHT)/irostereo train $(or $(IROSTEREO_DATA),corpora)/pan22-train/en --out irostereo/resources/pan22.irostereo

irony-model: $(FULL)/.installed
	$(FULL)/python -c 'from irostereo.models.irony.recipe import rebuild; rebuild("irostereo/resources/irony.irostereo")'

english-words: $(FULL)/.installed
	$(FULL)/python -c 'from irostereo.encoders.english_words import TABLE, distil; distil(TABLE)'

# Without Quarto, nbdev would start an installer under sudo. nbdev_docs would overwrite the README.
# The site holds only the notebooks, so a link to a Markdown page becomes that page's name.
site: export PATH := $(CURDIR)/$(FULL):$(PATH)
site: $(FULL)/.installed
	@command -v quarto > /dev/null || { echo "The site needs Quarto: https://quarto.org" >&2; exit 1; }
	$(FULL)/nbdev_proc_nbs
	find _proc -name '*.ipynb' -exec perl -pi -e 's{\[([^][]+)\]\((?:\.\./)+([\w/-]+\.md)[^)]*\)}{$$1 (`$$2`)}g' {} +
	quarto render _proc
	rm -rf _docs && mv _proc/_docs _docs

$(LIGHT)/.installed: pyproject.toml
	$(PYTHON) -m venv .venv-demo
	$(LIGHT)/pip install --quiet --editable .
	touch $@

$(FULL)/.installed: pyproject.toml constraints.txt
	$(PYTHON) -m venv .venv
	$(FULL)/pip install --quiet --no-compile --constraint constraints.txt --editable ".[papers,cluster,dev]"
	touch $@
