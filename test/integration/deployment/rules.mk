# `make test-deployment` runs the manual's deployment commands against the real programs, on
# loopback. It installs them first, which needs Debian or Ubuntu, and micromamba. CI leaves it out.
.PHONY: test-deployment deployment-packages

DEPLOYMENT_TESTS := $(call test_programs_in,test/integration/deployment)
DEPLOYMENT_PACKAGES += docker-registry minisign
DEPLOYMENT_PACKAGES += slurmctld slurmd slurm-client munge iproute2
DEPLOYMENT_TOOLS ?= $(BUILD)/deployment/tools

$(DEPLOYMENT_TESTS): $(call objects_of,$(wildcard test/tool/support/*.c))
$(BUILD)/test/integration/deployment/fleet: $(call objects_of,$(wildcard test/tool/tune/support/*.c))

deployment-packages:
	.ci/install-packages $(DEPLOYMENT_PACKAGES)

$(DEPLOYMENT_TOOLS)/bin/oras:
	micromamba create --quiet --yes --prefix $(abspath $(DEPLOYMENT_TOOLS)) -c conda-forge oras

test-deployment: $(DEPLOYMENT_TESTS) $(TOOL) $(SHARED) $(FAKE_DRIVER) deployment-packages \
		$(DEPLOYMENT_TOOLS)/bin/oras
	PATH='$(abspath $(BUILD)):$(abspath $(DEPLOYMENT_TOOLS))/bin':"$$PATH" \
		$(RUN_TESTS) $(DEPLOYMENT_TESTS)
