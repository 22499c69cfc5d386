"""What the items feature adds to Graphlore."""

from graphlore.features.items.tables import ItemReducer
from graphlore.features.items.verbs import item_get, item_namespaces, item_search
from graphlore.runtime.feature import Feature

FEATURE = Feature(
    name="items",
    verbs=[item_get, item_search, item_namespaces],
    reducers=[ItemReducer()],
)
