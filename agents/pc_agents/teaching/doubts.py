"""Which replies to trees were probably mistakes, and which are held back by an edit."""

from typing import NamedTuple

from pc_agents.teaching.history import History
from pc_agents.teaching.replies import Reply, Said
from pc_gym.domains.interface import Told
from pc_gym.domains.taxonomy import polls
from pc_gym.domains.taxonomy.taught import TaughtBelief
from pc_gym.round import replies as core
from pc_gym.trees.tree import Tree

DOUBTFUL = 0.5  # the chance of a mistake from which a reply is listed, and asked again
SURELY_MISSED = 0.9  # an acceptance that is more doubtful is not worth a question
FRESH = 2  # the latest replies, which the committee may not have taken in yet


class Doubt(NamedTuple):
    chance: float
    reply: core.Reply
    triplet: tuple[str, ...]  # the most doubtful part of it


def doubts_among(replies: list[core.Reply], belief: TaughtBelief) -> list[Doubt]:
    """The most doubtful first."""
    if replies:
        belief.refresh_committee()
    doubts = []
    for reply in replies:
        chance, triplet = polls.doubt_of_reply(
            belief, Told(reply.query, reply.shown, reply.revealed)
        )
        if chance >= DOUBTFUL:
            doubts.append(Doubt(chance, reply, triplet))
    return sorted(doubts, key=lambda doubt: (-doubt.chance, -doubt.reply.number))


def worth_asking_again(history: History, belief: TaughtBelief) -> Doubt | None:
    """The most doubtful reply that has not been asked again, and was no second asking itself."""
    done = {said.again for said in history.standing if isinstance(said, Reply)}
    left = [r for r in history.believed[:-FRESH] if r.number not in done and not r.said.again]
    worthwhile = (
        d for d in doubts_among(left, belief) if d.reply.corrects or d.chance < SURELY_MISSED
    )
    return next(worthwhile, None)


def edits_against(stated: Tree, unedited: Tree, history: History) -> list[Said]:
    """The edits to blame, if the unedited hypothesis has what was stated and the tree has not."""

    def agrees(tree: Tree) -> bool:
        return set(stated.items) <= set(tree.items) and tree.restrict(stated.items) == stated

    if not agrees(unedited) or agrees(history.keyed_tree):
        return []
    nodes = history.outline.node
    binding = {
        edit
        for group in history.firm.groups.values()
        for unit, edit in (group.pinned | group.barred).items()
        if unit in nodes and set(nodes[unit].items()).intersection(stated.items)
    }
    flattening = [said for said in history.standing if said.kind in ("depth", "dissolve")]
    return [said for said in history.standing if said.number in binding] or flattening
