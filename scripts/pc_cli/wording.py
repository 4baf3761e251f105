"""What `pc-gym teach` says of a session, alike in the terminal and on the page."""

from pc_agents import Teaching
from pc_agents.teaching.replies import Edit, Said
from pc_gym.experts.person import MISS_BOUND

REASONS = {
    "confirming": "That correction was a surprise, so here it is once more, to rule out a slip.",
    "doubted": "Later replies cast doubt on question {again}, so here is a part of it again.",
}


def reason(teaching: Teaching) -> str:
    """Why a question is asked, where a person might wonder."""
    question, numbered = teaching.question, teaching.history.log.numbered
    again = numbered[question.again].said.question if question.again in numbered else None
    return REASONS.get(question.reason, "").format(again=again)


def expectation(teaching: Teaching) -> str:
    items, questions = len(teaching.items), teaching.expected_questions
    if teaching.keeps_groups:
        return f"{items:,} items. Seeing each twice takes about {questions:,} screens."
    return (
        f"{items:,} items. Expect roughly {round(questions, -1) or questions:,} questions,"
        " or fewer with good features, a draft or whole groupings."
    )


def guarantee(teaching: Teaching) -> str:
    """What a certificate means."""
    overlooks = f"if you overlook no more than one mistake in {1 / MISS_BOUND:.0f}"
    if teaching.keeps_groups:
        return (
            f"every item has been confirmed twice in its group. So {overlooks}, a misplaced item"
            " has about one chance in 100 of having got through."
        )
    return (
        f"{overlooks}, then with {100 * (1 - teaching.delta):.6g}% confidence at most"
        f" {100 * teaching.epsilon:.6g}% of random questions like these would show a mistake."
        " A single item can still be misplaced."
    )


def progress(teaching: Teaching) -> list[str]:
    status = teaching.status
    if teaching.keeps_groups:
        wrong = (1 - status.settled) * len(teaching.items)
        checks = "all checked" if status.certified else f"checks {status.passed}/{status.needed}"
        return [f"perhaps {wrong:.{int(wrong < 2)}f} still misplaced", checks]
    run = "certified" if status.certified else f"certificate {status.passed}/{status.needed}"
    return [f"settled: about {int(status.settled * 20) * 5}%", run]


def outcome(teaching: Teaching, said: Said) -> str:
    """What came of a reply or an edit."""
    if isinstance(said, Edit):
        count = len(said.overrules)
        replies = f"{count} earlier {'reply' if count == 1 else 'replies'}"
        return f"Done: {said}." + f" That overrules {replies}." * bool(count)
    against = "; ".join(f"{edit.number} ({edit})" for edit in teaching.edits_against(said))
    return f"Noted: {said}." + (against and f" But this edit stands until it is undone: {against}.")


def origin(said: Said) -> str:
    return "edit" if said.question is None else f"question {said.question}"
