import json

from tiktok_mobile.analysis import plan
from tiktok_mobile.analysis.plan import descriptive_contrasts, plan_hash
from tiktok_mobile.experiment.design import load_design


def dumped(name="relapse", **options):
    return load_design(name, **options).model_dump()


def test_the_hash_survives_storage_and_covers_every_part(monkeypatch):
    design, topic = dumped(), {"name": "cooking"}
    first = plan_hash(design, topic, "local")
    assert plan_hash(json.loads(json.dumps(design, sort_keys=True)), topic, "local") == first
    others = [
        plan_hash(dumped(alpha=0.05), topic, "local"),
        plan_hash(design, {"name": "fitness"}, "local"),
        plan_hash(design, topic, "keywords"),
    ]
    monkeypatch.setitem(plan.ANALYSIS, "version", 0)
    assert len({first, *others, plan_hash(design, topic, "local")}) == 5


def test_contrasts_without_replicates_are_named_before_the_run():
    assert descriptive_contrasts(dumped()) == ["personalisation"]
    assert descriptive_contrasts(dumped(runs=1)) == [
        "personalisation",
        "relapse-implicit",
        "relapse-explicit",
    ]
    assert descriptive_contrasts(dumped("clone-check", runs=1)) == []
    assert descriptive_contrasts({}) == []
