"""A study's accounts, and what happened to them."""

import msgspec

from tiktok_mobile.errors import StudyError
from tiktok_mobile.records import Account, Event
from tiktok_mobile.store.database import Database, to_json


class Accounts:
    db: Database

    def save_account(self, account: Account) -> None:
        self.db.execute(
            "INSERT INTO accounts VALUES (?, ?) ON CONFLICT DO UPDATE SET record = excluded.record",
            account.name,
            to_json(account),
        )

    def accounts(self) -> list[Account]:
        rows = self.db.rows("SELECT record FROM accounts ORDER BY rowid")
        return [msgspec.json.decode(record, type=Account) for (record,) in rows]

    def account(self, name: str) -> Account:
        """By its name, or by the role that it alone had in the latest experiment with that role."""
        if record := self.db.value("SELECT record FROM accounts WHERE name = ?", name):
            return msgspec.json.decode(record, type=Account)
        holders = self.db.rows(
            "SELECT DISTINCT account FROM feeds WHERE role = ?1"
            " AND experiment = (SELECT max(experiment) FROM feeds WHERE role = ?1) ORDER BY run",
            name,
        )
        if len(holders) == 1:
            return self.account(holders[0][0])
        if holders:
            names = ", ".join(holder for (holder,) in holders)
            raise StudyError(f"Several accounts have the role {name}: {names}. Name one of them.")
        raise StudyError(
            f"{name!r} is not an account of the study in {self.db.folder}. `tmobile account list` shows them, "
            "and `tmobile account add` makes one."
        )

    def add_event(self, event: Event) -> None:
        self.db.execute("INSERT INTO events VALUES (?, ?, ?, ?, ?)", *msgspec.structs.astuple(event))

    def events(self, account: str | None = None) -> list[Event]:
        rows = self.db.rows("SELECT * FROM events WHERE ?1 IS NULL OR account = ?1 ORDER BY rowid", account)
        return [Event(*row) for row in rows]
