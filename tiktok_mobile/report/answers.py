"""A contrast's question, answer and explanation, in plain words."""

from tiktok_mobile.analysis.plan import Question
from tiktok_mobile.report.result import ContrastResult
from tiktok_mobile.report.words import difference, percent, phases


def put_in_words(result: ContrastResult, question: Question, topic: str, alpha: float) -> None:
    """Fill in the result's question, answer and explanation."""
    a, b = result.a, result.b
    result.question = question.question.replace("{topic}", topic)
    if not result.question:
        asked = {"higher": "more", "lower": "less", None: "a different amount of"}[question.expect]
        amount = f"{asked} {topic} than" if result.margin is None else f"as much {topic} as"
        result.question = f"In {phases(result)}, did {a.label} see {amount} {b.label}?"
    if result.effect is None:
        result.answer, result.explanation = "No data yet", "No run has a finished feed on both sides."
        return
    result.answer, reason = _answer(result, question, alpha)
    interval = result.account_level.interval if result.account_level else None
    result.explanation = (
        f"{topic[:1].upper()}{topic[1:]} made up {percent(a.share)} of the feed of {a.label}, "
        f"and {percent(b.share)} for {b.label}: "
        f"a difference of {difference(result.effect, interval)}. {reason}"
    ).strip()


def _answer(result: ContrastResult, question: Question, alpha: float) -> tuple[str, str]:
    margin = f"the margin of {question.margin * 100:g} points"
    match result.verdict:
        case "descriptive":
            return "No verdict", "With a single account on a side, chance can't be measured."
        case "equivalent" if max(result.a.share or 0, result.b.share or 0) < question.margin:
            return "Yes", f"The difference is within {margin}, but so are both shares, so that shows little."
        case "equivalent":
            return "Yes", f"The difference is within {margin}."
        case "different":
            return "No", f"They differ, and may do so by more than {margin}."
        case "inconclusive" if result.margin is not None:
            return "Can't tell", f"The data show neither a difference nor that they are within {margin}."
        case "inconclusive":
            reason = (
                f"At the {alpha * 100:g}% level, that could be chance. A real difference isn't ruled out."
            )
            return "Not detected", reason
        case verdict if question.expect in (None, verdict):
            return "Yes", ""
        case _:
            return "No", "The difference runs the other way."
