"""XML and JSON files. XML keeps its line numbers, and expands no entity."""

import json
import math
from pathlib import Path
from typing import Any
from xml.etree import ElementTree
from xml.parsers import expat

from evyolo.errors import InputError, blame
from evyolo.io.tables import read_text

WHERE = " where"  # no attribute in a file can have this name
Element = ElementTree.Element


def read_xml(path: Path) -> Element:
    builder, parser = ElementTree.TreeBuilder(), expat.ParserCreate()

    def refuse_entities(*_: object) -> None:
        raise InputError(
            f"{path}, line {parser.CurrentLineNumber}: it declares an entity, which no labelling tool does."
        )

    parser.StartElementHandler = lambda tag, keys: builder.start(
        tag, keys | {WHERE: f"{path}, line {parser.CurrentLineNumber}"}
    )
    parser.EndElementHandler, parser.CharacterDataHandler = builder.end, builder.data
    parser.EntityDeclHandler = refuse_entities
    with blame(path, expat.ExpatError):
        parser.Parse(read_text(path).lstrip(), True)
    return builder.close()


def text(element: Element, key: str) -> str:
    """An attribute, or a child's text."""
    if not (value := (element.get(key) or element.findtext(key) or "").strip()):
        raise InputError(f"{element.get(WHERE)}: <{element.tag}> has no {key}.")
    return value


def number(element: Element, key: str, default: float | None = None) -> float:
    if default is not None and not (element.get(key) or element.findtext(key)):
        return default
    value = text(element, key)
    with blame(f"{element.get(WHERE)}: {key} is no number", ValueError):
        if not math.isfinite(parsed := float(value)):
            raise ValueError(value)
    return parsed


def add(parent: Element, tag: str, **children: Any) -> Element:
    """A new child, with children of its own that hold text."""
    element = ElementTree.SubElement(parent, tag)
    for name, value in children.items():
        ElementTree.SubElement(element, name).text = str(value)
    return element


def write_xml(path: Path, root: Element, declared: bool = True) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    ElementTree.indent(root)
    ElementTree.ElementTree(root).write(path, "utf-8", declared)


def read_json(path: Path) -> Any:
    with blame(f"{path} is not valid JSON", json.JSONDecodeError, RecursionError):
        return json.loads(read_text(path))


def write_json(path: Path, content: Any) -> None:
    path.write_text(json.dumps(content, ensure_ascii=False), "utf-8")
