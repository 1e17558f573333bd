"""The two pretrained models: where they come from, and where what we derive from them is kept."""

import sys
import uuid
from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from huggingface_hub.constants import HF_ASSETS_CACHE, HF_HUB_CACHE

from tiktok_mobile.errors import InputError


class Model(NamedTuple):
    repository: str
    revision: str
    tokenizer: str
    layers: int
    megabytes: int

    @property
    def name(self) -> str:
        return f"{self.repository.split('/')[1]}@{self.revision[:8]}"


ENGLISH = Model(
    "sentence-transformers/all-MiniLM-L6-v2", "1110a243fdf4706b3f48f1d95db1a4f5529b4d41", "vocab.txt", 6, 91
)
MULTILINGUAL = Model(
    "sentence-transformers/paraphrase-multilingual-MiniLM-L12-v2",
    "e8f8c211226b894fcb81acc59f3b34ba3efd5f42",
    "sentencepiece.bpe.model",
    12,
    476,
)
WEIGHTS = "model.safetensors"


def fetch(model: Model) -> Path:
    """The folder of the model's files. Once they are in Hugging Face's cache, this uses no network."""
    # The cache's layout is documented, and importing the code that downloads would double the start-up time.
    folder = Path(HF_HUB_CACHE, f"models--{model.repository.replace('/', '--')}", "snapshots", model.revision)
    if missing := [file for file in (model.tokenizer, WEIGHTS) if not (folder / file).exists()]:
        _download(model, missing)
    return folder


def _download(model: Model, files: list[str]) -> None:
    import httpx
    from huggingface_hub import hf_hub_download

    print(f"Downloading {model.repository} ({model.megabytes} MB), once.", file=sys.stderr)
    try:
        for file in files:
            hf_hub_download(model.repository, file, revision=model.revision)
    except (OSError, httpx.HTTPError, RuntimeError) as error:
        raise InputError(
            f"Can't download the model {model.repository} ({type(error).__name__}). Check the network and "
            "the free space, or add `--classifier keywords`, which needs no model but is less accurate."
        ) from error


def derived(name: str, make: Callable[[], bytes]) -> Path:
    """A file that is made on first use. It appears whole or not at all."""
    path = Path(HF_ASSETS_CACHE, "tiktok-mobile", name)
    if not path.exists():
        path.parent.mkdir(parents=True, exist_ok=True)
        partial = path.with_name(f"{uuid.uuid4()}.part")
        partial.write_bytes(make())
        partial.replace(path)
    return path
