"""Compiling .proto files with the protoc that grpcio-tools carries."""

import os
import sys
import tempfile
from importlib.resources import files
from pathlib import Path
from typing import IO, TYPE_CHECKING

from tiktok_mobile.errors import InputError

if TYPE_CHECKING:
    from google.protobuf.descriptor_pb2 import FileDescriptorSet


def compile_protos(path: Path | str) -> "FileDescriptorSet":
    """One .proto file, or all below a folder, each after the files that it imports."""
    from google.protobuf.descriptor_pb2 import FileDescriptorSet

    path = Path(path)
    root = (path if path.is_dir() else path.parent).absolute()
    sources = sorted(root.rglob("*.proto")) if path.is_dir() else [path.absolute()]
    if not sources or not path.exists():
        raise InputError(f"There is no .proto file at {path}. Name one, or a folder that holds some.")
    with tempfile.TemporaryDirectory() as scratch, tempfile.TemporaryFile() as log:
        output = Path(scratch, "descriptors")
        seen = root
        if os.pathsep in str(root):  # protoc would split the path there
            (seen := Path(scratch, "schema")).symlink_to(root)
        options = [f"-I{seen}", f"-I{files('grpc_tools') / '_proto'}", "--include_imports", f"-o{output}"]
        if _run_protoc([*options, *(str(seen / each.relative_to(root)) for each in sources)], log):
            log.seek(0)
            problems = log.read().decode(errors="replace").splitlines()[:10]
            raise InputError(f"protoc can't compile {path}. Mend:\n  " + "\n  ".join(problems))
        return FileDescriptorSet.FromString(output.read_bytes())


def _run_protoc(arguments: list[str], log: IO[bytes]) -> int:
    """protoc's C++ writes its errors straight to descriptor 2, so that is lent to `log`."""
    from grpc_tools import protoc

    sys.stderr.flush()
    stderr = os.dup(2)
    os.dup2(log.fileno(), 2)
    try:
        return int(protoc.main(["protoc", *arguments]))
    finally:
        os.dup2(stderr, 2)
        os.close(stderr)
