# What the other tests here need: all that is installed, and the newest TileLang to run.

$(BUILD)/test/readers/producers/tuning: $(TUNE_SUPPORT)

test-producers: all $(FAKE_DRIVER)
test-producers: export TILELANG_PYTHON = $(abspath $(PRODUCER_PYTHON))
test-producers: export TILELANG_PACKAGES = \
	$(abspath $(PRODUCER_DIR)/packages/tilelang-$(TILELANG_NEWEST))

.PHONY: test-numpy

test-producers: test-numpy

test-numpy: $(TOOL) $(PRODUCER_DIR)/venv/installed
	CC='$(CC)' PYTHONPATH=test/support $(PRODUCER_PYTHON) -B \
		test/readers/producers/numpy_files.py $(TOOL)
