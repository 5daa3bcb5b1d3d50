load("//core:stages.bzl", "shardc_stage", "stage_tests")

shardc_stage(
    name = "cost",
    hdrs = [
        "calibration/chips.h",
        "calibration/fit.h",
        "calibration/measurement.h",
        "estimate.h",
        "hardware/hardware.h",
        "hardware/machine.h",
        "op_facts.h",
        "placement.h",
        "schedule/schedule.h",
        "time.h",
        "timeline/outline.h",
        "timeline/quick_peak.h",
        "timeline/saved.h",
        "timeline/tasks.h",
        "timeline/timeline.h",
        "trip_count.h",
        "work.h",
    ],
    uses = [
        "base",
        "ir",
        "ops",
    ],
)

stage_tests(
    name = "tests",
)
