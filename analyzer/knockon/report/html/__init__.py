"""The report as one HTML file that needs no network."""

from knockon.report.html.page import render

__all__ = ["render"]
