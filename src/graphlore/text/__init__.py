"""Pure functions over text: terms, entities, passages, times and token counts."""
