"""Training, export and measurement for `caption`. Nothing here is needed to caption a photo.

Each file in this folder is a command, run as `python -m tools.NAME`. The work is done by these
packages, each of which imports only those before it: data, networks, capfile, training, bench.
"""
