#!/usr/bin/env python3
"""Checks `schema` and `split` on real data, against independent tools.

    scripts/check-schema.py BINARY SHARED [--speed]

SHARED holds wikidata/ and portal/real/. Needs the package jsonschema; --speed also needs polars and
polars-genson, gzip, a release build and 1 GB in the temporary folder.
"""

import argparse
import gzip
import importlib
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path
from typing import Any

Check = tuple[str, bool]
MB = 1_000_000
TERMS = ("labels", "descriptions", "aliases")
Q42_DRIFT = {"pageid", "ns", "title", "lastrevid", "modified", "url", "id"}
PEER = """
import sys, polars, polars_genson
rows = polars.read_csv(sys.argv[1], has_header=False, separator="\\x1f", quote_char=None, new_columns=["json"])
assert rows.genson.infer_json_schema("json")["properties"]
"""
# A child starts with its parent's peak memory, so a small process in between does the measuring.
METER = """
import os, sys
quiet = [(os.POSIX_SPAWN_OPEN, 1, os.devnull, os.O_WRONLY, 0)]
_, status, usage = os.wait4(os.posix_spawnp(sys.argv[1], sys.argv[1:], os.environ, file_actions=quiet), 0)
print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss * 1024)
sys.exit(status != 0)
"""


def run(*command: str | Path, status: int = 0) -> str:
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    if done.returncode != status:
        sys.exit(f"{' '.join(map(str, command))} gave status {done.returncode}, not {status}\n{done.stderr}")
    return done.stdout


def cost(*command: str | Path) -> tuple[float, float]:
    """The least CPU seconds and the greatest peak in MB, of three runs."""
    runs = [[float(word) for word in run(sys.executable, "-S", "-c", METER, *command).split()] for _ in range(3)]
    return min(seconds for seconds, _ in runs), max(peak for _, peak in runs) / MB


def validator(schema: str) -> Any:
    kind = importlib.import_module("jsonschema").Draft202012Validator
    kind.check_schema(json.loads(schema))
    return kind(json.loads(schema))


def read_lines(path: Path) -> list[Any]:
    return [json.loads(line) for line in path.read_bytes().splitlines()]


def check_schema(binary: Path, dump: Path, entities: list[Any]) -> Iterator[Check]:
    schema = run(binary, "schema", "infer", dump)
    size, valid = len(json.dumps(json.loads(schema), separators=(",", ":"))), validator(schema).is_valid
    yield f"the schema has {size} bytes as compact JSON", size < 20_000
    accepted = sum(map(valid, entities))
    yield f"it accepts {accepted} of {len(entities)} entities", accepted == len(entities)
    for label in (5, {"language": "en", "value": 5}):
        yield f"it rejects the label {label}", not valid({**entities[0], "labels": {"en": label}})
    Path("reversed.jsonl").write_text("".join(json.dumps(entity) + "\n" for entity in reversed(entities)))
    yield "the reverse order gives the same schema", run(binary, "schema", "infer", "reversed.jsonl") == schema

    Path("schema.json").write_text(schema)
    q42, lexeme = dump.with_name("wd_Q42.json"), dump.with_name("wd_L3354.json")
    lines = run(binary, "schema", "diff", "schema.json", q42, status=1).splitlines()
    named = {line.split(":")[0].split(".")[-1] for line in lines}
    yield f"Q42 drifts in {len(lines)} lines, at {', '.join(sorted(named))}", named == Q42_DRIFT
    for file in (q42, lexeme):
        run(binary, "schema", "harden", "schema.json", file)
        is_clean = not run(binary, "schema", "diff", "schema.json", file, dump)
        is_valid = validator(Path("schema.json").read_text()).is_valid(json.loads(file.read_bytes()))
        yield f"{file.name} is clean and valid after hardening", is_clean and is_valid

    Path("starter.shexml").write_text(run(binary, "schema", "template", dump.with_name("five-entities.json.bz2")))
    graph = run(binary, "map", "-m", "starter.shexml", "-f", "nt")
    yield "the starter mapping gives five records", graph.count("vocabulary/Record> .") == 5


def check_split(binary: Path, dump: Path, entities: list[Any]) -> Iterator[Check]:
    run(binary, "split", dump, "--language", "all", "--out", "all")
    for kind in TERMS:
        expected = {(key, entity["id"]): term for entity in entities for key, term in entity[kind].items()}
        found = {
            (key if key == file.stem else "elsewhere", entity["id"]): term
            for file in Path("all").iterdir()
            for entity in read_lines(file)
            for key, term in entity.get(kind, {}).items()
        }
        yield f"each of {len(expected)} {kind} is in its language's file", found == expected
    claims = [(entity["id"], entity["claims"]) for entity in read_lines(Path("all/claims.jsonl"))]
    yield "the statements are whole", claims == [(entity["id"], entity["claims"]) for entity in entities]
    links = sum(len(entity.get("sitelinks", {})) for file in Path("all").iterdir() for entity in read_lines(file))
    yield f"{links} sitelinks are written", links == sum(len(entity.get("sitelinks", {})) for entity in entities)


def check_speed(binary: Path, shared: Path, dump: Path) -> Iterator[Check]:
    records = gzip.decompress((shared / "portal/real/institutions.jsonl.gz").read_bytes())
    Path("200.jsonl").write_bytes(records * (200 * MB // len(records) + 1))
    ours, peak = cost(binary, "schema", "infer", "200.jsonl")
    theirs, their_peak = cost(sys.executable, "-c", PEER, "200.jsonl")
    yield f"200 MB take {ours:.2f} CPU s; polars-genson {theirs:.2f} s, {their_peak:.0f} MB", ours <= theirs / 2
    yield f"200 MB take {peak:.0f} MB", peak < 100
    seconds, tenfold = cost(
        "sh", "-c", 'for _ in 0 1 2 3 4 5 6 7 8 9; do cat 200.jsonl; done | "$0" schema infer -', binary
    )
    yield f"2 GB through a pipe take {tenfold:.0f} MB and {seconds:.1f} CPU s", tenfold < peak + 16

    lines = [line.rstrip(b",") for line in gzip.decompress(dump.read_bytes()).splitlines()[1:-1]]
    Path("dump.json.gz").write_bytes(gzip.compress(b"[\n" + b",\n".join(lines * 10) + b"\n]\n", 6))
    unpacking, _ = cost("gzip", "-dc", "dump.json.gz")
    splitting, peak = cost(binary, "split", "dump.json.gz", "--language", "en", "--out", "en")
    yield (
        f"splitting takes {splitting:.2f} CPU s, {peak:.0f} MB; gzip -dc {unpacking:.2f} s",
        splitting < 1.5 * unpacking,
    )


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("binary", type=Path)
    parser.add_argument("shared", type=Path)
    parser.add_argument("--speed", action="store_true")
    arguments = parser.parse_args()
    binary, shared = arguments.binary.resolve(), arguments.shared.resolve()
    dump = shared / "wikidata/1000-entities.json.gz"
    entities = json.loads(gzip.decompress(dump.read_bytes()))
    groups = [check_schema(binary, dump, entities), check_split(binary, dump, entities)]
    if arguments.speed:
        groups.append(check_speed(binary, shared, dump))
    results = []
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        for name, passed in (check for group in groups for check in group):
            print("ok    " if passed else "FAILED", name, flush=True)
            results.append(passed)
    print(f"{sum(results)} passed, {results.count(False)} failed")
    return int(not all(results))


if __name__ == "__main__":
    sys.exit(main())
