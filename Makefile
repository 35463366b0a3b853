PYTHON ?= python3
VENV ?= .venv
BIN := $(VENV)/bin
# The build that the project is tested with. On Linux, PyPI's is the CUDA build, of several GB.
TORCH ?= torch==2.13.0
RUNTIME ?= cpu
# The tests run in this many processes, or with 0 in pytest's own. Files go out whole and in order, so that one worker
# trains the demo while the other tests the export.
WORKERS ?= 2
PYTEST := pytest --numprocesses $(WORKERS) --dist loadfile --no-loadscope-reorder

PEERS := .venv-peers
# The tests run onnxruntime-gpu on stub CUDA libraries. It overwrites onnxruntime, so it has a folder of its own.
GPU_PACKAGE := $(if $(filter Linux-x86_64,$(shell uname -s)-$(shell uname -m)),onnxruntime-gpu)
LOWEST ?= .venv-lowest

.PHONY: install demo test test-lowest lint peers speed check-cuda

install: $(VENV)/installed-$(RUNTIME)

$(VENV)/installed-$(RUNTIME): pyproject.toml setup.py $(wildcard csrc/*)
	$(PYTHON) -m venv $(VENV)
	$(BIN)/pip install --quiet "$(TORCH)"
	$(BIN)/pip install --quiet --editable ".[$(RUNTIME),train,serve,ray,syntax,dev]"
	touch $@

demo: install
	$(BIN)/ave-demo

test: install $(addprefix $(VENV)/,$(GPU_PACKAGE))
	$(BIN)/$(PYTEST)

test-lowest: $(LOWEST)/installed $(addprefix $(LOWEST)/,$(GPU_PACKAGE))
	$(LOWEST)/bin/$(PYTEST) $(TESTS)

$(VENV)/onnxruntime-gpu: | $(VENV)/installed-$(RUNTIME)
$(LOWEST)/onnxruntime-gpu: | $(LOWEST)/installed
$(VENV)/onnxruntime-gpu $(LOWEST)/onnxruntime-gpu:
	$(@D)/bin/pip install --quiet --no-deps --target $@ \
		onnxruntime-gpu==$$($(@D)/bin/python -c "import onnxruntime; print(onnxruntime.__version__)")

# uv keeps the PyTorch that pip installed, so TORCH must be the lower bound. The kernels are built with the lowest Cython.
$(LOWEST)/installed: pyproject.toml setup.py $(wildcard csrc/*)
	$(PYTHON) -m venv --clear $(LOWEST)
	$(LOWEST)/bin/pip install --quiet --no-deps "$(TORCH)" uv
	$(LOWEST)/bin/uv pip install --quiet --python $(LOWEST) --resolution lowest-direct --requirement pyproject.toml \
		$(addprefix --extra ,$(RUNTIME) train serve ray syntax dev)
	$(LOWEST)/bin/pip install --quiet --no-deps --no-build-isolation --editable .
	touch $@

lint: install
	$(BIN)/ruff check .
	$(BIN)/ruff format --check .
	$(BIN)/mypy
	$(BIN)/lint-imports

peers: $(PEERS)/installed

$(PEERS)/installed: benchmarks/peers/requirements.txt
	$(PYTHON) -m venv $(PEERS)
	$(PEERS)/bin/pip install --quiet "$(TORCH)"
	$(PEERS)/bin/pip install --quiet --requirement $<
	touch $@

speed: install peers
	$(BIN)/python -m benchmarks.speed $(or $(DATA),$(error Name the folder of the public sets: make speed DATA=FOLDER)) $(OPTIONS)

# onnxruntime and onnxruntime-gpu overwrite each other, so CUDA gets an environment of its own.
# The demo that the tests train is the model that is timed.
check-cuda:
	@if nvidia-smi >/dev/null 2>&1; then \
		$(MAKE) install RUNTIME=gpu VENV=.venv-gpu && mkdir -p runs \
		&& .venv-gpu/bin/pytest --basetemp runs/check-cuda tests/runtime/model/sessions/test_cuda.py \
		&& .venv-gpu/bin/python -m benchmarks.cuda_speed runs/check-cuda/demo/model \
		$(if $(DATA),&& $(MAKE) speed RUNTIME=gpu VENV=.venv-gpu OPTIONS="--device cuda"); \
	else \
		echo "Skipped: nvidia-smi finds no NVIDIA GPU, so CUDA can be neither tested nor timed."; \
	fi
