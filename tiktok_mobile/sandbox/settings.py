"""The `[sandbox]` table of a study's tmobile.toml."""

from typing import Annotated, Literal

from pydantic import Field

from tiktok_mobile.profile import Section
from tiktok_mobile.sandbox.faults import Fault


class SandboxSettings(Section):
    signer: Literal["frida", "direct"] = "frida"
    """`direct` is for a host that forbids attaching to a process."""
    clock: Literal["virtual", "real"] = "virtual"
    faults: dict[Fault, Annotated[float, Field(ge=0, le=1)]] = Field({})
