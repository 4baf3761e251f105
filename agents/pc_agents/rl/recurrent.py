"""A policy for RecurrentPPO, whose memory can tell one expert from another."""

from typing import Any

import torch
from sb3_contrib.common.recurrent.policies import RecurrentActorCriticPolicy
from torch import Tensor, nn

from pc_agents.rl.networks import MEMORY, DeepScorer
from pc_agents.rl.policy import DeepActorCritic, Reader, declares, use_scorer


class RecurrentCandidatePolicy(RecurrentActorCriticPolicy):
    """Pass it to sb3-contrib's RecurrentPPO in place of "MultiInputLstmPolicy"."""

    def __init__(
        self, observation_space: Any, action_space: Any, lr_schedule: Any, **kwargs: Any
    ) -> None:
        kwargs |= {
            "features_extractor_class": Reader,
            "features_extractor_kwargs": {"is_deep": True},
        }
        kwargs |= {"lstm_hidden_size": MEMORY, "shared_lstm": True, "enable_critic_lstm": False}
        super().__init__(observation_space, action_space, lr_schedule, **kwargs)
        scorer = DeepActorCritic(declares(action_space), remembers=True)
        self.lstm_actor = scorer.lstm
        use_scorer(self, scorer, lr_schedule)

    @staticmethod
    def _process_sequence(
        features: Tensor, lstm_states: tuple[Tensor, Tensor], episode_starts: Tensor, lstm: nn.LSTM
    ) -> Any:
        """Only the situation passes through the memory; the candidates go round it."""
        situation = DeepScorer.situation(features)[0]
        memory, states = RecurrentActorCriticPolicy._process_sequence(
            situation, lstm_states, episode_starts, lstm
        )
        return torch.cat([features, memory], 1), states
