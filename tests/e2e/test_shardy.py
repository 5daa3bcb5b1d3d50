"""Propagation agrees with real Shardy on random annotated programs."""

from tests.shardy.compare import compare
from tests.shardy.generate import generate

FEATURES = [
    "}p1",
    "replicated=",
    "unreduced=",
    ":(2)",
    "<@other",
    "<@single",
    "device_ids=[7",
    "!stablehlo.token",
    "sdy.constant",
    "sdy.manual_computation",
    "sdy.named_computation",
    "sdy.propagation_barrier",
    "sdy.reshard",
    "sdy.sharding_group",
    "sdy.sharding_per_value",
    "sdy.sharding_rule",
]
SAMPLE = 150


def test_the_sample_uses_the_whole_annotation_language():
    text = "".join(generate(seed) for seed in range(SAMPLE))
    assert [feature for feature in FEATURES if feature not in text] == []


def test_boundaries_equal_shardys(shardc):
    comparison = compare(shardc, first=0, count=SAMPLE)
    assert comparison.passed, comparison
