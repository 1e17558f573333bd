"""Takes a like or a follow back, by sending the app's own recorded request with its switch turned off."""

from collections.abc import Collection, Iterator

from tiktok_mobile.cloning.client import Member
from tiktok_mobile.cloning.readdress import Readdresser
from tiktok_mobile.cloning.recording import learn_identity
from tiktok_mobile.records import Target
from tiktok_mobile.traffic.exchange import Request

OFF = 0


def undo(member: Member, targets: Collection[Target]) -> Iterator[Target]:
    """Yield each target once it stands no more. One that the app never sent has nothing to take back."""
    codec = member.codec
    recorded: dict[Target, Request] = {}
    for exchange in member.recording():
        request, endpoint = exchange.request, codec.endpoint(exchange.request.path)
        if exchange.origin == "app" and (endpoint == "like" or endpoint == "follow"):
            for signal in codec.signals(request, endpoint, codec.open(request, endpoint), exchange.at_ms):
                key = signal.video_id if endpoint == "like" else signal.author_id
                recorded[Target(endpoint, key)] = request
    yield from (target for target in targets if target not in recorded)
    if not (standing := [target for target in targets if target in recorded]):
        return
    with member.client() as client:
        identity = learn_identity(codec, member.recording())
        readdresser = Readdresser(codec, identity, identity)
        for target in standing:
            request = readdresser.rewrite(
                recorded[target], target.kind, edit=lambda it: it.edit({"type": lambda _: OFF})
            )
            if refusal := client.send(client.sign(request), "undo")[1]:
                raise client.refused(refusal, f"the undoing of a {target.kind}")
            yield target
