"""digiKam and darktable, each on a screen of its own, and what their databases hold."""

import os
import shutil
import sqlite3
import subprocess
import time
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from typing import ClassVar

from tests.helpers import run

PATIENCE = 300


def wait_for(condition, process):
    deadline = time.monotonic() + PATIENCE
    while not condition():
        assert process.poll() is None, f"{process.args[0]} has ended"
        assert time.monotonic() < deadline, f"{process.args[0]} takes too long"
        time.sleep(0.5)


@contextmanager
def started(*command, **options):
    with subprocess.Popen(command, text=True, **options) as process:
        try:
            yield process
        finally:
            process.terminate()
            with suppress(subprocess.TimeoutExpired):
                process.wait(2)
            process.kill()  # darktable may not obey the first


@contextmanager
def desktop(home):
    """The environment of a private screen and message bus."""
    env = {"PATH": os.environ["PATH"], "HOME": str(home), "LANG": "C.UTF-8", "TZ": "UTC"}
    if os.geteuid() == 0:
        env["QTWEBENGINE_DISABLE_SANDBOX"] = "1"  # or digiKam's welcome page ends it
    servers = {
        "DISPLAY": "Xvfb -displayfd 1 -nolisten tcp -noreset -screen 0 1280x900x24",
        "DBUS_SESSION_BUS_ADDRESS": "dbus-daemon --session --nofork --print-address",
    }
    with ExitStack() as stack:
        for name, command in servers.items():
            server = stack.enter_context(started(*command.split(), env=env, stdout=subprocess.PIPE))
            env[name] = ":" * (name == "DISPLAY") + server.stdout.readline().strip()
        yield env


def query(database, statement, *values):
    with closing(sqlite3.connect(database, timeout=PATIENCE)) as connection, connection:
        return connection.execute(statement, values).fetchall()


def pictures_in(library):
    return sorted(path for path in library.rglob("*") if path.suffix in (".jpg", ".png", ".tif"))


class Digikam:
    SETTINGS = """[General Settings]
Version=7.0.0
Show Splash=false
Scan At Start=true
[Album Settings]
Album Path={0}
[Database Settings]
Database Type=QSQLITE
Database Name={0}/
Database Name Thumbnails={0}/
Database Name Face={0}/
Database Name Similarity={0}/
[Metadata Settings]
Use XMP Sidecar For Reading=true
Metadata Writing Mode=1
Save EXIF Comments=true
Save FaceTags=true
Save Rating=true
Save Tags=true
[MainWindow]
InitialAlbumID=1
"""
    TAGS = """with recursive paths(id, path) as (select id, name from Tags where pid = 0 union
        select Tags.id, path || '/' || name from Tags join paths on pid = paths.id)
        select path from paths join ImageTags on id = tagid where imageid = ?"""
    FIELDS: ClassVar = {
        "description": "comment from ImageComments where type = 1 and",
        "title": "comment from ImageComments where type = 3 and",
        # A photo with no date gets that of its file's birth, which is today.
        "date": "creationDate from ImageInformation where creationDate < date('now', '-1 day') and",
        "rating": "rating from ImageInformation where",
        "orientation": "orientation from ImageInformation where",
        "size": "width || 'x' || height from ImageInformation where",
        "position": "latitude || longitude from ImagePositions where",
        "camera": "make from ImageMetadata where",
        "credit": "property || value from ImageCopyright where",
        "faces": "name || value from ImageTagProperties join Tags on id = tagid where",
    }

    def __init__(self, home):
        """A first start, with no collection, makes the empty database."""
        self.home, self.database = home, home / "digikam4.db"
        (home / ".config").mkdir()
        self.database.touch()
        with self.running() as (process, env):
            wait_for(lambda: self.window(env, "Configure"), process)
        shutil.copy(self.database, home / "empty.db")

    @contextmanager
    def running(self):
        (self.home / ".config/digikamrc").write_text(self.SETTINGS.format(self.home))
        with desktop(self.home) as env, started("digikam", env=env) as process:
            yield process, env

    @staticmethod
    def window(env, title):
        command = ["xdotool", "search", "--onlyvisible", "--name", title]
        return subprocess.run(command, env=env, capture_output=True, text=True).stdout.strip()

    def load(self, library):
        """Imports it into an empty database."""
        for path in pictures_in(library):  # of two equal files, it would read only the first
            before = path.stat()
            path.write_bytes(path.read_bytes() + bytes(path))
            os.utime(path, (before.st_atime, before.st_mtime))
        shutil.copy(self.home / "empty.db", self.database)
        root = "insert into AlbumRoots values (1, 'library', 0, 1, ?, '/')"
        query(self.database, root, f"volumeid:?path={library}")
        scanned = "select 1 from Settings where keyword = 'Scanned'"
        with self.running() as (process, _):
            wait_for(lambda: query(self.database, scanned), process)
        photos = "select Images.id, relativePath, name from Images join Albums on album = Albums.id"
        return {
            f"{folder}/{name}".lstrip("/"): self.shown(photo)
            for photo, folder, name in query(self.database, photos)
        }

    def shown(self, photo):
        statements = {name: f"select {text} imageid = ?" for name, text in self.FIELDS.items()}
        return {
            name: {value for (value,) in query(self.database, statement, photo)}
            for name, statement in (statements | {"tags": self.TAGS}).items()
        }

    def edit_and_save(self, library, descriptions, deleted_tags):
        """The edits go into its database, and it writes them with "Write Metadata to Files"."""
        self.load(library)
        photo = "imageid = (select id from Images where name = ?)"
        for name, text in descriptions.items():
            change = f"update ImageComments set comment = ? where type = 1 and {photo}"
            query(self.database, change, text, name)
        query(self.database, "delete from ImageComments where comment = ''")
        for name, tag in deleted_tags.items():
            named = "tagid in (select id from Tags where name = ?)"
            query(self.database, f"delete from ImageTags where {named} and {photo}", tag, name)
        began = time.time()

        def is_saved():
            sidecars = [path for path in library.glob("*.xmp") if path.stat().st_mtime > began]
            return len(sidecars) == len(pictures_in(library))

        with self.running() as (process, env):
            wait_for(lambda: self.window(env, "Download required"), process)
            offer = self.window(env, "Download required")  # of models for faces, which we decline
            run("xdotool", "windowfocus", "--sync", offer, "key", "Escape", env=env)
            wait_for(lambda: not self.window(env, "Download required"), process)
            send = ("dbus-send", "--print-reply", f"--dest=org.kde.digikam-{process.pid}")
            act = (*send, "/digikam/Digikam", "org.kde.KMainWindow.activateAction")
            run(*act, "string:album_write_metadata", env=env)
            wait_for(is_saved, process)
            subprocess.run([*act, "string:app_exit"], env=env, capture_output=True)
            process.wait(PATIENCE)


class Darktable:
    SCRIPT = """local dt, photos = require "darktable", {{}}
local _, failure = pcall(function() {} end)
io.open([[{}]], "w"):write(failure or "done"):close()
"""
    TAGS = """select replace(name, '|', '/') from tagged_images join data.tags on id = tagid
        where name not like 'darktable|%' and imgid = ?"""
    FIELDS: ClassVar = {
        "description": "value from meta_data where key = 3 and",
        "title": "value from meta_data where key = 2 and",
        "date": "datetime_taken from images where",
        "rating": "flags & 15 from images where",
        "orientation": "orientation from images where",
        "size": "width || 'x' || height from images where",
        "position": "latitude || ',' || longitude from images where",
        "camera": "maker from images where",
        "credit": "value from meta_data where key in (0, 4) and",
        "label": "color from (select imgid as id, color from color_labels) where",
    }

    def __init__(self, home):
        self.home, self.settings = home, home / "settings"

    def run_script(self, library, edits):
        """Imports it into an empty database, which also saves every sidecar."""
        shutil.rmtree(self.settings, ignore_errors=True)
        lines = [
            f"photos[ [[{path.name}]] ] = dt.database.import([[{path}]])"
            for path in pictures_in(library)
        ]
        script, outcome = self.home / "script.lua", self.settings / "outcome"
        script.write_text(self.SCRIPT.format("\n".join([*lines, *edits]), outcome))
        flags = ["--disable-opencl", "--conf", "ui/show_welcome_screen=FALSE"]
        flags += ["--configdir", self.settings, "--luacmd", f"dofile([[{script}]])"]
        with desktop(self.home) as env, started("darktable", *flags, env=env) as process:
            wait_for(lambda: outcome.exists() and outcome.read_text(), process)
        assert outcome.read_text() == "done"

    def load(self, library):
        copy = self.home / "library"
        shutil.rmtree(copy, ignore_errors=True)
        shutil.copytree(library, copy)
        self.run_script(copy, [])
        statements = {name: f"select {text} id = ?" for name, text in self.FIELDS.items()}
        photos = (
            "select images.id, folder, filename from images join film_rolls f on f.id = film_id"
        )
        with closing(sqlite3.connect(self.settings / "library.db")) as database:
            database.execute("attach ? as data", [str(self.settings / "data.db")])
            return {
                str(Path(folder, name).relative_to(copy)): {
                    field: {value for (value,) in database.execute(statement, [photo])}
                    for field, statement in (statements | {"tags": self.TAGS}).items()
                }
                for photo, folder, name in database.execute(photos).fetchall()
            }

    def edit_and_save(self, library, descriptions, deleted_tags):
        edits = [f'photos["{name}"].description = "{text}"' for name, text in descriptions.items()]
        edits += [
            f'dt.tags.detach(dt.tags.find("{tag}"), photos["{name}"])'
            for name, tag in deleted_tags.items()
        ]
        self.run_script(library, edits)
