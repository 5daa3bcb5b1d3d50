load("//bazel:cc.bzl", "shardc_library")

# The files of each part of the page, which are joined in this order.
PARTS = {
    "page": ["page.html"],
    "script": [
        "plan.js",
        "elements.js",
        "charts.js",
        "tiles.js",
        "collectives.js",
        "breakdown.js",
        "verdict.js",
        "main.js",
    ],
    "style": ["style.css"],
}

# Each lists its bytes for an array in page.cc.
[
    genrule(
        name = part + "_bytes",
        srcs = files,
        outs = [part + ".inc"],
        cmd = "od -An -v -tu1 $(SRCS) | sed 's/[0-9][0-9]*/&,/g' > $@",
    )
    for part, files in PARTS.items()
]

shardc_library(
    name = "page",
    srcs = ["page.cc"] + [part + ".inc" for part in PARTS],
    hdrs = ["page.h"],
    visibility = ["//core/api:__pkg__"],
    deps = ["//core/base"],
)
