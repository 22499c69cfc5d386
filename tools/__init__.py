"""What a maintainer runs: the generated references, and the records behind the two promises."""

from pathlib import Path

ROOT = Path(__file__).parents[1]
