"""The formats that `import` knows. A feature adds its own to `FORMATS` in the catalog."""
