"""Failures that a command reports in one line."""


class CorpusError(Exception):
    pass


class TrainingError(Exception):
    pass


class ModelError(Exception):
    pass
