# make test-wheel           the wheel, by the README and the tutorial; part of test-producers
# make test-wheel-from-git  installs the last commit from a git URL
# make test-wheel-gpu       the README's example for a GPU, and its time beside Liger's own call.
#                           $(FRAMEWORK_PYTHON) must have PyTorch for CUDA
# make test-wheel-gpu WHEEL=FILE
#                           the same with a wheel that was built elsewhere, and no network.
#                           That Python must have liger-kernel too

.PHONY: test-wheel test-wheel-from-git test-wheel-gpu

WHEEL = $(BUILD)/wheels/libtilecache-$(VERSION)-*.whl
IS_WHEEL_GIVEN := $(filter command line,$(origin WHEEL))
AUDITWHEEL := $(PRODUCER_DIR)/packages/auditwheel

# $(call new_user,PYTHON,PACKAGES,DEVICE)
new_user = PYTHONPATH='$(CURDIR)/test/support:$(abspath $(PRODUCER_DIR))/packages/$(2)' \
	$(1) -B test/integration/wheel/new_user.py $(WHEEL) $(3)

$(AUDITWHEEL)/installed: test/integration/wheel/requirements.txt $(PRODUCER_DIR)/venv/installed
	rm -rf $(@D)
	$(PIP_INSTALL) --target $(@D) -r $<
	touch $@

test-producers: test-wheel
test-wheel: wheel $(AUDITWHEEL)/installed $(PRODUCER_DIR)/packages/tilelang-$(TILELANG_NEWEST)/installed
	tag=$$(echo $(WHEEL) | sed 's/.*-//; s/.whl$$//') && \
		PYTHONPATH=$(AUDITWHEEL) $(PRODUCER_PYTHON) -m auditwheel show $(WHEEL) | tr '\n' ' ' | \
		grep -q "consistent with the *following *platform *tag: *\"$$tag\""
	$(call new_user,$(PRODUCER_PYTHON),tilelang-$(TILELANG_NEWEST),cpu)

test-wheel-from-git:
	scratch=$$(mktemp -d) && trap 'rm -rf "$$scratch"' EXIT && $(PYTHON) -m venv "$$scratch" && \
		env -u BUILD "$$scratch/bin/pip" install --quiet 'git+file://$(CURDIR)' && \
		"$$scratch/bin/tilecache" --version && "$$scratch/bin/python" -m tilecache --cmake-path

test-wheel-gpu:
	+if nvidia-smi --list-gpus >/dev/null 2>&1; then \
		$(if $(IS_WHEEL_GIVEN),,$(MAKE) wheel $(PRODUCER_DIR)/packages/operators/installed &&) \
			$(call new_user,$(FRAMEWORK_PYTHON),operators,cuda); \
	else \
		$(SKIP) '$@ needs a GPU'; \
	fi
