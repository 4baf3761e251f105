"""The conversation of `pc-gym teach`: plain lines that scroll, so any terminal will do."""
