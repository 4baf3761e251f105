"""One file for each form in which a hierarchy is written.

A form's `read` gives None unless the input passes that form's test. `pc_gym.files.contents` tries
them in turn.
"""
