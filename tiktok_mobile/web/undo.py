"""Takes a like back on its video's page, and a follow on its creator's."""

from collections.abc import Collection, Iterable, Iterator

from tiktok_mobile.errors import PlatformError
from tiktok_mobile.records import Item, Target
from tiktok_mobile.web.tab import PRESSED, Tab


def undo(tab: Tab, targets: Collection[Target], served: Iterable[Item]) -> Iterator[Target]:
    """Yield each target once it stands no more. `served` is what the account's own feeds brought."""
    wanted = set(targets)
    items = {
        target: item
        for item in served
        for target in (Target.of("like", item.video), Target.of("follow", item.video))
        if target in wanted
    }
    for target in targets:
        _take_back(tab, target, items[target])
        yield target


def _take_back(tab: Tab, target: Target, item: Item) -> None:
    pages, kind = tab.profile.pages, target.kind
    tab.open(pages.video if kind == "like" else pages.creator, handle=item.handle, id=item.video.id)
    tab.wait_for(f"the {kind} button of {target.id}", lambda it: it.found.keys() & {kind, PRESSED[kind]})
    tab.inbox.clock.pause(tab.profile.gestures.settle_ms)
    screen = tab.look()
    # A like's button shows whether the platform kept it. A follow's may not.
    stands = PRESSED[kind] in screen.found or (kind == "follow" and tab.recorder.stands(target))
    if stands and not tab.switch(target, screen.card, on=False):
        raise PlatformError(
            f"The site didn't take back the {kind} of {target.id} by {tab.inbox.account}. Repeat the command, "
            f"or do it yourself after `tmobile account open {tab.inbox.account}`."
        )
