"""Builds the downloads and the wheels. release.mk runs these commands; see docs/installing.md."""
