# `make fuzz` needs clang and its sanitiser runtime (on Debian: clang and libclang-rt-dev).
# It builds a copy of the package in .tools/fuzz, and keeps its corpus and any failing input there.
# To run one failing input again: make fuzz-pipeline FUZZ_INPUT=.tools/fuzz/crash-...

.PHONY: fuzz fuzz-kernel fuzz-pipeline

FUZZ := .tools/fuzz
FUZZ_SECONDS ?= 300
FUZZ_INPUT ?= $(FUZZ)/corpus tests/fuzz/seeds

fuzz: fuzz-kernel fuzz-pipeline

# Python's own allocator would hide a read past the end of a small object, and Python frees little at exit.
fuzz-kernel fuzz-pipeline: fuzz-%: $(FUZZ)/built
	PYTHONMALLOC=malloc ASAN_OPTIONS=detect_leaks=0:malloc_context_size=0:quarantine_size_mb=16 \
		LD_PRELOAD="$$($(FUZZ)/venv/bin/python -c 'import atheris; print(atheris.path())')/asan_with_fuzzer.so" \
		$(FUZZ)/venv/bin/python tests/fuzz/fuzz.py $* -dict=tests/fuzz/words.dict -max_len=4096 -timeout=60 \
		-max_total_time=$(FUZZ_SECONDS) -artifact_prefix=$(FUZZ)/ -print_final_stats=1 $(FUZZ_INPUT)

$(FUZZ)/built: pyproject.toml setup.py $(KERNEL) $(shell find logsim -name '*.py' -o -name '*.toml') | install
	$(PYTHON) -m venv $(FUZZ)/venv
	rm -rf $(FUZZ)/source
	mkdir -p $(FUZZ)/source $(FUZZ)/corpus
	tar -c --exclude='*.so' logsim pyproject.toml setup.py MANIFEST.in README.md | tar -x -C $(FUZZ)/source
	CC=clang LDSHARED='clang -shared' CFLAGS='-fsanitize=address,fuzzer-no-link -fno-omit-frame-pointer' \
		$(FUZZ)/venv/bin/pip install --quiet atheris ./$(FUZZ)/source
	$(BIN)/python tests/fuzz/write_samples.py $(FUZZ)/corpus
	touch $@
