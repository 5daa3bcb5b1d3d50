#!/usr/bin/env bash
# run.sh WORK SECONDS [FUZZERS]: what `./dev fuzz` does once the binaries are built.
# Each fuzzer keeps its corpus in WORK/NAME, and leaves an input that fails as WORK/NAME-crash-*.
# shellcheck disable=SC2329  # The seed_ functions are called by name.
set -euo pipefail
cd "$(dirname "${BASH_SOURCE[0]}")/../.."
work=$1 seconds=$2
shift 2
if (($# == 0)); then set -- stablehlo shard typed specs hlo; fi

seed_stablehlo() {
  bazel-bin/tests/random/random --write --count 600 --out "$1"
  cp tests/hard_cases/*.mlir tests/corpus/{edge,seed}_*.mlir core/formats/testdata/*.mlir "$1"
}

seed_shard() { cp tests/mlir_mesh/*.mlir core/formats/shard/testdata/*.mlir "$1"; }

seed_typed() {
  local file
  seed_stablehlo "$1"
  seed_shard "$1"
  for file in "$1"/*.mlir; do
    bazel-bin/client/shardc convert "$file" --format binary >"$file.pb" 2>/dev/null || rm "$file.pb"
    rm "$file"
  done
  # Messages that are concatenated are merged.
  for file in "$1"/random_*0.mlir.pb; do
    protoc -I proto --encode=shardc.v1.CompileRequest shardc/v1/service.proto \
      <tests/fuzz/hardware.txtpb >>"$file"
  done
  cp examples/*.json "$1"
}

seed_specs() { cp tests/fuzz/specs/* "$1"; }

seed_hlo() { cp tests/compiled/*.hlo "$1"; }

status=0
for name in "$@"; do
  if ! declare -F "seed_$name" >/dev/null; then
    echo "unknown fuzzer '$name'; choose stablehlo, shard, typed, specs or hlo" >&2
    exit 2
  fi
  rm -rf "${work:?}/$name.seeds"
  mkdir -p "$work/$name" "$work/$name.seeds"
  "seed_$name" "$work/$name.seeds"
  # Small inputs run many times as fast. Only the samples of every op and HLO may be longer.
  find "$work/$name.seeds" -type f -size +2000c ! -name 'every_op*' ! -name '*.hlo' -delete
  options=(-max_len=26000 -entropic_scale_per_exec_time=1)
  if [[ $name == specs ]]; then options=(--specs -max_len=400); fi
  if [[ $name == hlo ]]; then options+=(--hlo -max_len=34000); fi
  echo "== $name"
  # The prebuilt protobuf and Abseil do not keep ASan's marks on their containers up to date.
  ASAN_OPTIONS=detect_container_overflow=0:allow_user_poisoning=0 \
    "$work/fuzz" "${options[@]}" -max_total_time="$seconds" \
    -timeout=30 -verbosity=0 -print_final_stats=1 -artifact_prefix="$work/$name-" \
    "$work/$name" "$work/$name.seeds" || status=1
done
exit "$status"
