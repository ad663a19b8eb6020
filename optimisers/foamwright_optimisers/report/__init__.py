"""Reports: of a study, with tables and figures for a paper, and of a search."""
