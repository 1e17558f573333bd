"""Records tests/fixtures/sandbox-*.flows again: `.venv/bin/python scripts/record_fixtures.py`."""

import tempfile
from pathlib import Path

from tiktok_mobile import Design, Study
from tiktok_mobile.capture.files import CaptureFile
from tiktok_mobile.store.captures import capture_files

FIXTURES = Path(__file__).parent.parent / "tests" / "fixtures"

DESIGN = {
    "name": "fixtures",
    "runs": 1,
    "n": 16,
    "policies": {
        "mixed": [{"random": 0.25, "watch": 1, "then": ["not_interested"]}, {"random": 0.2, "then": ["like"]}]
    },
    "phases": [{"roles": {"source": {"search": 3, "policy": "mixed"}}}],
}

with tempfile.TemporaryDirectory() as scratch, Study.open(scratch) as study:
    study.run(Design.model_validate(DESIGN), topic="cooking", classifier="keywords")
    for label, account in (("source", study.account("source")), ("fresh", study.new_account("fresh"))):
        whole = Path(scratch, f"{label}.flows")
        whole.write_bytes(b"".join(path.read_bytes() for path in capture_files(study.folder, account.name)))
        (out := FIXTURES / f"sandbox-{label}.flows").unlink(missing_ok=True)
        print(CaptureFile(whole).redact(study.codec.profile, out, print))
