"""From an app to a folder of .proto files."""

import tempfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING

from tiktok_mobile.errors import InputError
from tiktok_mobile.protos import compile_protos
from tiktok_mobile.wire.app import load_app
from tiktok_mobile.wire.dex import DAMAGE, java_name
from tiktok_mobile.wire.extract import extract
from tiktok_mobile.wire.names import assign_names
from tiktok_mobile.wire.render import render
from tiktok_mobile.wire.schema import Types

if TYPE_CHECKING:
    from google.protobuf.descriptor_pb2 import FileDescriptorSet


@dataclass
class Unknown:
    where: str
    what: str


@dataclass
class Recovery:
    files: dict[str, str]  # each file's text, by name
    messages: int
    enums: int
    fields: int
    unknown: list[Unknown]

    def compile(self) -> "FileDescriptorSet":
        with tempfile.TemporaryDirectory() as folder:
            self.write(folder)
            return compile_protos(folder)

    def write(self, folder: Path | str) -> None:
        """Replace an earlier result in `folder`, but no file that a person wrote or edited."""
        folder = Path(folder)
        earlier = [path for path in folder.glob("*") if path.suffix.lower() == ".proto"]
        for path in earlier:
            header, _, text = path.read_text("ascii", errors="replace").partition("\n")
            if header != _header(text):
                raise InputError(
                    f"{path} was written or edited by someone else. Choose another output folder."
                )
        folder.mkdir(parents=True, exist_ok=True)
        for path in earlier:
            path.unlink()
        for name, text in self.files.items():
            (folder / name).write_text(f"{_header(text)}\n{text}", "ascii")


def _header(text: str) -> str:
    return f"// Recovered by tmobile wire (checksum {zlib.crc32(text.encode()):08x})."


def recover(*paths: Path | str, roots: list[str] | None = None) -> Recovery:
    """The schema of an app's Wire classes: all of it, or what the `roots` messages reach."""
    named = ", ".join(map(str, paths))
    try:
        app = load_app([Path(path) for path in paths])
        types = extract(app)
        assign_names(types)
    except DAMAGE as error:
        raise InputError(f"A dex file in {named} is damaged ({error}). Copy the app again.") from error
    if not types:
        raise InputError(
            f"There are no Wire messages in {named}: no class extends com.squareup.wire.Message. "
            "The app doesn't use Square Wire, has renamed the library, or keeps that code in another split."
        )
    if roots:
        types = _reached(types, [_find(types, root) for root in roots])
    files = render(types)
    unknown = [
        Unknown(dex.name, "whether it is whole, since its checksum is wrong")
        for dex in app.dexes
        if not dex.intact()
    ]
    for found in types.values():
        unknown += [
            Unknown(f"{found.full_name}.{member}".rstrip("."), what) for member, what in found.unknown
        ]
    enums = sum(bool(found.constants) for found in types.values())
    return Recovery(
        files, len(types) - enums, enums, sum(len(found.fields) for found in types.values()), unknown
    )


def _find(types: Types, name: str) -> str:
    """A type's descriptor, from its full name, its class's name or the end of either."""
    wanted = name.strip().lstrip(".")
    names = {descriptor: (found.full_name, java_name(descriptor)) for descriptor, found in types.items()}
    matches = [descriptor for descriptor, known in names.items() if wanted in known] or [
        descriptor for descriptor, known in names.items() if any(n.endswith(f".{wanted}") for n in known)
    ]
    if len(matches) > 1:
        choices = ", ".join(types[descriptor].full_name for descriptor in matches[:10])
        raise InputError(f"Several messages are called {name}. Name one of: {choices}.")
    if not matches:
        raise InputError(
            f"The app has no message called {name}. Its messages may be renamed: "
            "run without --root, and with --against to see which of them match yours."
        )
    return matches[0]


def _reached(types: Types, roots: list[str]) -> Types:
    """An enclosing message that isn't reached itself stays, empty, so that names don't change."""
    queue, reached = list(roots), set(roots)
    for descriptor in queue:
        used = {field.type for field in types[descriptor].fields if field.type in types} - reached
        reached |= used
        queue += used
    for descriptor in queue:
        parent = types[descriptor].parent
        if parent and parent.descriptor not in reached:
            parent.fields, parent.unknown = [], []
            reached.add(parent.descriptor)
            queue.append(parent.descriptor)
    return {descriptor: found for descriptor, found in types.items() if descriptor in reached}
