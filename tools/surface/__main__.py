import sys
import tempfile
from pathlib import Path

from tools import tour
from tools.surface import reading, snapshot
from tools.tour.stage import set_up

with tempfile.TemporaryDirectory() as folder, set_up(Path(folder), embedder="none") as stage:
    tour.take(stage)
    surface = reading.read(stage)
try:
    snapshot.grow(snapshot.PATH, reading.documented(surface, snapshot.load(snapshot.PATH)))
except snapshot.BrokenPromise as error:
    sys.exit(str(error))
