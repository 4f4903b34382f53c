# K8S=1.22.4 picks the Kubernetes version of the throwaway control plane.

# A cluster test mostly waits, so more of them run at once than there are cores.
RUST_TEST_THREADS ?= 12
export RUST_TEST_THREADS

.PHONY: test demo lint

test:
	cargo test --locked --no-fail-fast

demo:
	cargo build --locked --bins --examples
	@cargo run --locked --quiet --example demo

lint:
	cargo fmt --all --check
	cargo clippy --locked --all-targets -- -D warnings
	git grep -lzE '^#!.*[/ ](ba)?sh$$' -- ':!*.md' ':!*.rs' | xargs -0 shellcheck
