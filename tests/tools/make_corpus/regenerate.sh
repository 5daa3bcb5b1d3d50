#!/usr/bin/env bash
# Rewrites every reference program and its .ref.json. The lib_* programs need FLAX_PYTHON, a Python
# with jax 0.9.0, flax 0.12.6, optax 0.2.8 and equinox 0.13.8; without it they are kept as they are.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../../.."
package=tests.tools.make_corpus

./dev python -m $package tests/corpus $package.{seed,llm,moe,vision,rec,sci,manual,edge,scale}
./dev python -m $package tests/hard_cases $package.hard
./dev python -m $package tests/fresh tests.fresh.generate
if [[ -n ${FLAX_PYTHON:-} ]]; then "$FLAX_PYTHON" -m $package tests/corpus $package.lib; fi
./dev python -m tests.tools.reference tests/{corpus,hard_cases,fresh}/*.mlir tests/corpus/*.mlir.gz
