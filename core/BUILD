package_group(
    name = "compiler",
    packages = [
        "//core/...",
        "//tests/...",
    ],
)
