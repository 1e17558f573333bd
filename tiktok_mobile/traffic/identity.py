"""Who a request comes from: the identifiers and tokens in an account's own traffic."""

from collections import defaultdict
from fnmatch import fnmatchcase
from functools import lru_cache

from tiktok_mobile.profile import Endpoint, IdentityNames
from tiktok_mobile.traffic.body import Body, Editor, Editors, Scalar, edit_pairs
from tiktok_mobile.traffic.exchange import Request

MIN_LENGTH = 8
"""A shorter value identifies nobody, and would be found by chance in other text."""


def cookies(header: str) -> dict[str, str]:
    split = (pair.strip().partition("=") for pair in header.split(";"))
    return {name: value for name, _, value in split if value}


@lru_cache(maxsize=4096)
def is_among(header: str, patterns: tuple[str, ...]) -> bool:
    return any(fnmatchcase(header.lower(), pattern) for pattern in patterns)


def own_fields(editors: Editors, endpoint: Endpoint | None) -> Editors:
    """In a follow, user_id is the creator's."""
    return (
        {name: it for name, it in editors.items() if name != "user_id"} if endpoint == "follow" else editors
    )


class Identity:
    """Every value that each identifier has had, oldest first, since tokens and sessions change."""

    def __init__(self, names: IdentityNames) -> None:
        self._names = names
        self.values: dict[str, dict[str, None]] = defaultdict(dict)
        self.traits: dict[str, Scalar] = {}
        self.requests: dict[Endpoint | None, Request] = {}
        """The latest request to each endpoint, the latest of all last."""
        self._editors = {
            alias: self._noting(name) for name, aliases in names.fields.items() for alias in aliases
        }
        self._editors |= {name: self._noting_trait(name) for name in names.traits}

    def __repr__(self) -> str:
        return f"<Identity: {', '.join(self.values)}>"

    def note(self, name: str, value: Scalar) -> Scalar:
        if len(text := str(value)) >= MIN_LENGTH and text.strip("0-"):
            self.values[name].pop(text, None)
            self.values[name][text] = None
        return value

    def _noting(self, name: str) -> Editor:
        return lambda value: self.note(name, value)

    def _noting_trait(self, name: str) -> Editor:
        def note(value: Scalar) -> Scalar:
            self.traits[name] = value
            return value

        return note

    def observe(self, request: Request, endpoint: Endpoint | None, body: Body | None) -> None:
        self.requests.pop(endpoint, None)
        self.requests[endpoint] = request
        editors = own_fields(self._editors, endpoint)
        edit_pairs(request.query, editors)
        if body:
            body.edit(editors)
        for name, value in request.headers:
            if name.lower().endswith("cookie"):
                for cookie, token in cookies(value).items():
                    self.note(f"cookie {cookie}", token)
            elif is_among(name, self._names.headers):
                self.note(f"header {name.lower()}", value)

    def latest(self) -> dict[str, str]:
        return {name: next(reversed(values)) for name, values in self.values.items()}

    def lasting(self) -> dict[str, str]:
        """What the study's database may keep."""
        return {name: value for name, value in self.latest().items() if name in self._names.lasting}
