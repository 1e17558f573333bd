import ast
import re
from pathlib import Path

ROOT = Path(__file__).parents[1]


def test_every_message_on_the_page_is_one_that_the_product_has():
    trees = (ast.parse(path.read_text(encoding="utf-8")) for path in (ROOT / "tiktok_mobile").rglob("*.py"))
    texts = "\n".join(
        str(it.value) for tree in trees for it in ast.walk(tree) if isinstance(it, ast.Constant)
    )
    cells = re.findall(
        r"(?m)^\| (`.*?) \|", (ROOT / "docs" / "troubleshooting.md").read_text(encoding="utf-8")
    )
    pieces = [part.strip() for cell in cells for quote in cell.split("`")[1::2] for part in quote.split("…")]
    assert len(pieces) > 100
    assert [piece for piece in pieces if piece not in texts] == []
