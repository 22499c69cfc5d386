"""Pure functions over text: terms, names, passages, times and token counts."""
