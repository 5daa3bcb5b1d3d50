# shellcheck shell=bash
# The linters of `./dev lint`, which sources this file in the checkout's root.

# over PATTERN... -- COMMAND...: runs COMMAND on the files that match, committed or not.
over() {
  local patterns=() files=() file
  while [[ $1 != -- ]]; do
    patterns+=("$1")
    shift
  done
  while IFS= read -r -d '' file; do
    if [[ -f $file ]]; then files+=("$file"); fi
  done < <(git ls-files -z --cached --others --exclude-standard -- "${patterns[@]}")
  if ((${#files[@]} == 0)); then
    echo "no file matches ${patterns[*]}; linting needs a git checkout" >&2
    return 1
  fi
  "${@:2}" "${files[@]}"
}

cc_files=('*.cc' '*.h')
bazel_files=('*BUILD' '*WORKSPACE' '*MODULE.bazel' '*.bzl')
# The native C++ rules are used on purpose: rules_cc would have to be downloaded.
bazel_warnings=-native-cc-binary,-native-cc-library,-native-cc-test,-native-cc-toolchain
bazel_warnings+=,-native-cc-common,-native-cc-info,-function-docstring-args,-function-docstring-return

# Pinned linters are named by path, so that another version on PATH is never taken instead.
pinned() { "${lint_prefix:?}/bin/$1" "${@:2}"; }

lint_clang-format() { over "${cc_files[@]}" -- pinned clang-format --dry-run --Werror; }

lint_buildifier() {
  over "${bazel_files[@]}" -- pinned buildifier -mode=check -lint=warn -warnings="$bazel_warnings"
}

lint_buf() {
  pinned buf lint proto && pinned buf format --diff --exit-code proto &&
    .ci/check-api.sh "${lint_prefix:?}/bin/buf"
}

lint_ruff() { pinned ruff check --quiet && pinned ruff format --quiet --check; }

lint_shellcheck() { over dev .ci/run '*.sh' -- pinned shellcheck --external-sources; }

# The report's scripts are joined into one, so only the whole shows which names are unknown or unused.
lint_biome() {
  local whole status=0
  local biome=(pinned biome lint --config-path=.ci/biome.json --error-on-warnings)
  local names=(correctness/noUndeclaredVariables correctness/noUnusedVariables suspicious/noRedeclare)
  over '*.js' -- "${biome[@]}" "${names[@]/#/--skip=}" || status=1
  whole=$(mktemp --suffix=.js) || return
  cat core/report/*.js >"$whole"
  "${biome[@]}" "${names[@]/#/--only=}" "$whole" || status=1
  rm "$whole"
  return "$status"
}

lint_mypy() {
  python client/python/generate.py || return
  over '*.py' ':!*_test.py' ':!*/test_*.py' ':!*/conftest.py' -- mypy --cache-dir="${cache:?}/mypy"
}

lint_clang-tidy() {
  bazel build --keep_going --show_result=0 --output_groups=clang_tidy \
    --aspects=//bazel:clang_tidy.bzl%clang_tidy \
    --aspects_parameters=executable="$lint_prefix/bin/clang-tidy" //...
}

reformat() {
  over "${cc_files[@]}" -- pinned clang-format -i
  over "${bazel_files[@]}" -- pinned buildifier
  pinned buf format --write proto
  pinned ruff check --quiet --fix-only
  pinned ruff format --quiet
}

# lint [--fix | quick | LINTER...]
lint() {
  local linter failed=()
  if [[ ${1:-} == --fix ]]; then
    reformat
    return
  fi
  local quick=(clang-format buildifier buf ruff shellcheck biome mypy)
  if (($# == 0)); then set -- "${quick[@]}" clang-tidy; fi
  if [[ $* == quick ]]; then set -- "${quick[@]}"; fi
  for linter; do
    declare -F "lint_$linter" >/dev/null || die "unknown linter '$linter'"
    echo "lint: $linter"
    "lint_$linter" || failed+=("$linter")
  done
  if ((${#failed[@]} > 0)); then
    echo "lint: failed: ${failed[*]}" >&2
    return 1
  fi
}
