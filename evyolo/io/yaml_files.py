"""YAML files of settings."""

from pathlib import Path
from typing import Any

import yaml

from evyolo.errors import InputError, blame
from evyolo.io.files import require_file

_MAX_BYTES = 1 << 20


class _Loader(yaml.SafeLoader):
    """No setting is a boolean, so a class called `no` or `off` stays text."""

    def construct_document(self, node: yaml.Node) -> Any:
        # Aliases of aliases let a few lines stand for billions of values.
        pending, count = list[Any]([node]), 0
        while pending:
            inner = each if isinstance(each := pending.pop(), tuple) else each.value
            if not isinstance(inner, str):
                pending += inner
                count += len(inner)
            if count > _MAX_BYTES:
                raise InputError("its aliases expand past the limit of a million values.")
        return super().construct_document(node)


_Loader.add_constructor("tag:yaml.org,2002:bool", lambda _, node: node.value)


def read_yaml(file: Path) -> dict[Any, Any]:
    require_file(file)
    if file.stat().st_size > _MAX_BYTES:
        raise InputError(f"{file} is over 1 MB, so it is no YAML file of settings.")
    with blame(f"{file} is not valid YAML", yaml.YAMLError, OSError, RecursionError):
        keys = yaml.load(file.read_bytes(), _Loader)
    if not isinstance(keys, dict):
        raise InputError(f"{file} must hold `key: value` lines, such as `train: train`.")
    return keys
