"""The names under which the importers were first released. They keep working."""
