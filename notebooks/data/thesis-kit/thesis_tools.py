"""Lesson 7's tools for the sample thesis. They know that folder's files, not every Word or Stata file."""

import runpy
import struct
from pathlib import Path
from statistics import mean
from typing import Literal
from xml.etree import ElementTree
from zipfile import ZipFile

W = "{http://schemas.openxmlformats.org/wordprocessingml/2006/main}"
MAIN = '\nif __name__ == "__main__":'
MEASURES = ("wage", "hours", "tenure")


def read_panel(path):
    """The rows of a file written by make_panel.py, as dicts."""
    data = path.read_bytes()
    if data[:2] != bytes([114, 2]):
        raise ValueError(f"{path.name} is not a Stata file of format 114.")
    columns, rows = struct.unpack_from("<hi", data, 4)
    names = [name.rstrip(b"\0").decode() for name in struct.unpack_from("33s" * columns, data, 109 + columns)]
    values = struct.iter_unpack(f"<{columns}h", data[-2 * columns * rows :])
    return [dict(zip(names, row, strict=True)) for row in values]


def yearly_means(panel, measure):
    years = sorted({row["year"] for row in panel})
    means = [[str(year), f"{mean(row[measure] for row in panel if row['year'] == year):.1f}"] for year in years]
    return f"Mean {measure} by year", [["year", measure], *means]


def markdown_table(rows):
    return "\n".join(f"| {' | '.join(row)} |" for row in [rows[0], ["---"] * len(rows[0]), *rows[1:]])


def as_markdown(path):
    """The paragraphs and tables of a .docx file."""
    with ZipFile(path) as package:
        body = ElementTree.fromstring(package.read("word/document.xml")).find(f"{W}body")
    blocks = [
        markdown_table([["".join(cell.itertext()) for cell in row.iter(f"{W}tc")] for row in block.iter(f"{W}tr")])
        if block.tag == f"{W}tbl"
        else "".join(block.itertext())
        for block in body
    ]
    return "\n\n".join(filter(None, blocks))


def count_tables(path):
    with ZipFile(path) as package:
        return len(ElementTree.fromstring(package.read("word/document.xml")).findall(f".//{W}tbl"))


def thesis_tools(folder):
    """The tools, bound to one Workspace. None of them makes a backup."""

    def generator_of(path):
        return f"make_{Path(path).stem}.py"

    def find_generator(path: str):
        """Find the script that builds a document, and so the route for changing it."""
        if generator_of(path) in folder.files():
            return {"script": generator_of(path), "route": "generator"}
        return {"script": None, "route": "markdown"}

    def add_tables(path: str, request: str, route: Literal["generator", "markdown"] = "generator"):
        """Add tables to a document: one for each of wage, hours and tenure that the request names.

        Give the `route` from `find_generator`.
        """
        if not path.endswith(".docx") or path not in folder.files():
            raise ValueError(f"{path} is not a Word document in this folder.")
        panel = read_panel(folder.resolve("main_panel.dta"))
        tables = [yearly_means(panel, measure) for measure in MEASURES if measure in request.lower()]
        if not tables:
            raise ValueError(f"Name at least one of: {', '.join(MEASURES)}.")
        if route == "generator":
            script = generator_of(path)
            lines = "".join(f"TABLES.append({table!r})\n" for table in tables)
            folder.write(script, folder.read(script).replace(MAIN, lines + MAIN))
            runpy.run_path(str(folder.resolve(script)), run_name="__main__")
            return f"Extended {script} and rebuilt {path}."
        copy = path.removesuffix(".docx") + ".md"
        text = folder.read(copy).rstrip() if copy in folder.files() else as_markdown(folder.resolve(path))
        added = "".join(f"\n\n{caption}\n\n{markdown_table(rows)}" for caption, rows in tables)
        folder.write(copy, f"{text}{added}\n")
        return f"Added the tables to {copy}, a Markdown version of {path}."

    def describe_data(path: str):
        """Describe a Stata data file: its size and its variables."""
        panel = read_panel(folder.resolve(path))
        return f"{len(panel)} rows of {', '.join(panel[0])}."

    return [*folder.tools("read_file"), find_generator, add_tables, describe_data]
