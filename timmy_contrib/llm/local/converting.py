"""Keeping a small model from the hub in CTranslate2's format, in eight bits."""

import json
import os
import tempfile
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any

import numpy as np
from numpy.typing import NDArray
from safetensors.numpy import load_file, save_file

from . import converted_folder, fetch_file

Array = NDArray[np.float32]
Weights = dict[str, Array]


def converted(
    repository: str, spec_of: Callable[[dict[str, Any], Weights], Any], heads: tuple[str, ...] = ()
) -> Path:
    """May download it. The layers that open with one of `heads` go to heads.safetensors."""
    folder = converted_folder(repository)
    if folder.exists():
        return folder
    config = json.loads(fetch_file(repository, "config.json").read_bytes())
    checkpoint = load_file(fetch_file(repository, "model.safetensors"))
    prefix = f"{config['model_type']}."
    weights = {name.removeprefix(prefix): checkpoint.pop(name) for name in list(checkpoint)}
    spec = spec_of(config, weights)
    weights = {name: tensor for name, tensor in weights.items() if name.startswith(heads)}
    spec.validate()
    spec.optimize(quantization="int8")
    folder.parent.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder.parent) as scratch:
        made = Path(scratch, "model")
        made.mkdir()
        spec.save(str(made))
        save_file(weights, made / "heads.safetensors")
        with suppress(OSError):  # Another process was first.
            os.rename(made, folder)
    return folder
