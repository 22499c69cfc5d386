"""What the llm feature adds to Graphlore."""

from graphlore.features.llm.answers import llm_keep
from graphlore.features.llm.events import Examined
from graphlore.features.llm.material import llm_material
from graphlore.features.llm.origin import MODEL_ORIGIN
from graphlore.features.llm.tables import ExaminedSubjects
from graphlore.features.llm.verbs import llm_facts, llm_judge, llm_summarise
from graphlore.runtime.feature import Feature

FEATURE = Feature(
    name="llm",
    requires=["learning", "privacy"],
    verbs=[llm_facts, llm_judge, llm_summarise, llm_material, llm_keep],
    events=[Examined],
    reducers=[ExaminedSubjects()],
    provides=[MODEL_ORIGIN],
)
