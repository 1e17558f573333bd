"""Checking a recovered schema against the one that its dex was built from."""

import shutil
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from google.protobuf.descriptor_pool import DescriptorPool

from tiktok_mobile.protos import compile_protos
from tiktok_mobile.wire import recover

HERE = Path(__file__).parent
DEX = HERE / "dex"


def pool_of(files):
    pool = DescriptorPool()
    for file in files.file:
        pool.Add(file)
    return pool


@cache
def original(*schemas):
    with TemporaryDirectory() as folder:
        for schema in schemas:
            shutil.copytree(HERE / "schemas" / schema, folder, dirs_exist_ok=True)
        return compile_protos(Path(folder))


@cache
def recovered(name):
    return recover(DEX / f"{name}.dex")


def outline(message, path=()):
    """Everything about a message and those that it reaches, except the names of types and oneofs."""
    if message.full_name in path:
        return path.index(message.full_name)
    return {
        field.number: {
            "name": field.name,
            "type": field.type,
            "label": (field.is_repeated, field.is_required, field.is_packed, field.has_presence),
            "oneof": field.containing_oneof and sorted(f.number for f in field.containing_oneof.fields),
            "enum": field.enum_type and [(value.name, value.number) for value in field.enum_type.values],
            "map": field.message_type and field.message_type.GetOptions().map_entry,
            "message": field.message_type and outline(field.message_type, (*path, message.full_name)),
        }
        for field in sorted(message.fields, key=lambda field: field.number)
    }
