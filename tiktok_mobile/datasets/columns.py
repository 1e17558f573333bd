"""The data dictionary: the columns of an export, in order."""

from typing import Literal, NamedTuple


class Column(NamedTuple):
    name: str
    type: Literal["text", "integer", "boolean", "time", "list"]
    meaning: str


COLUMNS = (
    Column(
        "served_at", "time", "When the response arrived, in UTC. For a GDPR history, when it was watched."
    ),
    Column("account", "text", "The study's name for the account."),
    Column("position", "integer", "The item's place among those served to this account, from 1."),
    Column(
        "experiment", "integer", "The experiment's number. This and the next three are empty outside one."
    ),
    Column(
        "run", "integer", "The independent repeat. For KInIT's folders, the scenario's place in the import."
    ),
    Column("phase", "integer", "The phase or visit. For KInIT's folders, the run."),
    Column("role", "text", "The account's role."),
    Column(
        "source", "text", "`feed` (For You), `search`, `fetch`, `preamble` (outside any phase) or `other`."
    ),
    Column("kind", "text", "`video`, `photo`, `ad` or `live`."),
    Column("id", "text", "The video's id."),
    Column("description", "text", "The caption."),
    Column("hashtags", "list", "Hashtags as served, without `#`."),
    Column("suggested_words", "list", "Searches that TikTok suggests for the video."),
    Column("author_id", "text", "The creator's id."),
    Column("nickname", "text", "The creator's display name."),
    Column("signature", "text", "The creator's bio."),
    Column("music_id", "text", "The sound's id."),
    Column(
        "duration_ms",
        "integer",
        "The video's length. This and each count is 0 if the source doesn't give it.",
    ),
    Column("play_count", "integer", "Plays, when it was served."),
    Column("like_count", "integer", "Likes."),
    Column("is_ad", "boolean", "Whether it is an ad."),
    Column("share_count", "integer", "Shares."),
    Column("comment_count", "integer", "Comments."),
    Column("handle", "text", "The creator's @name."),
    Column("language", "text", "The caption's language, according to TikTok."),
    Column("region", "text", "The country that the video comes from, according to TikTok."),
    Column("shown", "boolean", "Whether it reached the screen. Empty for an import, which doesn't say."),
    Column("counted", "boolean", "Whether it is among the videos that the report counts."),
    Column("on_topic", "boolean", "The label that the report uses. Empty if there is none."),
    Column("intended_ms", "integer", "How long it was to stay on the screen."),
    Column("actual_ms", "integer", "How long it stayed."),
    Column("actions", "list", "What was done to it: `like`, `follow`, `not_interested`."),
    Column("simulated", "boolean", "Whether it comes from the sandbox, and so says nothing of TikTok."),
)


def dictionary() -> str:
    """As a Markdown table."""
    rows = (f"| `{each.name}` | {each.type} | {each.meaning} |" for each in COLUMNS)
    return "\n".join(["| Column | Type | Meaning |", "|---|---|---|", *rows])
