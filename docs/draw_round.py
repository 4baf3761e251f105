"""Draws round.png, the picture of the first episode: python docs/draw_round.py"""

from pathlib import Path

import gymnasium as gym
import numpy as np
from matplotlib.image import imsave

import pc_gym

ANIMALS = "((((cat,lion),dog),(whale,dolphin)),((duck,eagle),frog));"

env = gym.make(pc_gym.IDS["taxonomy"], tree=ANIMALS, render_mode="rgb_array")
env.reset(seed=2)
env.step(pc_gym.action(0, pc_gym.Update.REPAIR))
imsave(Path(__file__).with_name("round.png"), np.asarray(env.render()))
