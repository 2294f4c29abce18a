#!/usr/bin/env python3
"""Writes two catalogues of made-up games, and their true pairs, as left.csv, right.csv and truth.csv.

Titles are short. Many games are sequels, spin-offs or remakes of others, by the same studio. Each catalogue lacks a
quarter of the games and 40% of the years, and the right one writes about a third of its titles in another way.
"""

import argparse
import csv
import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

WORDS = """
star dark night fight light knight dragon wagon quest war wars world lord sword storm stone fire ice iron steel gold
ghost shadow blade blood moon sun sky sea space race rage age cage tale tales trail trial rally valley alley hero zero
king ring wing kingdom empire legend legends magic metal mega super ultra hyper turbo street city castle battle bottle
tower power force forge hunter runner gunner rider raider strike stroke soccer tennis golf chess pinball puzzle ninja
pirate robot zombie monster master blaster lost last final first deep dead red blue black white green wild silent
secret crystal thunder wonder island planet galaxy dungeon garden farm train truck tank rocket pocket wolf fox bear
return revenge rising origins arena tactics online party kart saga chronicles escape attack assault defense
""".split()  # noqa: SIM905
ROMAN = ["", "I", "II", "III", "IV", "V", "VI", "VII"]
LETTERS = "abcdefghijklmnopqrstuvwxyz"


@dataclass
class Game:
    name: str
    number: int
    subtitle: str
    year: int
    studio: str


def coined(rng: random.Random) -> str:
    return "".join(
        rng.choice("bcdfgklmnprstvz") + rng.choice("aeiou") + rng.choice(["", "", "n", "r", "x"])
        for _ in range(rng.choice([2, 2, 3]))
    )


def games(rng: random.Random, count: int) -> Iterator[Game]:
    # As in real text, the vocabulary grows more slowly than the list, and a few words are far commoner than the rest.
    vocabulary = WORDS + [coined(rng) for _ in range(int(4 * count**0.7))]
    studios = [f"{coined(rng)} {rng.choice(['soft', 'games', 'studio'])}".title() for _ in range(count // 20 + 3)]

    def phrase(lengths: list[int]) -> str:
        words = [vocabulary[int(len(vocabulary) * rng.random() ** 3)] for _ in range(rng.choice(lengths))]
        return " ".join(words).title()

    while True:
        name = rng.choice(["", "", "", "", "The "]) + phrase([1, 2, 2, 2, 3])
        year, studio = rng.randint(1980, 2015), rng.choice(studios)
        yield Game(name, 1, "", year, studio)
        if rng.random() < 0.04:
            yield Game(name, 1, "", year + rng.randint(5, 10), rng.choice([studio, rng.choice(studios)]))
        number = 1
        while number < 7 and rng.random() < (0.3 if number == 1 else 0.55):
            year += rng.randint(0, 3)
            if rng.random() < 0.35:
                yield Game(name, 1, phrase([1, 2]), year, studio)
            else:
                number += 1
                yield Game(name, number, phrase([1, 2]) if rng.random() < 0.3 else "", year, studio)


def title(game: Game, is_roman: bool) -> str:
    number = "" if game.number == 1 else f" {ROMAN[game.number] if is_roman else game.number}"
    return game.name + number + (f": {game.subtitle}" if game.subtitle else "")


def slip(rng: random.Random, text: str) -> str:
    at = rng.choice([at for at in range(len(text) - 1) if text[at].isalpha()])
    before, letter, after = text[:at], text[at], text[at + 1 :]
    other = rng.choice(LETTERS)
    return before + rng.choice([after, other + after, letter + other + after, after[0] + letter + after[1:]])


def other_title(rng: random.Random, game: Game, is_roman: bool) -> str:
    text, draw = title(game, is_roman != (rng.random() < 0.3)), rng.random()
    if draw < 0.12:
        return slip(rng, text)
    if draw < 0.20:
        return text.upper().replace(":", " -")
    if draw < 0.23:
        return text + rng.choice([" (video game)", " Deluxe", " HD"])
    if draw < 0.35 and game.number > 1:
        return text.split(":")[0]
    if draw < 0.50 and text.startswith("The "):
        return text[4:] + rng.choice(["", ", The"])
    return text


def write(folder: Path, count: int, seed: int) -> None:
    """Each catalogue gets about `count` records."""
    rng = random.Random(seed)
    header = ["id", "title", "year", "studio"]
    left, right, truth = [], [], []

    def row(name: str, text: str, game: Game) -> list[str]:
        return [name, text, "" if rng.random() < 0.4 else str(game.year), "" if rng.random() < 0.2 else game.studio]

    for number, game in zip(range(count * 4 // 3), games(rng, count), strict=False):
        is_roman, is_left, is_right = rng.random() < 0.4, rng.random() < 0.75, rng.random() < 0.75
        if is_left:
            left.append(row(f"l{number}", title(game, is_roman), game))
        if is_right:
            right.append(row(f"r{number}", other_title(rng, game, is_roman), game))
        if is_left and is_right:
            truth.append([f"l{number}", f"r{number}"])
    rng.shuffle(right)
    folder.mkdir(parents=True, exist_ok=True)
    for name, rows in [("left", [header, *left]), ("right", [header, *right]), ("truth", [["left", "right"], *truth])]:
        with (folder / f"{name}.csv").open("w", newline="", encoding="utf-8") as file:
            csv.writer(file).writerows(rows)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    parser.add_argument("count", type=int, help="records a side")
    parser.add_argument("--seed", type=int, default=1)
    arguments = parser.parse_args()
    write(arguments.folder, arguments.count, arguments.seed)
