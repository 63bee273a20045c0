PYTHON ?= python3
# Many tests wait for a server or a browser, so two cores keep three workers busy.
WORKERS ?= 3
BIN := .venv/bin
INSTALL := $(BIN)/python -m pip install --quiet --no-compile --disable-pip-version-check -c constraints.txt
SOURCE := comity training/comity_training runners service.py benchmarks
# PyTorch gets one thread, or the workers' threads would spin while they wait for each other.
PYTEST := OMP_NUM_THREADS=1 PATH="$(CURDIR)/$(BIN):$$PATH" \
  COMITY_WEBHOOK_EXAMPLES="$(CURDIR)/.tools/node_modules/@octokit/webhooks-examples" \
  $(BIN)/pytest -q --numprocesses $(WORKERS) --dist loadfile

# Installing skips compilation, so without this every start would compile every library.
unexport PYTHONDONTWRITEBYTECODE

.PHONY: serve check test lint image-test benchmark

serve: .venv/.serving
	$(BIN)/comity serve $(ARGS)

check: lint
	$(PYTEST) --quick $(ARGS)

# Tests that need a missing program (Chromium, npm, micromamba, PostgreSQL) skip and say so.
test: .venv/.developing .tools/.installed
	$(PYTEST) -rfEs $(ARGS)

lint: .venv/.developing
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy $(SOURCE)
	$(BIN)/lint-imports

# As root, with Debian's buildah and mmdebstrap. The checks get a network with only loopback.
image-test: .venv/.developing .tools/.installed
	PATH="$(CURDIR)/$(BIN):$$PATH" tests/image/build.sh .tools/image
	.tools/k8s/bin/bwrap --dev-bind / / --unshare-net $(BIN)/pytest -q tests/image/check.py

benchmark: .venv/.developing
	$(BIN)/python -m benchmarks $(ARGS)

$(BIN)/python:
	$(PYTHON) -m venv .venv

.venv/.serving: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e .
	touch $@

.venv/.developing: pyproject.toml constraints.txt | $(BIN)/python
	$(INSTALL) -e ".[train,dev]"
	touch $@ .venv/.serving

.tools/.installed: Makefile
	mkdir -p .tools
	if command -v npm >/dev/null; then \
	  npm install --silent --ignore-scripts --no-save --prefix .tools @octokit/webhooks-examples@7.6.1; fi
# GitHub's descriptions of its API. Only these files are unpacked, of 440 MB.
	if command -v npm >/dev/null; then mkdir -p .tools/github && cd .tools/github && \
	  unpack() { tar -xOf "$$(npm pack --silent @octokit/$$1)" package/$$2 > $$3; } && \
	  unpack openapi@24.0.0 generated/api.github.com.json rest.json && \
	  unpack openapi-webhooks@12.1.0 generated/api.github.com.json webhooks.json && \
	  unpack graphql-schema@16.0.0 schema.json graphql.json && rm *.tgz; fi
	if command -v micromamba >/dev/null; then \
	  micromamba create -q -y -p "$(CURDIR)/.tools/k8s" -c conda-forge \
	    kubernetes-server kubernetes-client etcd kustomize bubblewrap; fi
	if ! ls /usr/lib/postgresql/*/bin/initdb >/dev/null 2>&1 && command -v micromamba >/dev/null; then \
	  micromamba create -q -y -p "$(CURDIR)/.tools/postgresql" -c conda-forge postgresql; fi
# Unpacked, not installed: installing Debian's package would start a system service.
	if apt-cache show prometheus >/dev/null 2>&1; then \
	  mkdir -p .tools/k8s && cd .tools && apt-get download -qq prometheus && \
	  dpkg-deb --fsys-tarfile prometheus_*.deb | \
	    tar -x -C k8s --strip-components=2 ./usr/bin/promtool ./usr/bin/prometheus && \
	  rm prometheus_*.deb; fi
	touch $@
