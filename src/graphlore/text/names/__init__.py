"""Find and normalise the names in a text: files, symbols, commands, keys and ids."""
