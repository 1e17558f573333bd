"""The app on a device of the study, to be looked at: signed out and recorded in a scratch folder, if that can be."""

from collections.abc import Iterator
from contextlib import AbstractContextManager, ExitStack, closing, contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from tiktok_mobile.android.fleet import PROBE, Step, unwatched
from tiktok_mobile.capture.inbox import Inbox
from tiktok_mobile.cloning.client import Pace, SignedClient
from tiktok_mobile.errors import InputError
from tiktok_mobile.records import Account
from tiktok_mobile.store import Store
from tiktok_mobile.store.captures import capture_files, read_recording
from tiktok_mobile.study.app_driver import AppDriver
from tiktok_mobile.study.app_session import AppSession
from tiktok_mobile.study.devices import open_fleet
from tiktok_mobile.study.study import Study
from tiktok_mobile.traffic.codec import Codec
from tiktok_mobile.traffic.exchange import Exchange


class Probe:
    session: AppSession

    def __init__(self, record: Account, store: Store, codec: Codec, pace: Pace) -> None:
        self.record, self.store, self.codec, self.pace = record, store, codec, pace

    def recording(self) -> Iterator[Exchange]:
        return read_recording(capture_files(self.store.folder, self.record.name))

    def client(self) -> AbstractContextManager[SignedClient]:
        return self.session.client()


@contextmanager
def scratch_store(simulated: bool) -> Iterator[Store]:
    with (
        TemporaryDirectory() as folder,
        closing(Store.open_or_create(Path(folder), simulated=simulated)) as store,
    ):
        yield store


@contextmanager
def probing(study: Study, account: str | None, step: Step = unwatched) -> Iterator[Probe]:
    """With an `account` it uses that one's device, and the study records what plays."""
    study.store.require(simulated=study.settings.simulated)
    fleet = open_fleet(study)
    with ExitStack() as held:
        if account:
            store, record = study.store, study.store.account(account)
            if record.client != "app" or not record.created_ms or not record.device:
                raise InputError(f"{record.name} isn't signed in on a phone. Name another account, or none.")
        else:
            store = held.enter_context(scratch_store(study.simulated))
            store.save_account(record := Account(PROBE, device=fleet.probe()))
        driver = held.enter_context(closing(AppDriver(store, study.codec, fleet)))
        clock = fleet.clock(record)
        probe = Probe(record, store, study.codec, Pace(clock, study.settings.pace))
        inbox = Inbox(store, record.name, clock)
        probe.session = held.enter_context(driver.connect(probe, inbox, step))
        held.callback(inbox.reconcile, "other")
        yield probe
