"""The page of `pc-gym teach --web`, which is a thin view on `Teaching`."""
