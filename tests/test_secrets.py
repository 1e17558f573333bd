"""Nothing that leaves a study holds a token or an identifier that the sandbox gave out."""

import re
import zipfile
from pathlib import Path

from typer.testing import CliRunner

from tiktok_mobile.cli import app
from tiktok_mobile.errors import TmobileError
from tiktok_mobile.sandbox.accounts import Disk, Registration

WORKING = (
    *("report --json", "check --json", "account list --json", "compare watch-topic baseline --json"),
    *("export", "export --format csv", "export --bundle --out own.zip", "label --n 9"),
    *("profile check cut.flows --json", "redact cut.flows --out redacted.flows"),
    *("import cut.flows --study other --json", "export --bundle --out imported.zip --study other"),
)
FAILING = (
    *("decode cut.flows", "decode cut.flows --events --profile tiktok", "clone watch-topic baseline"),
    *("experiment run cut.flows", "power --catalogue cut.flows", "import study/sandbox"),
)


def test_output_errors_logs_reports_exports_and_bundles(relapse_copy, monkeypatch):
    monkeypatch.chdir(relapse_copy.parent)
    secrets = [
        re.escape(value)
        for it in Disk(relapse_copy / "sandbox").load(Registration)
        for value in (it.session, it.token, it.key, it.user_id, *it.identifiers.values())
    ]
    find = re.compile("|".join(secrets).lower().encode()).findall
    flows = max(map(Path.read_bytes, relapse_copy.glob("captures/*/*.flows")), key=len)
    assert len(set(find(flows.lower()))) > 4, "the search must be able to find them"
    Path("cut.flows").write_bytes(flows[:-9])

    public = {}
    for command in WORKING + FAILING:
        done = CliRunner().invoke(app, command)
        assert isinstance(done.exception, TmobileError) if command in FAILING else not done.exception, command
        public[command] = f"{done.output} {done.exception}".encode()
    for pattern in ("study/logs/*", "study/reports/*/*", "study/sheets/*/*", "redacted.flows"):
        paths = list(Path().glob(pattern))
        assert paths, pattern
        public |= {path: path.read_bytes() for path in paths}
    for bundle in ("own.zip", "imported.zip"):
        with zipfile.ZipFile(bundle) as archive:
            public |= {(bundle, name): archive.read(name) for name in archive.namelist()}
    assert [place for place, data in public.items() if find(data.lower())] == []
