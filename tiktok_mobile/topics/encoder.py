"""Text to vectors. Each text runs alone: 8-bit arithmetic would let its neighbours in a batch change it."""

import json
import threading
from collections.abc import Callable
from pathlib import Path
from typing import Any

import numpy as np
import onnxruntime
from numpy.typing import NDArray

from tiktok_mobile.topics.models import WEIGHTS, Model, derived, fetch

Array = NDArray[Any]

GRAPH_VERSION = 1
HEADS = 12
MAX_TOKENS = 64


class Checkpoint:
    """Reads rows of a safetensors file. Mapping it instead would leave hundreds of megabytes resident."""

    def __init__(self, path: Path) -> None:
        self.file = path.open("rb", buffering=0)
        self._header = json.loads(self.file.read(int.from_bytes(self.file.read(8), "little")))
        self._data = self.file.tell()
        self._lock = threading.Lock()

    def tensor(self, name: str) -> Array:
        start, end = self._header[name]["data_offsets"]
        return np.frombuffer(self._read(start, end - start), "<f4").reshape(self._header[name]["shape"])

    def rows(self, name: str, numbers: list[int]) -> Array:
        start, size = self._header[name]["data_offsets"][0], 4 * self._header[name]["shape"][1]
        data = b"".join(self._read(start + number * size, size) for number in numbers)
        return np.frombuffer(data, "<f4").reshape(len(numbers), -1)

    def _read(self, start: int, size: int) -> bytes:
        with self._lock:
            self.file.seek(self._data + start)
            return self.file.read(size)


class Encoder:
    def __init__(self, model: Model) -> None:
        self.model = model
        self.folder = fetch(model)
        self._tokenize = _tokenizer(self.folder / model.tokenizer)
        self._checkpoint = Checkpoint(self.folder / WEIGHTS)
        self._positions = (
            self._checkpoint.tensor("embeddings.position_embeddings.weight")
            + self._checkpoint.tensor("embeddings.token_type_embeddings.weight")[0]
        )
        options = onnxruntime.SessionOptions()
        options.intra_op_num_threads = 1  # so no pool, and none that spins beside the proxy
        # Further optimisation fuses each sum and normalisation into one operator, which is far slower.
        options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
        graph = derived(f"{model.name}-{GRAPH_VERSION}.onnx", self._build_graph)
        self._session = onnxruntime.InferenceSession(graph, options, providers=["CPUExecutionProvider"])

    def _build_graph(self) -> bytes:
        from tiktok_mobile.topics.graph import build

        return build(self._checkpoint.tensor, self.model.layers, HEADS)

    def embed(self, text: str) -> Array:
        """The model's vector for the text."""
        *ids, end = self._tokenize(text)
        tokens = self._token_vectors([*ids[: MAX_TOKENS - 1], end])
        inputs = {"tokens": tokens[None], "positions": self._positions[None, : len(tokens)]}
        return unit(self._session.run(None, inputs)[0][0].mean(axis=0))

    def skim(self, text: str) -> Array:
        """The sum of the text's token vectors: blind to order and context, and far cheaper than `embed`."""
        return unit(self._token_vectors(self._tokenize(text)[1:-1] or [0]).sum(axis=0))

    def _token_vectors(self, ids: list[int]) -> Array:
        return self._checkpoint.rows("embeddings.word_embeddings.weight", ids)

    def close(self) -> None:
        self._checkpoint.file.close()


def unit(vectors: Array) -> Array:
    scaled: Array = vectors / np.sqrt((vectors * vectors).sum(axis=-1, keepdims=True))
    return scaled


def _tokenizer(path: Path) -> Callable[[str], list[int]]:
    """Token ids, between the model's start and end marks."""
    if path.suffix == ".txt":
        from tokenizers import BertWordPieceTokenizer

        wordpiece = BertWordPieceTokenizer(str(path))
        return lambda text: wordpiece.encode(text).ids
    # The tokenizers library can read this vocabulary too, but in several times the memory.
    from sentencepiece import SentencePieceProcessor

    pieces = SentencePieceProcessor(str(path))
    # XLM-R numbers its marks start 0, end 2 and unknown 3, and each piece one higher than SentencePiece does.
    return lambda text: [0, *(piece + 1 if piece else 3 for piece in pieces.encode(text)), 2]
