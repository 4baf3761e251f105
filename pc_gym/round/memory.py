"""Refuses a batch that would not fit in memory."""

from pc_gym.domains.interface import Settings
from pc_gym.round.observation import Layout

MAX_BATCH_BYTES = 2**32
COUNTER_BYTES = 400  # the counters of one episode
COMPONENT_BYTES = 28  # the exchange and the expert's reply model
# For each number of an observation: three float32, since a caller may still hold the last two
# observations, and the bounds in the batch's space.
OBSERVATION_BYTES = 3 * 4 + 10


def _episode_bytes(settings: Settings) -> int:
    domain = settings.domain
    each = COUNTER_BYTES + COMPONENT_BYTES * domain.components + domain.episode_bytes(settings)
    return each + OBSERVATION_BYTES * Layout(settings).size


def batches_that_fit(settings: Settings, episodes: int) -> int:
    return MAX_BATCH_BYTES // (_episode_bytes(settings) * episodes)


def check_memory(settings: Settings, episodes: int) -> None:
    each = _episode_bytes(settings)
    if each * episodes > MAX_BATCH_BYTES:
        raise ValueError(
            f"{episodes:,} environments would hold {each * episodes / 2**30:,.1f} GB, which is"
            f" over the limit of {MAX_BATCH_BYTES // 2**30} GB; at most"
            f" {MAX_BATCH_BYTES // each:,} fit. Lower num_envs, candidates or committee_size"
        )
