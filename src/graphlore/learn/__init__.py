"""Memory that gets better with use: salience, novelty, impact, calibration and consolidation.

`marks` keeps what the log says of each memory, and `lessons` reads it for ranking and fading.
"""
