#!/usr/bin/env python3
"""Opens the validation report in Chromium, with hostile text in the graph, and checks the page that it builds.

Usage: check-report-page.py EHRI_KG. Needs chromium on PATH.
"""

import os
import subprocess
import sys
import tempfile
from html.parser import HTMLParser
from pathlib import Path

HOSTILE = "</td></table><script>document.title='run'</script><img src=x onerror=alert(1)>&amp;"
UNIT = "http://lod.ehri-project-test.eu/units/a'onclick='x&lt"
PLANTED = f"""
<{UNIT}/alternateIDs/1> a rico:Identifier ; rico:textualValue "{HOSTILE}"@en ; rico:isOrWasIdentifierOf <{UNIT}> .
<javascript:alert(1)> a rico:Language .
"""
FLAGS = """--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking
--disable-component-update --disable-sync --dump-dom"""


class Page(HTMLParser):
    def __init__(self) -> None:
        super().__init__()
        self.tags: set[str] = set()
        self.attributes: list[tuple[str, str | None]] = []
        self.texts: list[str] = []

    def handle_starttag(self, tag: str, attrs: list[tuple[str, str | None]]) -> None:
        self.tags.add(tag)
        self.attributes += attrs

    def handle_data(self, data: str) -> None:
        self.texts.append(data.strip())


def report(binary: Path, folder: Path) -> Page:
    subprocess.run([binary, "convert", "--all", "--sample"], cwd=folder, capture_output=True, check=True)
    with (folder / "kg" / "holdings.ttl").open("a", encoding="utf-8") as holdings:
        holdings.write(PLANTED)
    subprocess.run([binary, "validate", "--all"], cwd=folder, capture_output=True, check=False)
    as_root = ["--no-sandbox"] if hasattr(os, "geteuid") and os.geteuid() == 0 else []
    address = (folder / "kg" / "validationResults.html").as_uri()
    command = ["chromium", *FLAGS.split(), *as_root, f"--user-data-dir={folder / 'profile'}", address]
    page = Page()
    page.feed(subprocess.run(command, capture_output=True, encoding="utf-8", check=True, timeout=300).stdout)
    return page


def main() -> int:
    with tempfile.TemporaryDirectory() as folder:
        page = report(Path(sys.argv[1]).resolve(), Path(folder))
    links = [value for name, value in page.attributes if name == "href"]
    checks = {
        "the verdict is shown": "The graph has 2 violations at 2 nodes." in page.texts,
        "the source is shown": "Source: the graph in kg, built from the sample" in page.texts,
        "properties with no shape are named": "skos:prefLabel" in page.texts,
        "violations are grouped by cause": "rico:name is missing" in page.texts,
        "classes and their fields are shown": {"ehri:RecordSet", "rico:title", "100.0%"} <= set(page.texts),
        "a part links to its record, and nothing else is a link": links
        == ["https://portal.ehri-project.eu/units/a'onclick='x&lt"],
        "hostile text is shown as it is": HOSTILE in page.texts and "javascript:alert(1)" in page.texts,
        "nothing runs or is fetched": not page.tags & {"script", "img", "link", "iframe"}
        and not any(name.startswith("on") or name == "src" for name, _ in page.attributes),
    }
    failed = [name for name, holds in checks.items() if not holds]
    for name in failed:
        print(f"FAILED {name}")
    print(f"{len(checks) - len(failed)} passed, {len(failed)} failed")
    return 1 if failed else 0


if __name__ == "__main__":
    sys.exit(main())
