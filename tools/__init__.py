"""Training, export and measurement for `caption`. Nothing here is needed to caption a photo.

Commands lie here and in importers/, naming/ and translation/. Their work is done by these
packages, each of which imports only those before it: data, networks, capfile, training, bench.
"""
