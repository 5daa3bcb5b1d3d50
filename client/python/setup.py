"""The metadata that follows from the generated code. The rest is in pyproject.toml."""

import runpy

from setuptools import setup

generate = runpy.run_path("generate.py")

setup(
    version=generate["write_version"](),
    install_requires=["grpcio>=1.78", f"protobuf>={generate['write_messages']()}"],
)
