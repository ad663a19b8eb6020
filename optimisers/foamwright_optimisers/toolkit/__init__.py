"""The surrogates, operators and archive that the published methods share."""
