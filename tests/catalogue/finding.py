import sqlite3
from contextlib import closing
from pathlib import Path

from tests.helpers import FIND, Command
from tools.capfile.model_file import ModelFile

NAMES = [f"{index}.png" for index in range(6)]
MODEL = "siglip2-transformer"
QUERY = {"gain": 0.05, "shift": 0.5, "alike": 0.5}
EVERYTHING = ("--min-score", 0, "--limit", 0)
# It has no word that a caption of the tiny model could have.
WORDLESS = "\u043a\u043e\u0442"


def install_model(published, **query):
    file = ModelFile.read(published.model)
    file.header.update(name=MODEL, query=QUERY | query)
    file.write(Path(f"models/{MODEL}.cap"))


def install_strict_model(published):
    """No picture matches well by its looks alone."""
    install_model(published, shift=-20)


class Finder(Command):
    def __init__(self):
        self.start = [FIND]

    def paths(self, *arguments, **options):
        return self(*arguments, **options).stdout.splitlines()

    def all(self, *arguments):
        """Every file's record, by its path."""
        records = self.records(WORDLESS, *(arguments or ["p"]), *EVERYTHING)
        return {record["file"]: record for record in records}


def index_file():
    (path,) = Path("cache/caption/index").glob("*.sqlite")
    return path


def sql(statement, *values, path=None):
    with closing(sqlite3.connect(path or index_file(), timeout=60)) as connection, connection:
        return connection.execute(statement, values).fetchall()


def ids():
    """Of the files that are there, by their paths from this folder."""
    rows = sql("SELECT path, id FROM files WHERE gone IS NULL")
    return {Path(path.decode()).relative_to(Path.cwd()).as_posix(): id for path, id in rows}


def mark_captions():
    """A file that keeps this caption was not captioned again."""
    sql("UPDATE files SET record = json_set(record, '$.caption', 'Marked') WHERE record NOT NULL")


def marked(records):
    return {path for path, record in records.items() if record["caption"] == "Marked"}
