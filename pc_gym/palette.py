"""The colours of drawings, from Okabe and Ito's palette for colour-blind readers."""

INK = "#222222"
FAINT = "#8a8a8a"
SHOWN = "#0072b2"
CORRECTED = "#d55e00"
ACCEPTED = "#00795a"
WRONG = "#a8377c"  # a reply that was a mistake
