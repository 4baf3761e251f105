"""What a tolerant learner believes of its expert, in users' terms."""

from pc_gym.domains.interface import Beliefs, Settings
from pc_gym.experts.estimate import Rates
from pc_gym.protocol import Doubt
from pc_gym.round.replies import as_round


def doubtful_replies(settings: Settings, beliefs: Beliefs, e: int) -> list[Doubt]:
    """Past replies, starting with the likeliest to have been a mistake."""
    _need_tolerance(settings)
    doubts = [
        Doubt(chance, number, as_round(settings.domain, told))
        for number, told, chance in beliefs.doubts(e)
    ]
    return sorted(doubts, key=lambda doubt: (-doubt.chance, -doubt.number))


def expert_estimate(settings: Settings, beliefs: Beliefs, e: int) -> Rates:
    _need_tolerance(settings)
    return Rates(*map(float, beliefs.expert_rates(e)))


def _need_tolerance(settings: Settings) -> None:
    if not settings.tolerant:
        raise ValueError("this learner obeys every reply; make the environment with tolerant=True")
