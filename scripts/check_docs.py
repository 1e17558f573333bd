"""Runs the manual's examples: each page's `sh test` and `python test` blocks, in order, in one empty folder."""

import os
import re
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

ROOT = Path(__file__).parent.parent
EXAMPLE = re.compile(r"^```(sh|python) test\n(.*?)^```", re.MULTILINE | re.DOTALL)
LINK = re.compile(r"\]\((?!\w+:)([^)#]+)")
RUNNERS = {"sh": ["bash", "-euo", "pipefail", "-c"], "python": [sys.executable, "-c"]}


def check(page: Path) -> str | None:
    text = page.read_text(encoding="utf-8")
    if missing := [link for link in LINK.findall(text) if not (page.parent / link).exists()]:
        return f"{page.name} links to {missing}, which isn't there"
    environment = os.environ | {"PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"}
    with tempfile.TemporaryDirectory() as folder:
        for language, code in (examples := EXAMPLE.findall(text)):
            command = [*RUNNERS[language], code]
            done = subprocess.run(
                command, cwd=folder, env=environment, capture_output=True, text=True, timeout=600
            )
            if done.returncode:
                return f"{page.name}: this example failed:\n{code}\n{done.stderr[-2000:]}"
    print(f"{page.name}: {len(examples)} examples ran", flush=True)
    return None


if __name__ == "__main__":
    pages = [Path(name) for name in sys.argv[1:]] or [
        ROOT / "README.md",
        *sorted((ROOT / "docs").glob("*.md")),
    ]
    with ThreadPoolExecutor(2) as pool:
        sys.exit("\n".join(filter(None, pool.map(check, pages))) or None)
