"""The formats that `import` knows. Another feature adds one by listing a `Format` in `provides`."""
