"""Clones and fetches over the wire, judged by the sandbox platform's own record."""

import shutil
import threading
from itertools import pairwise

import pytest
from msgspec.structs import replace

from tiktok_mobile import Clone, Study
from tiktok_mobile.clock import Stopped
from tiktok_mobile.cloning.recording import read_history
from tiktok_mobile.errors import PlatformError, SigningError, StudyError
from tiktok_mobile.records import Account
from tiktok_mobile.sandbox.accounts import Disk
from tiktok_mobile.store.replays import Ledger


@pytest.fixture(scope="module")
def study(relapse_folder, tmp_path_factory):
    with Study.open(shutil.copytree(relapse_folder, tmp_path_factory.mktemp("clones") / "study")) as opened:
        yield opened


@pytest.fixture
def fresh(study, request):
    account = study.new_account(request.node.name[-40:].strip("_"))
    yield account
    account.release()


def record(account):
    return [
        replace(it, at_ms=0) for it in Disk(account.store.folder / "sandbox").history(account.record.device)
    ]


def for_you(account):
    return [signal for signal in record(account) if signal.source == "feed"]


def marking(study):
    """A clone that went on to press Not interested."""
    roles = study.store.roles()
    candidates = [study.account(name) for name, role in roles.items() if role.endswith("explicit")]
    return next(it for it in candidates if any(signal.kind == "not_interested" for signal in record(it)))


def test_the_platforms_record_of_a_clone_is_the_sources(study, fresh):
    source, preamble = study.account("watch-topic"), record(fresh)
    assert len(record(source)) > len(for_you(source)) > 100

    rehearsal = Clone(source).replay(fresh, dry_run=True)
    assert (record(fresh), rehearsal.accepted) == (preamble, 0)
    receipt = Clone(source).replay(fresh)

    assert record(fresh) == preamble + for_you(source)
    assert receipt.complete and receipt.simulated and receipt.requests == rehearsal.requests
    sent_ms = [study.codec.sent_ms(it) for it in fresh.recording() if it.origin == "clone"]
    assert min(later - earlier for earlier, later in pairwise(sent_ms)) >= 500
    assert Clone(source).replay(fresh) == receipt
    assert record(fresh) == preamble + for_you(source)


def test_a_clone_of_a_clone_at_the_recorded_pace(study, fresh):
    source, preamble = marking(study), record(fresh)
    receipt = Clone(source).replay(fresh, recorded_pace=True)
    assert record(fresh) == preamble + for_you(source)
    assert (
        receipt.seconds
        > sum(
            it.duration_ms
            for it in study.store.signals(source.name)
            if (it.kind, it.channel) == ("watch", "stats")
        )
        / 1000
    )


def test_an_interrupted_clone_resumes_and_resends_nothing(study, fresh):
    source, preamble, stop = study.account("baseline"), record(fresh), threading.Event()
    with pytest.raises(Stopped):
        Clone(source).replay(fresh, stop=stop, progress=lambda done, _: done == 10 and stop.set())
    Ledger(study.store.db, fresh.name).set_fate(9, "unknown")  # as a kill before the answer leaves it

    receipt = Clone(source).replay(fresh)

    assert (receipt.unknown, receipt.complete) == ([10], False)
    assert record(fresh) == preamble + for_you(source)
    assert [it.kind for it in study.store.events(fresh.name)].count("clone_unknown") == 1


def test_a_dead_signer_sends_nothing_more(relapse_copy):
    def kill(done, total):
        if done == 5:
            study.sandbox.signer.process.kill()
            study.sandbox.signer.process.wait()

    with Study.open(relapse_copy) as study:
        with pytest.raises(SigningError, match="signer is dead"):
            Clone(study.account("baseline")).replay(study.new_account("copy"), progress=kill)
        assert list(Ledger(study.store.db, "copy").fates().values()) == ["accepted"] * 5


def test_a_refusal_inside_http_200_is_a_failure(study, fresh):
    careless = Clone(study.account("baseline"))
    known = careless._history.identity.values
    del known["user_id"], known["user_unique_id"]
    with pytest.raises(PlatformError, match="another account's identifier"):
        careless.replay(fresh)


def test_unsigned_stale_and_wrongly_addressed_replays_are_refused(study, fresh):
    own = next(
        it for it in read_history(study.codec, fresh.recording()).steps if it.endpoint == "stats"
    ).request
    theirs = read_history(study.codec, study.account("baseline").recording()).steps[0].request
    before = record(fresh)
    with fresh.client() as client:

        def reason(request):
            return client.send(request, "clone")[1].reason

        signed = client.sign(own)
        unsigned = tuple(it for it in signed.headers if it[0] != "X-Gorgon")
        assert "bad signature" in reason(replace(signed, headers=unsigned))
        assert "wrong body digest" in reason(replace(signed, body=signed.body + b"&x=1"))
        not_ascii = (*own.headers, ("X-City", "Köln"))
        assert "wrong device" in reason(client.sign(replace(own, url=theirs.url, headers=not_ascii)))
        fresh.clock.sleep_until(fresh.clock.now_ms() + 3_600_000)
        assert "stale signature" in reason(signed)
    assert record(fresh) == before


def test_destinations_that_are_refused(study, fresh, tmp_path):
    clone = Clone(study.account("watch-topic"))
    study.store.save_account(Account("imported"))
    for name, message in [
        ("baseline", "more history than its first launch"),
        (marking(study).name, "more history than its first launch"),
        ("watch-topic", "into itself"),
        ("imported", "not one of the study's app accounts"),
        ("stranger", "not an account of the study"),
    ]:
        with pytest.raises(StudyError, match=message):
            clone.replay(study.account(name))
    with Study.open(tmp_path) as other, pytest.raises(StudyError, match="another study"):
        other.store.save_account(fresh.record)
        clone.replay(other.account(fresh.name))


def test_fetching_changes_nothing(study, fresh):
    for account in (study.account("watch-topic"), fresh):
        before = record(account)
        videos = account.fetch_feed(200)
        account.release()
        assert len({video.id for video in videos}) == len(videos) == 200
        assert not any(video.is_ad for video in videos)
        assert record(account) == before
    assert Clone(study.account("baseline")).replay(fresh).complete
