# What tuning.c needs: the tool, and the newest TileLang to run.

$(BUILD)/test/producers/tuning: $(TUNE_SUPPORT)

test-producers: $(TOOL)
test-producers: export TILELANG_PYTHON = $(abspath $(PRODUCER_PYTHON))
test-producers: export TILELANG_PACKAGES = \
	$(abspath $(PRODUCER_DIR)/packages/tilelang-$(TILELANG_NEWEST))
