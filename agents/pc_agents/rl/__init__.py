"""Training with Stable-Baselines3. Only this subpackage needs torch."""

from importlib.util import find_spec

if find_spec("stable_baselines3") is None:
    raise ImportError(
        "trained agents need Stable-Baselines3: in the project's folder, pip install '.[train]'"
    )
