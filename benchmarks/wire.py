"""Schema recovery beside androguard's parse, on a small dex and on an app of 40 dex files.

The first run builds its inputs with Maven and keeps them in the temporary folder. androguard parses one copy
of the repeated library dex, and its time is multiplied; `--full` makes it parse all 40 files.
"""

import random
import sys
import tempfile
import zipfile
from pathlib import Path

from benchmarks.harness import print_table, time_call, time_command, time_process
from scripts import build_wire_fixtures as build
from tiktok_mobile.wire import recover
from tiktok_mobile.wire.schema import SCALARS

CACHE = Path(tempfile.gettempdir(), "tmobile-wire-benchmark")
SMALL = build.TESTS / "dex" / "kotlin6-stripped.dex"
MESSAGES, COPIES = 1000, 37
ANDROGUARD = """import sys, loguru
from androguard.core.dex import DEX
loguru.logger.remove()
for path in sys.argv[1:]:
    DEX(open(path, "rb").read()).get_classes()
"""


def large_schema() -> str:
    rng, lines = random.Random(1), ['syntax = "proto2"; package large;']
    for index in range(MESSAGES):
        kinds = [*sorted(SCALARS), *(f"Message{rng.randrange(index + 1)}" for _ in range(4))]
        fields = (
            f"{rng.choice(['optional', 'optional', 'repeated'])} {rng.choice(kinds)} field_{index}_{n} = {n};"
            for n in range(1, rng.randrange(2, 24))
        )
        lines.append(f"message Message{index} {{ {' '.join(fields)} }}")
    return "\n".join(lines)


def build_inputs() -> None:
    """A large renamed schema without annotations, and real library code without Wire."""
    CACHE.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        (work / "schema").mkdir()
        (work / "schema" / "large.proto").write_text(large_schema())
        classes, runtime = build.compile_schemas("4.9.9", ["--java_out"], [work / "schema"], work)
        build.make_dex(classes, runtime, "stripped", CACHE / "schema.dex")
        jar = (
            build.classpath("com.ibm.icu:icu4j:74.2"),
            build.classpath("org.apache.commons:commons-math3:3.6.1"),
        )
        d8 = [*build.JAVA, "-cp", build.classpath(build.R8), "com.android.tools.r8.D8"]
        build.run(
            *d8, "--min-api", 26, "--output", work, *jar, build.classpath("com.google.guava:guava:20.0")
        )
        (CACHE / "library.dex").write_bytes((work / "classes.dex").read_bytes())


def main() -> None:
    library = CACHE / "library.dex"
    if not library.exists():
        build_inputs()
    with_wire = [CACHE / "schema.dex", SMALL.with_stem("kotlin6-plain"), SMALL.with_stem("separate")]
    dexes = [library] * COPIES + with_wire

    def androguard(*paths: Path) -> tuple[float, float]:
        timing = time_process([sys.executable, "-c", ANDROGUARD, *paths])
        return timing.seconds, timing.cpu_seconds

    if "--full" in sys.argv:
        peer = androguard(*dexes)
    else:
        runs = zip(androguard(*with_wire), androguard(library), androguard(), strict=True)
        peer = tuple(rest + COPIES * (one - start_up) for rest, one, start_up in runs)

    rows = []
    with tempfile.TemporaryDirectory() as folder:
        apk = Path(folder, "app.apk")
        with zipfile.ZipFile(apk, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
            for number, dex in enumerate(dexes, 1):
                archive.write(dex, f"classes{number}.dex")
        size = sum(dex.stat().st_size for dex in dexes) / 1e6
        for name, path, (seconds, cpu) in [
            ("One dex", SMALL, androguard(SMALL)),
            (f"APK, {size:.0f} MB of dex", apk, peer),
        ]:
            command = time_command("wire", path, "--out", Path(folder, "out"))
            call = time_call(lambda path=path: recover(path))
            ours = [recover(path).fields, call.seconds, command.seconds, command.cpu_seconds, command.peak_mb]
            rows.append([name, *ours, seconds, cpu, cpu / command.cpu_seconds])
    header = [
        "Input",
        "Fields",
        "API s",
        "Command s",
        "CPU s",
        "Peak MB",
        "androguard s",
        "CPU s",
        "Ratio (CPU)",
    ]
    print_table("Recovering a schema", header, rows)


if __name__ == "__main__":
    main()
