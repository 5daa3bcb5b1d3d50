load("@shardc//client/bazel:defs.bzl", "shardc_plan", "shardc_test")

# Makes bazel-bin/matmul.plan.json.
shardc_plan(
    name = "matmul",
    src = "matmul.mlir",
)

# The program that each device of a larger mesh runs.
shardc_plan(
    name = "matmul_on_8",
    src = "matmul.mlir",
    format = "stablehlo",
    mesh = "X=2,Y=4",
)

# Fails if the plan changes. `bazel run //:matmul_test.update` accepts the change.
shardc_test(
    name = "matmul_test",
    src = "matmul.mlir",
    baseline = "matmul.baseline.json",
    max_memory = "1MiB",
)
