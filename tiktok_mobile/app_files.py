"""The files that an app profile points at: the protobuf schema and app_log's dictionary."""

from functools import cache
from pathlib import Path

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory
from google.protobuf.message import Message

from tiktok_mobile.errors import InputError
from tiktok_mobile.files import read_bytes, shipped
from tiktok_mobile.profile import Dictionary, Schema
from tiktok_mobile.protos import compile_protos

MAX_DICTIONARY_BYTES = 16 * 2**20


@cache
def _compiled(path: Path) -> tuple[descriptor_pb2.FileDescriptorSet, descriptor_pool.DescriptorPool]:
    files, pool = compile_protos(path), descriptor_pool.DescriptorPool()
    for file in files.file:
        pool.Add(file)
    return files, pool


def load_message(schema: Schema, name: str) -> type[Message]:
    """The class of a message, named with or without its package."""
    path = schema.path or shipped("proto")
    files, pool = _compiled(path)
    for package in dict.fromkeys(["", *(file.package for file in files.file)]):
        try:
            return message_factory.GetMessageClass(
                pool.FindMessageTypeByName(f"{package}.{name}".lstrip("."))
            )
        except KeyError:
            continue
    raise InputError(
        f"The schema in {path} has no message {name}. Name the right one under [schema] in the app profile; "
        "`tmobile wire --against` tells which of an app's messages match ours."
    )


def load_dictionary(settings: Dictionary) -> bytes:
    if not settings.path.is_file():
        raise InputError(
            f"The zstd dictionary {settings.path} is missing. Save it with `tmobile profile dictionary`, "
            "or mend dictionary.path in the app profile."
        )
    data = read_bytes(settings.path, MAX_DICTIONARY_BYTES)
    return _decrypt(data, settings) if settings.key else data


def _decrypt(data: bytes, settings: Dictionary) -> bytes:
    from cryptography.exceptions import InvalidTag
    from cryptography.hazmat.primitives import padding
    from cryptography.hazmat.primitives.ciphers import Cipher, algorithms, modes
    from cryptography.hazmat.primitives.ciphers.aead import AESGCM

    key, iv = bytes.fromhex(settings.key), bytes.fromhex(settings.iv)
    try:
        if settings.mode == "gcm":
            return AESGCM(key).decrypt(iv, data, None)
        chained = modes.CBC if settings.mode == "cbc" else modes.CTR
        mode = modes.ECB() if settings.mode == "ecb" else chained(iv)
        decryptor = Cipher(algorithms.AES(key), mode).decryptor()
        plain = decryptor.update(data) + decryptor.finalize()
        if settings.mode == "ctr":
            return plain
        unpadder = padding.PKCS7(128).unpadder()
        return unpadder.update(plain) + unpadder.finalize()
    except (ValueError, InvalidTag) as error:
        raise InputError(
            f"Can't decrypt {settings.path} ({str(error).rstrip('.') or 'wrong tag'}). "
            "Check key, iv and mode under [dictionary] in the app profile."
        ) from None
