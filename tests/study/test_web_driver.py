"""Whole studies on the sandbox's site."""

import json
import subprocess
import sys
from contextlib import suppress

import psutil
import pytest

from tests.website import heard, needs_browser
from tiktok_mobile import Study, load_design
from tiktok_mobile.clock import polls
from tiktok_mobile.datasets.importing import import_data
from tiktok_mobile.datasets.review import check_study
from tiktok_mobile.errors import InputError
from tiktok_mobile.experiment.design import DESIGNS
from tiktok_mobile.experiment.scenarios import scenario_design
from tiktok_mobile.sandbox.host import Host
from tiktok_mobile.sandbox.site import SITE_HOST
from tiktok_mobile.store import Store
from tiktok_mobile.study.data_request import request_data
from tiktok_mobile.study.doctor import examine

LIKING = """
runs = 1
n = 20
policies.act = [{ random = 0.2, then = ["like", "follow"] }]
[[phases]]
roles = { web = { client = "web", policy = "act" }, app = { policy = "act" } }
"""


def viewings(store):
    return [
        [(it.item.video.id, it.intended_ms, it.confirmed_ms) for it in feed.shown]
        for feed in store.experiment().feeds
    ]


@needs_browser
def test_a_scenario_runs_on_the_site_and_its_seed_fixes_every_video(tmobile, tmp_path):
    options = "--scenario S10 --client web --pairs 1 --visits 1 --n 25 --json"
    report = json.loads(tmobile("experiment", "factors", *options.split()).stdout)
    assert report["simulated"]
    assert [(it["role"], it["videos"]) for it in report["feeds"]] == [("control", 25), ("treated", 25)]
    with Store(tmp_path / "study") as first, Study.open(tmp_path / "again") as again:
        again.run(scenario_design("S10", client="web", pairs=1, visits=1, n=25))
        assert viewings(first) == viewings(again.store)
        assert all(
            confirmed in (intended, None) for feed in viewings(first) for _, intended, confirmed in feed
        )
        assert "Chrom" in first.experiment().provenance["browser"]
        assert {it.kind for it in first.events()} <= {"onboarding", "popup"}


@needs_browser
def test_check_finds_the_likes_that_the_site_lost_and_undo_adds_none(tmp_path):
    (path := tmp_path / "liking.toml").write_text(LIKING)
    with Study.open(folder := tmp_path / "study") as study:
        study.run(path, world="lost-web-likes")
        web = study.account("web")
        feed = next(it for it in study.store.experiment().feeds if it.role == "web")
        likes = [act for it in feed.shown for act in it.actions if act.kind == "like" and act.confirmed]
    for role in ("web", "app"):
        out = tmp_path / f"{role}.json"
        import_data(out, folder, account=request_data(folder, role, out))
    with Study.open(folder) as study:
        found = [(it.account, it.count, it.summary) for it in check_study(study.store) if "export" in it.kind]
        assert [it[:2] for it in found] == [(web.name, len(likes))] and "like" in found[0][2]
        assert {it.kind for it in study.account("web").undo()} == {"like", "follow"}
        assert not heard(web, "like", "unlike")
        assert len(heard(web, "follow")) == len(heard(web, "unfollow")) > 0
    with pytest.raises(InputError, match="already exists"):
        request_data(folder, "web", tmp_path / "web.json")


def test_the_side_by_side_design_gives_both_clients_one_policy():
    design = load_design("web-vs-app")
    roles = design.phases[0].roles
    assert {design.client_of(name) for name in roles} == {"web", "app"}
    assert len({role.policy for role in roles.values()}) == 1


def test_cloning_on_the_site_is_refused_before_anything_starts():
    with pytest.raises(InputError, match="cloning needs the app"):
        load_design(DESIGNS / "relapse.toml", client="web")


@needs_browser
def test_a_killed_command_leaves_no_browser(tmp_path):
    options = "-m tiktok_mobile experiment factors --scenario S0 --client web --pairs 1"
    with subprocess.Popen(
        [sys.executable, *options.split()], cwd=tmp_path, stderr=subprocess.DEVNULL
    ) as command:
        started = any(list(tmp_path.glob("study/browsers/*/Default")) for _ in polls(120))
        family = psutil.Process(command.pid).children(recursive=True)
        command.kill()

    def running(process):
        with suppress(psutil.NoSuchProcess):
            return process.status() != psutil.STATUS_ZOMBIE

    assert started and len(family) > 3
    assert any(not any(map(running, family)) for _ in polls(60))


def walk(folder, settings):
    (folder / "tmobile.toml").write_text(f"[web]\n{settings}")
    _, *passed, broken = examine(folder, "web").links
    assert broken.state == "broken"
    return [link.name for link in passed], broken.detail


@needs_browser
def test_doctor_names_the_one_selector_that_fails(tmp_path):
    (tmp_path / "mine.toml").write_text("[selectors]\nmenu = ['.gone']")
    passed, error = walk(tmp_path, "profile = 'mine.toml'")
    assert passed == ["browser", "window", "site", "feed", "scrolling"]
    assert "mend selectors.menu in" in error


def test_doctor_says_how_to_name_a_browser(tmp_path):
    pytest.importorskip("playwright")
    assert walk(tmp_path, "browser = 'no-such-browser'") == (
        [],
        "no-such-browser is not a program. Mend browser under [web] in tmobile.toml.",
    )


@needs_browser
def test_a_real_study_asks_a_person_and_goes_through_its_proxy(tmp_path, monkeypatch):
    """The sandbox stands behind the study's proxy. A wrapper trusts its certificate, and does without a display."""
    from tiktok_mobile.web.browser import NO_LOOKUPS, find_browser
    from tiktok_mobile.web.tab import Tab
    from tiktok_mobile.web.viewer import WebViewer

    host = Host()
    port = host.start(str(tmp_path / "platform"), False, {})["site with login"]
    password = host.visit("person", {})
    (wrapper := tmp_path / "browser").write_text(
        f'#!/bin/sh\nexec "{find_browser(None)}" --headless --ignore-certificate-errors "{NO_LOOKUPS}" "$@"'
    )
    wrapper.chmod(0o700)
    (tmp_path / "mine.toml").write_text(
        f'site = "https://{SITE_HOST}"\npages.login = "/login?password={password}"\ngestures.report_ms = 0'
    )
    (tmp_path / "tmobile.toml").write_text(
        f'purpose = "A test"\naccounts = 1\nproxies.FR = "http://fr:p%40ss@127.0.0.1:{port}"\n'
        f'[web]\nreal = true\nbrowser = "{wrapper}"\nprofile = "mine.toml"'
    )
    for name in ("DISPLAY", "WAYLAND_DISPLAY"):
        monkeypatch.delenv(name, raising=False)
    told = []
    with Study.open(tmp_path) as study:
        study.tell = told.append
        with pytest.raises(InputError, match="DE has no proxy"):
            study.new_account("paris", client="web", region="DE")
        if sys.platform == "linux":
            with pytest.raises(InputError, match="needs a display"):
                study.new_account("paris", client="web", region="FR")
        monkeypatch.setenv("DISPLAY", "none")
        account = study.new_account("paris", client="web", region="FR")
        assert "log in as paris" in told[0]
        assert account.record.preamble == 1 and not study.simulated
        assert study.store.db.value("SELECT max(region) FROM pages") == "FR"

        def scroll_by_hand(tab):
            viewer = WebViewer(tab)
            viewer.open_feed()
            viewer.advance()
            viewer.park()
            raise KeyboardInterrupt

        monkeypatch.setattr(Tab, "wait_until_closed", scroll_by_hand)
        account.attend()
        assert study.store.events("paris")[-1].kind == "attended"
