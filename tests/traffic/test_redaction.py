import json

from tests.recordings import exchange
from tiktok_mobile.capture.files import CaptureFile
from tiktok_mobile.sandbox.accounts import Disk, Registration
from tiktok_mobile.store import Store
from tiktok_mobile.store.captures import capture_files, read_capture
from tiktok_mobile.traffic.codec import Codec
from tiktok_mobile.traffic.exchange import Response
from tiktok_mobile.traffic.redaction import Redactor
from tiktok_mobile.traffic.substitution import Substitution


def readable(codec, exchanges):
    parts = [part for it in exchanges for part in (it.request, it.response)]
    texts = [it.request.url for it in exchanges] + [value for part in parts for _, value in part.headers]
    return "\n".join(texts).encode() + b"".join(codec.unpack(part)[0] for part in parts)


def test_nothing_that_the_platform_knows_an_account_by_is_left(codec, relapse_folder, tmp_path):
    with Store(relapse_folder) as store:
        account = store.account("watch-topic")
    (known,) = Disk(relapse_folder / "sandbox").load(Registration, account.device)
    secrets = {*known.identifiers.values(), known.user_id, known.session, known.token}
    search = Substitution(dict.fromkeys(secrets, ""))
    original, out = capture_files(relapse_folder, account.name)[-1], tmp_path / "out.flows"

    CaptureFile(original).redact(codec.profile, out, print)

    before, after = list(read_capture(original)), list(read_capture(out))
    assert search.find(readable(codec, before)) == secrets
    assert search.find(readable(codec, after) + out.read_bytes()) == set()
    for old, new in zip(map(codec.decode, before), map(codec.decode, after), strict=True):
        assert (old.signals, old.page and old.page.items) == (new.signals, new.page and new.page.items)


def test_a_follow_keeps_its_creator(codec):
    follow = exchange("/aweme/v1/commit/follow/user/?user_id=6800000000000000001&type=1")
    assert (
        codec.decode(Redactor(codec, [follow]).redact(follow)).signals == codec.decode(follow).signals != []
    )


def test_a_token_under_a_header_pattern_is_hidden_wherever_it_stands(codec):
    identity = codec.profile.identity.model_copy(update={"headers": ("x-own-*",)})
    own = Codec(codec.profile.model_copy(update={"identity": identity}))
    sent = exchange("/aweme/v1/aweme/stats/", b"echo=topsecret", headers=(("X-Own-Token", "topsecret"),))
    assert b"topsecret" not in readable(own, [Redactor(own, [sent]).redact(sent)])


def test_what_no_profile_names_is_hidden_too(codec):
    answer = Response(
        (("Set-Cookie", "sid=issued-token; Path=/"),),
        json.dumps({"echo": "issued-token", "ssid": "never-in-a-request"}).encode(),
    )
    exchanges = [
        exchange("/passport/login/", b"password=hunter22"),
        exchange(
            "/aweme/v1/aweme/stats/?device_id=4242&ip=198.51.100.7",
            b"",
            answer,
            (("X-New-Token", "topsecret"),),
        ),
        exchange("/service/2/app_log/", b"\x28\xb5\x2f\xfd unreadable-secret"),
    ]
    redactor = Redactor(codec, exchanges)
    login, *kept = map(redactor.redact, exchanges)
    assert (login, redactor.emptied) == (None, 1)
    for secret in (b"issued-token", b"never-in", b"=4242", b"198.51", b"topsecret", b"unreadable-secret"):
        assert secret not in readable(codec, kept)
