# make test-kubernetes  runs t/kubernetes against real etcd, kube-apiserver and
#                       kubectl; KUBERNETES_TESTS="..." picks some
#
# APF::Kubernetes installs the programs from conda-forge, with micromamba.

KUBERNETES_TESTS ?= $(sort $(wildcard t/kubernetes/*.t))

.PHONY: test-kubernetes

test-kubernetes:
	@tools/install-packages build test
	@$(MAKE) prove TEST_JOBS=1 TESTS="$(KUBERNETES_TESTS)"
