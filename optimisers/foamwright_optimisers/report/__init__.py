"""The report of a study: one HTML file, with CSV and LaTeX tables beside it."""
