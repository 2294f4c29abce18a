#!/usr/bin/env python3
"""Runs the W3C's SHACL test suite through `validate`, with its files unchanged, and compares the whole reports.

Usage: check-shacl-suite.py EHRI_KG SHACL_TESTS_TAR_GZ
"""

import subprocess
import sys
import tarfile
import tempfile
from collections import Counter
from pathlib import Path
from urllib.parse import urlparse
from urllib.request import url2pathname

from shacl_report import SH, Graph, Node

MF = "http://www.w3.org/2001/sw/DataAccess/tests/test-manifest#"
SHT = "http://www.w3.org/ns/shacl-test#"


def file_of(graph: Graph, action: Node, role: str) -> str:
    return url2pathname(urlparse(graph.one(action, SHT + role).value).path)


def fault(binary: Path, manifest: Graph, test: Node, report: Path) -> str | None:
    action, expected = manifest.one(test, MF + "action"), manifest.one(test, MF + "result")
    shapes, data = (file_of(manifest, action, role) for role in ("shapesGraph", "dataGraph"))
    report.unlink(missing_ok=True)
    command: list[str | Path] = [binary, "validate", "--shapes", shapes, "--data", data, "--report", report]
    done = subprocess.run(command, capture_output=True, encoding="utf-8", check=False)
    if expected.value == SHT + "Failure":
        # The suite's failures are all forbidden queries. A refusal for another reason is no pass.
        return None if done.returncode == 2 and "does not allow" in done.stderr else f"no refusal: {done.stderr}"
    conforms = manifest.one(expected, SH + "conforms").value
    if done.returncode != (0 if conforms == "true" else 1):
        return f"status {done.returncode}: {done.stderr}"
    found = Graph(report)
    if found.one(found.report(), SH + "conforms").value != conforms:
        return "the report has the wrong sh:conforms"
    # As the suite prescribes, a message is compared only if the expected report has it.
    messages = {message for result in manifest.values(expected, SH + "result") for message in manifest.messages(result)}
    wanted, got = manifest.results(expected, messages), found.results(found.report(), messages)
    return None if wanted == got else f"missing {list(wanted - got)}, surplus {list(got - wanted)}"


def main() -> int:
    binary, passed, failed = Path(sys.argv[1]).resolve(), Counter[str](), 0
    with tempfile.TemporaryDirectory() as folder, tarfile.open(sys.argv[2]) as archive:
        archive.extractall(folder, filter="data")
        tests = Path(folder).resolve() / "tests"
        for path in sorted(tests.rglob("*.ttl")):
            manifest = Graph(path)
            for test in manifest.subjects(MF + "action"):
                if cause := fault(binary, manifest, test, Path(folder) / "report.ttl"):
                    print(f"FAILED {path.relative_to(tests)}: {cause}")
                    failed += 1
                else:
                    passed[path.relative_to(tests).parts[0]] += 1
    print(f"{passed['core']} of Core and {passed['sparql']} of SPARQL passed, {failed} failed")
    return 1 if failed or not passed else 0


if __name__ == "__main__":
    sys.exit(main())
