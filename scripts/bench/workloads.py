"""Five workloads of made-up archive data, described once for ehri-kg and for its peers."""

import csv
import json
import random
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any
from xml.sax.saxutils import escape

BASE = "http://example.org/"
NAMES = ["csv-wide", "csv-dups", "csv-join", "json-nested", "xml-nested"]
INPUTS = {
    "csv-wide": "wide.csv",
    "csv-dups": "dups.csv",
    "csv-join": "loans.csv",
    "json-nested": "boxes.json",
    "xml-nested": "boxes.xml",
}

# For each class, its properties: a name, and an XSD datatype or the class that it links to.
CLASSES = {
    "Visitor": {
        "name": "string",
        "mail": "string",
        "town": "string",
        "region": "Region",
        "visits": "integer",
        "since": "date",
        "member": "boolean",
        "phone": "string",
        "street": "string",
    },
    "Reader": {"name": "string"},
    "Loan": {"days": "integer", "reader": "Reader"},
    "Box": {"title": "string", "year": "integer", "note": "string"},
    "Folder": {"label": "string", "sheets": "integer"},
}
PHRASES = [
    'Stamped "received" on the back of every second sheet, in violet ink.',
    "Überprüfung der Bestände nach dem Umzug in das größere Gebäude.",
    "Spis sporządzono ręcznie; część kart zaginęła w czasie powodzi.",
    "Переписка с городской управой о ремонте читального зала.",
    "Receipts & ledgers <undated>, tied with tape and kept flat.\nSee also the index.",
    "רשימת התיקים הועתקה מחדש בשנה שעברה.",
]

HEAD = f"PREFIX : <{BASE}>\nPREFIX xsd: <http://www.w3.org/2001/XMLSchema#>\n" + "".join(
    f"PREFIX {name}: <{BASE}{name}/>\n" for name in [*CLASSES, "Region"]
)


class Maker:
    def __init__(self, seed: int) -> None:
        self.random = random.Random(seed)
        letters = [consonant + vowel for consonant in "bdgklmnprstvz" for vowel in "aeiou"]
        self.words = ["".join(self.random.choices(letters, k=self.random.randint(2, 4))) for _ in range(20_000)]

    def number(self, below: int) -> int:
        return int(self.random.random() * below)

    def word(self) -> str:
        return self.words[self.number(len(self.words))]

    def title(self) -> str:
        return f"{self.word()} {self.word()}".title()

    def visitor(self, key: int) -> list[object]:
        since = f"{1980 + self.number(45)}-{1 + self.number(12):02}-{1 + self.number(28):02}"
        contact = [self.title(), f"{self.word()}.{key}@example.org", self.word().title(), f"R{self.number(150)}"]
        habits = [self.number(90), since, "true" if self.number(2) else "false"]
        return [key, *contact, *habits, f"+00 {self.number(10**9):09}", f"{self.title()} Road, {self.number(200)}"]

    def box(self, key: int) -> dict[str, Any]:
        folders = [
            {"id": f"{key}-{at}", "label": self.title(), "sheets": self.number(300)} for at in range(1 + self.number(3))
        ]
        note = " ".join([self.title(), *self.random.sample(PHRASES, 1 + self.number(4))])
        tags = [f"{self.word()}{at}" for at in range(1 + self.number(5))]
        fields = {"id": f"b{key}", "title": self.title(), "year": 1850 + self.number(150), "note": note}
        return fields | {"tags": tags, "folders": folders}


def write_csv(path: Path, header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    with path.open("w", newline="", encoding="utf-8") as file:
        writer = csv.writer(file, lineterminator="\n")
        writer.writerow(header)
        writer.writerows(rows)


def write_text(path: Path, parts: Iterable[str]) -> None:
    with path.open("w", encoding="utf-8") as file:
        file.writelines(parts)


def xml(name: str, value: object) -> str:
    if isinstance(value, list):
        return f"<{name}>{''.join(xml(name[:-1], item) for item in value)}</{name}>"
    if isinstance(value, dict):
        inner = "".join(xml(key, item) for key, item in value.items() if key != "id")
        return f'<{name} id="{value["id"]}">{inner}</{name}>'
    return f"<{name}>{escape(str(value))}</{name}>"


def listed(opening: str, items: Iterable[str], between: str, closing: str) -> Iterator[str]:
    yield opening
    for position, item in enumerate(items):
        yield between + item if position else item
    yield closing


def shape(kind: str, rows: str, subject: str = "id", more: str = "") -> str:
    def value(name: str, target: str) -> str:
        read = f"[{rows}.{name}]"
        return f"{target}:{read}" if target.istitle() else read if target == "string" else f"{read} xsd:{target}"

    statements = " ; ".join(f":{name} {value(name, target)}" for name, target in CLASSES[kind].items())
    return f":{kind} {kind}:[{rows}.{subject}] {{ a :{kind} ; {statements} {more} }}\n"


def fields(names: Iterable[str]) -> str:
    return " ".join(f"FIELD {name} <{name}>" for name in names)


def mapping(name: str) -> str:
    head = f"{HEAD}SOURCE s <{INPUTS[name]}>\n"
    if name == "csv-join":
        return (
            f"{head}SOURCE t <readers.csv>\nITERATOR loans <csvperrow> {{ {fields(['id', 'card', 'days'])} }}\n"
            f"ITERATOR readers <csvperrow> {{ FIELD reader <id> {fields(['card', 'name'])} }}\n"
            "EXPRESSION both <s.loans JOIN t.readers ON s.loans.card = t.readers.card>\n"
            f"{shape('Loan', 'both')}{shape('Reader', 'both', 'reader')}"
        )
    if name.startswith("csv"):
        return f"{head}ITERATOR i <csvperrow> {{ {fields(['id', *CLASSES['Visitor']])} }}\n{shape('Visitor', 's.i')}"
    query, key, tags, folders = {
        "json-nested": ("jsonpath: $.boxes[*]", "id", "tags", "folders[*]"),
        "xml-nested": ("xpath: /boxes/box", "@id", "tags/tag", "folders/folder"),
    }[name]
    return (
        f"{head}ITERATOR i <{query}> {{ FIELD id <{key}> {fields(CLASSES['Box'])} FIELD tags <{tags}>\n"
        f"  ITERATOR folders <{folders}> {{ FIELD id <{key}> {fields(CLASSES['Folder'])} }} }}\n"
        f"{shape('Box', 's.i', more='; :tag [s.i.tags] ; :folder @:Folder')}{shape('Folder', 's.i.folders')}"
    )


def make(folder: Path, scale: int) -> None:
    """Writes the inputs, unless they are there, and the mappings."""
    folder.mkdir(parents=True, exist_ok=True)
    for name in NAMES:
        (folder / f"{name}.shexml").write_text(mapping(name))
    if (folder / "complete").exists():
        return
    maker, columns = Maker(scale), ["id", *CLASSES["Visitor"]]
    write_csv(folder / "wide.csv", columns, map(maker.visitor, range(500_000 * scale)))
    with (folder / "wide.csv").open(encoding="utf-8") as wide:
        header, twice = next(wide), [next(wide) for _ in range(250_000 * scale)] * 2
    maker.random.shuffle(twice)
    write_text(folder / "dups.csv", [header, *twice])

    cards = [f"C{number:08}" for number in range(100_000 * scale)]
    maker.random.shuffle(cards)
    write_csv(folder / "readers.csv", ["id", "card", "name"], ([*pair, maker.title()] for pair in enumerate(cards)))
    loans = ([key, maker.random.choice(cards), maker.number(400)] for key in range(300_000 * scale))
    write_csv(folder / "loans.csv", ["id", "card", "days"], loans)

    as_json = (json.dumps(maker.box(key), ensure_ascii=False) for key in range(100_000 * scale))
    write_text(folder / "boxes.json", listed('{"boxes": [', as_json, ",\n", "]}"))
    as_xml = (xml("box", maker.box(key)) for key in range(50_000 * scale))
    write_text(folder / "boxes.xml", listed("<boxes>", as_xml, "\n", "</boxes>"))
    (folder / "complete").touch()
