"""Memory that gets better with use. `parts` lists what this package adds to the catalog.

What the log says of each memory: `events`, reduced by `marks` and `doubts`, read by `lessons`.
Salience: `salience` has the numbers, `feedback` and `cues` feed it, and `ranking` applies it.
Novelty: `gate`, by `text.sameness` and `fingerprints`.
Who relied on a memory: `impact` and `notices`, from `receipts`.
What is known, and why: `calibration`, `questions` and `causes`.
Behind review: `consolidation/` and `llm/` make `proposals` from `sources`.
"""
