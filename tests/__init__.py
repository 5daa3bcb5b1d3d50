"""Tests, their data and their tools."""
