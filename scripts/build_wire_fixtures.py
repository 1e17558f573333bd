"""Rebuild tests/wire/dex from tests/wire/schemas and tests/wire/smali.

Needs a JDK, Maven and smali (Debian: libsmali-java). Run `python scripts/build_wire_fixtures.py [BUILD...]`.
The Wire runtime is only a library here, so each dex holds nothing but our generated classes.
"""

import os
import shutil
import subprocess
import sys
import tempfile
from functools import cache
from pathlib import Path

TESTS = Path(__file__).parents[1] / "tests" / "wire"
R8 = "com.android.tools:r8:8.5.35"
KOTLIN = "org.jetbrains.kotlin:kotlin-compiler:2.2.21"
JAVA = ["java", "-XX:TieredStopAtLevel=1", "-XX:+UseSerialGC"]

EVERYTHING = ["proto2", "maps", "proto3"]
# name: Wire's version, its options, the schemas that it can compile, and the forms to make
BUILDS = {
    "java1": ("1.8.0", ["--java_out"], ["proto2"], ["plain"]),
    "java2": ("2.1.2", ["--java_out"], ["proto2"], ["plain", "stripped"]),
    "feed": ("2.1.2", ["--java_out"], ["feed"], ["stripped"]),
    "java3": ("3.7.1", ["--java_out"], EVERYTHING, ["stripped"]),
    "compact3": ("3.7.1", ["--java_out", "--compact"], EVERYTHING, ["annotated"]),
    "java4": ("4.9.9", ["--java_out"], EVERYTHING, ["plain", "annotated", "stripped", "scrambled"]),
    "kotlin4": ("4.9.9", ["--kotlin_out"], EVERYTHING, ["stripped", "scrambled"]),
    "kotlin6": ("6.4.7", ["--kotlin_out"], EVERYTHING, ["plain", "stripped"]),
}

RENAME = """-repackageclasses X
-allowaccessmodification
-dontwarn **
-keepclassmembers enum * { public static **[] values(); public static ** fromValue(int); }
-keep,allowobfuscation class * extends com.squareup.wire.Message { public static final ** ADAPTER; }
"""
FIELD_NAMES = "-keepclassmembers class * extends com.squareup.wire.Message { !static <fields>; }\n"
# R8's rules for each form but "plain", which is D8's output.
RULES = {
    "annotated": RENAME
    + FIELD_NAMES
    + "-keepattributes *Annotation*,Signature,InnerClasses,EnclosingMethod\n"
    "-keep,allowobfuscation enum * { *; }",
    "stripped": RENAME + FIELD_NAMES,
    "scrambled": RENAME,
}


def run(*command: object) -> None:
    subprocess.run([str(part) for part in command], check=True, stdout=sys.stderr)


@cache
def classpath(artifact: str) -> str:
    group, name, version = artifact.split(":")
    with tempfile.TemporaryDirectory() as folder:
        pom, result = Path(folder, "pom.xml"), Path(folder, "classpath")
        pom.write_text(
            "<project><modelVersion>4.0.0</modelVersion><groupId>x</groupId><artifactId>x</artifactId>"
            f"<version>1</version><dependencies><dependency><groupId>{group}</groupId>"
            f"<artifactId>{name}</artifactId><version>{version}</version></dependency></dependencies></project>"
        )
        run("mvn", "-q", "-B", "-f", pom, "dependency:build-classpath", f"-Dmdep.outputFile={result}")
        return result.read_text()


def compile_schemas(version: str, options: list[str], schemas: list[Path], work: Path) -> tuple[Path, str]:
    """Wire's output as class files, and the class path of its runtime."""
    protos, sources, classes = work / "protos", work / "sources", work / "classes"
    sources.mkdir()
    for schema in schemas:
        shutil.copytree(schema, protos, dirs_exist_ok=True)
    wire = classpath(f"com.squareup.wire:wire-compiler:{version}")
    arguments = [f"--proto_path={protos}", f"{options[0]}={sources}", *options[1:]]
    if version.startswith("1."):
        arguments += sorted(file.name for file in protos.iterdir())
    run(*JAVA, "-cp", wire, "com.squareup.wire.WireCompiler", *arguments)
    shutil.rmtree(sources / "com" / "google", ignore_errors=True)  # Wire 2 adds descriptor.proto's classes
    artifact = "wire-runtime" if version < "4" else "wire-runtime-jvm"
    runtime = classpath(f"com.squareup.wire:{artifact}:{version}")
    if options[0] == "--java_out":
        run("javac", "-nowarn", "--release", 8, "-cp", runtime, "-d", classes, *sources.rglob("*.java"))
    else:
        kotlinc = [*JAVA, "-cp", classpath(KOTLIN), "org.jetbrains.kotlin.cli.jvm.K2JVMCompiler"]
        run(*kotlinc, "-nowarn", "-no-stdlib", "-no-reflect", "-cp", runtime, "-d", classes, sources)
    return classes, runtime


def make_dex(classes: Path, runtime: str, form: str, target: Path) -> None:
    work = classes.parent
    jdk = Path(shutil.which("javac") or "").resolve().parents[1]
    arguments = [
        "--release",
        "--min-api",
        21,
        "--lib",
        jdk,
        "--output",
        work,
        *sorted(classes.rglob("*.class")),
    ]
    for jar in runtime.split(os.pathsep):
        arguments += ["--classpath", jar]
    if form != "plain":
        (work / "rules.pro").write_text(RULES[form])
        arguments += ["--pg-conf", work / "rules.pro"]
    run(*JAVA, "-cp", classpath(R8), f"com.android.tools.r8.{'D8' if form == 'plain' else 'R8'}", *arguments)
    shutil.move(work / "classes.dex", target)


def main(names: list[str]) -> None:
    for name in names or [*BUILDS, "smali"]:
        if name == "smali":
            for folder in (TESTS / "smali").iterdir():
                run("smali", "assemble", "-o", TESTS / "dex" / f"{folder.name}.dex", folder)
            continue
        version, options, schemas, forms = BUILDS[name]
        with tempfile.TemporaryDirectory() as work:
            folders = [TESTS / "schemas" / schema for schema in schemas]
            classes, runtime = compile_schemas(version, options, folders, Path(work))
            for form in forms:
                make_dex(classes, runtime, form, TESTS / "dex" / f"{name}-{form}.dex")


if __name__ == "__main__":
    main(sys.argv[1:])
