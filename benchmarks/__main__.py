"""Every benchmark, one after another: `python -m benchmarks [AREA ...]`."""

import subprocess
import sys
from pathlib import Path

FOLDER = Path(__file__).parent

areas = sys.argv[1:] or sorted({path.stem for path in FOLDER.glob("[a-z]*.py")} - {"harness"})
failed = []
for area in areas:
    print(f"\n## {area}", flush=True)
    if subprocess.run([sys.executable, "-m", f"benchmarks.{area}"], cwd=FOLDER.parent).returncode:
        failed.append(area)
sys.exit(f"Failed: {', '.join(failed)}" if failed else None)
