"""peer.py tarka|maplib WORKLOAD OUTPUT, run beside the inputs.

Both peers map data frames with OTTR templates, so Polars does their reading, joining and removal of repeated rows.
"""

import shutil
import sys
from collections.abc import Iterator
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import polars
from workloads import BASE, CLASSES, INPUTS

Frames = Iterator[tuple[str, Any]]
LINKS = {"Tagged": {"tag": "string"}, "Filed": {"folder": "Folder"}}


def templates() -> str:
    text = f"@prefix : <{BASE}> .\n@prefix ottr: <http://ns.ottr.xyz/0.4/> .\n"
    text += "@prefix xsd: <http://www.w3.org/2001/XMLSchema#> .\n"
    text += "@prefix rdf: <http://www.w3.org/1999/02/22-rdf-syntax-ns#> .\n"
    for name, properties in (CLASSES | LINKS).items():
        typed = [f"{'ottr:IRI' if kind.istitle() else 'xsd:' + kind} ?{key}" for key, kind in properties.items()]
        triples = [f"ottr:Triple(?id, :{key}, ?{key})" for key in properties]
        triples += [f"ottr:Triple(?id, rdf:type, :{name})"] * (name in CLASSES)
        text += f":{name}Template [ ottr:IRI ?id, {', '.join(typed)} ] :: {{ {', '.join(triples)} }} .\n"
    return text


def xml_tables(path: str) -> list[Any]:
    boxes, tags, folders = [], [], []
    for _, node in ElementTree.iterparse(path):
        if node.tag == "box":
            key = node.get("id")
            boxes.append((key, node[0].text, int(node[1].text or 0), node[2].text))
            tags += [(key, tag.text) for tag in node[3]]
            folders += [(key, part.get("id"), part[0].text, int(part[1].text or 0)) for part in node[4]]
            node.clear()
    columns = [["id", *CLASSES["Box"]], ["id", "tag"], ["box", "id", *CLASSES["Folder"]]]
    return [polars.DataFrame(*pair, orient="row") for pair in zip([boxes, tags, folders], columns, strict=True)]


def json_tables(path: str) -> list[Any]:
    boxes = polars.read_json(path).explode("boxes").unnest("boxes")
    folders = boxes.select("folders", box="id").explode("folders").unnest("folders")
    return [boxes, boxes.select("id", tag="tags").explode("tag"), folders]


def tables(workload: str) -> Iterator[tuple[str, str, Any]]:
    """Each template's name, the class of its subjects, and its rows."""
    path = INPUTS[workload]
    if workload == "csv-join":
        readers = polars.read_csv("readers.csv")
        yield "Reader", "Reader", readers
        yield "Loan", "Loan", polars.read_csv(path).join(readers.select("card", reader="id"), on="card")
    elif workload.startswith("csv"):
        visitors = polars.read_csv(path, schema_overrides={"since": polars.Date, "phone": polars.String})
        yield "Visitor", "Visitor", visitors.unique() if workload == "csv-dups" else visitors
    else:
        boxes, tags, folders = json_tables(path) if workload == "json-nested" else xml_tables(path)
        yield "Box", "Box", boxes
        yield "Tagged", "Box", tags
        yield "Filed", "Box", folders.select(id="box", folder="id")
        yield "Folder", "Folder", folders


def frames(workload: str) -> Frames:
    def column(name: str, kind: str) -> Any:
        if not kind.istitle():
            return polars.col(name)
        return (polars.lit(f"{BASE}{kind}/") + polars.col(name).cast(polars.String)).alias(name)

    for template, subject, rows in tables(workload):
        columns = {"id": subject} | (CLASSES | LINKS)[template]
        yield f"{BASE}{template}Template", rows.select(column(*pair) for pair in columns.items())


def run_maplib(data: Frames, output: Path) -> None:
    import maplib

    mapping = maplib.Mapping([templates()])
    for template, frame in data:
        mapping.expand(template, frame, validate_iris=False)
    mapping.write_triples(str(output), format="ntriples")


def run_tarka(data: Frames, output: Path) -> None:
    import tarka_rdf

    library, more = Path("templates.stottr"), Path("more.nt")
    library.write_text(templates())
    for template, frame in data:
        target = more if output.exists() else output
        tarka_rdf.Mapping.ottr([library], [template]).write(frame, str(target), format="ntriples")
        if target == more:
            with more.open("rb") as source, output.open("ab") as sink:
                shutil.copyfileobj(source, sink)


if __name__ == "__main__":
    {"maplib": run_maplib, "tarka": run_tarka}[sys.argv[1]](frames(sys.argv[2]), Path(sys.argv[3]))
