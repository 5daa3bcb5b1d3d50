"""Prints how many test cases passed and how many failed, from a directory of reports.

It holds pytest's JUnit files (*.xml) and Bazel's build events (*.json), which name more of them.
"""

import json
import sys
from collections.abc import Iterator
from pathlib import Path
from urllib.parse import unquote, urlparse
from xml.etree import ElementTree


def junit_outcomes(report: Path) -> list[bool]:
    """Whether each case that ran passed."""
    return [
        case.find("failure") is None and case.find("error") is None
        for case in ElementTree.parse(report).iter("testcase")
        if case.find("skipped") is None and case.get("status") != "notrun"
    ]


def bazel_outcomes(events: Path) -> Iterator[bool]:
    for line in events.read_text().splitlines():
        result = json.loads(line).get("testResult")
        if result is None:
            continue
        outcomes = []
        for output in result.get("testActionOutput", []):
            if output["name"] == "test.xml":
                outcomes += junit_outcomes(Path(unquote(urlparse(output["uri"]).path)))
        yield from outcomes
        # A leak, for one, fails a binary after all its cases have passed.
        if result["status"] != "PASSED" and all(outcomes):
            yield False


def main(reports: Path) -> None:
    outcomes = [passed for file in reports.glob("*.xml") for passed in junit_outcomes(file)]
    outcomes += [passed for file in reports.glob("*.json") for passed in bazel_outcomes(file)]
    print(outcomes.count(True), outcomes.count(False))


if __name__ == "__main__":
    main(Path(sys.argv[1]))
