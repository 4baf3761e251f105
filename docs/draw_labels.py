"""Draws labels.png."""

from pathlib import Path
from typing import Any

import gymnasium as gym
from matplotlib.image import imsave

import pc_agents
import pc_gym

env: Any = gym.make(pc_gym.IDS["labels"], proposals="designed", render_mode="rgb_array")
agent, (observation, info) = pc_agents.Designer(env), env.reset(seed=1)
while info["error"] > 0.3 or info["accepted"]:
    observation, _, _, _, info = env.step(agent.predict(observation)[0])
imsave(Path(__file__).with_name("labels.png"), env.render())
