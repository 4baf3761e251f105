"""One round between learner and expert. Start reading at `Game.step` in game.py."""
