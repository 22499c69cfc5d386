"""Memory that gets better with use: salience, novelty, impact, calibration and consolidation.

`marks` keeps what the log says of each memory, and `lessons` reads it. `gate`, `ranking` and
`notices` are what a remember or a recall pays for. `parts` lists the verbs and the other steps.
"""
