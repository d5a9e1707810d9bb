"""The parts of `tilecache.export`. docs/maintaining.md, "The exporter", says how they fit."""
