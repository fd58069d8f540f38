"""What the library page asks of the server. The page itself is tested in integration/."""

import io
import random
import shutil
from pathlib import Path

import pytest
from PIL import Image

from tests.helpers import add_photos, run
from tests.serve.libraries import LibraryServer, library_model, published  # noqa: F401
from tests.serve.serving import SERVE, Server
from tests.systems import needs_links

pytestmark = pytest.mark.usefixtures("library_model")
CALLS = dict.fromkeys(("status", "photos", "search?q=a", "picture?id=1", "map?id=1&q=a"))
CALLS |= dict.fromkeys(("rescan", "edit", "undo"), b"{}")
XMP = """<x:xmpmeta xmlns:x="adobe:ns:meta/">
<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#">
<rdf:Description rdf:about="" xmlns:dc="http://purl.org/dc/elements/1.1/"><dc:description>
<rdf:Alt><rdf:li xml:lang="x-default">linked</rdf:li></rdf:Alt>
</dc:description></rdf:Description></rdf:RDF></x:xmpmeta>"""


def files(folder):
    return {path: path.read_bytes() for path in Path(folder).rglob("*") if path.is_file()}


def wish(photo, **changes):
    return {"id": photo["id"], "was": photo["caption"], **changes}


def test_a_picture_is_an_upright_jpeg_that_other_sites_cannot_embed():
    Path("p").mkdir()
    turned = Image.Exif()
    turned[0x0112] = 6
    Image.new("RGB", (2000, 1000), "red").save("p/a.jpg", exif=turned)
    with LibraryServer("p") as server:
        for size, shape in {"small": (224, 448), "large": (640, 1280)}.items():
            path = f"/library/picture?id={server.photos()['a.jpg']['id']}&size={size}"
            response = server.send(path).getresponse()
            assert Image.open(io.BytesIO(response.read()), formats=["JPEG"]).size == shape
            assert response.headers["Cross-Origin-Resource-Policy"] == "same-origin"


@needs_links
def test_nothing_outside_the_folder_is_served_or_written():
    add_photos("p", "a.png", "b.png", "c.png", "swapped.png")
    add_photos("p2", "x.png", "deep/y.png")
    Path("p2/secret.txt").write_text("secret")
    with LibraryServer("p2") as server:  # the two folders share one index
        foreign = list(server.photos().values())
    links = {"x.png": "x.png", "deep": "deep", "A.TXT": "secret.txt", "b.png.xmp": "absent.xmp"}
    for name, target in links.items():
        Path("p", name).symlink_to(f"../p2/{target}")
    before = files("p2")
    with LibraryServer("p") as server:
        photos = server.photos()
        assert list(photos) == ["a.png", "b.png", "c.png", "swapped.png"]
        assert "leads out" in photos["a.png"]["problem"]
        assert "secret" not in photos["a.png"]["caption"]
        assert len(server.json("/library/search?q=dog")["ids"]) == 4
        Path("p/swapped.png").unlink()
        Path("p/swapped.png").symlink_to("../p2/x.png")
        refused = [*foreign, photos["swapped.png"]]
        for own in [*(photo["id"] for photo in refused), "../p2/x.png", "c.png", "", "9" * 30]:
            for call in ("picture?id=", "map?q=a&id=", "search?like="):
                server.json(f"/library/{call}{own}", status=404)
        answer = server.edit(*(wish(own, caption="mine") for own in [*refused, photos["a.png"]]))
        assert len(answer["failures"]) == 4
        server.edit(wish(photos["b.png"], caption="mine"))

        server.edit(wish(photos["c.png"], caption="secret", prefers_text=True), step="next")
        Path("p/c.txt").rename("p2/c.txt")
        Path("p/c.txt").symlink_to("../p2/c.txt")
        assert "outside" in server.json("/library/undo", b"")["failures"][0]["error"]
    assert files("p2") == before | {Path("p2/c.txt"): b"secret\n"}


@needs_links
@pytest.mark.parametrize("link", ["a(1).txt", "a(1).XMP", "a(1).png.xmp", "a.png(1).json"])
def test_a_linked_sidecar_is_shown_only_if_it_stays_in_the_folder(link):
    add_photos("p", "a(1).png")
    texts = {".txt": "linked", ".json": '{"title": "a.png", "description": "linked"}'}
    Path("p/target").write_text(texts.get(Path(link).suffix, XMP))
    shutil.copy("p/target", "target")
    with LibraryServer("p") as server:
        for target, is_shown in {"target": True, "../target": False}.items():
            Path("p", link).symlink_to(target)
            assert ("linked" in server.text("/library/photos")) == is_shown
            Path("p", link).unlink()


def test_every_call_is_behind_the_guards():
    add_photos("p", "a.png")
    with LibraryServer("p", key="sesame") as server, Server() as without:
        for call, body in CALLS.items():
            path = f"/library/{call}"
            server.json(path, body, status=401)
            server.json(path, body, server.headers | {"Origin": "http://a.example"}, status=403)
            server.json(path, body, server.headers | {"Host": "a.example"}, status=403)
            assert "--library" in without.json(path, body, status=404)["error"]
        server.json("/library/undo", headers=server.headers, status=405)
        assert server.text("/drop") == without.text("/") != server.text("/")


def test_a_bad_edit_changes_nothing_and_stops_no_other():
    add_photos("p", "a.png", "b.png")
    with LibraryServer("p") as server:
        a, b = server.photos().values()
        for body in (b"", b"[]", b"{}", b'{"edits": [], "step": 1, "label": ""}'):
            server.json("/library/edit", body, status=400)
        bad = [{}, {"caption": 1}, {"caption": "w" * 20001}, {"caption": "x", "was": "y"}]
        bad += [{"keywords": "dog"}, {"keywords": [1]}, {"removed_keywords": [""]}]
        answer = server.edit(*(wish(a, **own) for own in bad), 7, wish(b, caption="<&>\x01 mine"))
        assert len(answer["failures"]) == len(bad) + 1
        assert [path.name for path in Path("p").glob("*.xmp")] == ["b.png.xmp"]
        assert "mine" in server.photos()["b.png"]["caption"]


def test_letters_that_could_not_be_read_are_not_written_over_unseen():
    add_photos("p", "a.png")
    Path("p/a.txt").write_text("A man in a café", encoding="cp1252")
    with LibraryServer("p") as server:
        a = server.photos()["a.png"]
        (failure,) = server.edit(wish(a, caption=a["caption"].replace("man", "boy")))["failures"]
        assert "not UTF-8" in failure["error"]
        assert Path("p/a.txt").read_text("cp1252") == "A man in a café"
        server.edit(wish(a, caption="A boy in a café"))
    assert Path("p/a.txt").read_text() == "A boy in a café\n"


@pytest.mark.parametrize("seed", range(3))
def test_undo_walks_back_through_every_state_of_the_folder(seed):
    choose = random.Random(seed)
    add_photos("p", *(f"{index}.png" for index in range(10)))
    Path("p/0.txt").write_bytes(b"\xef\xbb\xbftheirs\r\n")
    with LibraryServer("p") as server:
        states = []
        for step in range(8):
            states.append((files("p"), [own["caption"] for own in server.photos().values()]))
            for part in range(choose.randint(1, 2)):
                text = f"words {step} {part}"
                changes = choose.choice([{"caption": text}, {"keywords": [text]}])
                chosen = choose.sample(list(server.photos().values()), choose.choice([1, 3, 10]))
                edits = [wish(own, prefers_text=choose.random() < 0.5, **changes) for own in chosen]
                answer = server.edit(*edits, step=str(step))
                assert (answer["failures"], len(answer["photos"])) == ([], len(chosen))
                assert all(text in [own["caption"], *own["keywords"]] for own in answer["photos"])
        server.await_scan()
        assert all("match" in own for own in server.photos().values())
        for state in reversed(states):
            assert server.json("/library/undo", b"")["failures"] == []
            assert (files("p"), [own["caption"] for own in server.photos().values()]) == state
        assert server.json("/library/undo", b"") == {"photos": [], "failures": []}


def test_undo_leaves_what_another_program_wrote_since():
    add_photos("p", "a.png", "b.png")
    with LibraryServer("p") as server:
        photos = server.photos().values()
        server.edit(*(wish(own, caption="mine", prefers_text=True) for own in photos))
        Path("p/a.txt").write_text("theirs")
        (failure,) = server.json("/library/undo", b"")["failures"]
    assert failure["file"] == "a.png"
    assert [(path.name, path.read_text()) for path in Path("p").glob("*.txt")] == [
        ("a.txt", "theirs")
    ]


def test_what_cannot_be_a_library_is_refused_at_the_start():
    add_photos("p", "a.png")
    for folder, cause in {"absent": "No such", "p/a.png": "not a folder"}.items():
        assert cause in run(SERVE, "--port", 0, "--library", folder, status=2).stderr
    assert "needs --library" in run(SERVE, "--index-file", "a.db", status=2).stderr
    Path("models/siglip2-transformer.cap").unlink()
    assert "--pull" in run(SERVE, "--port", 0, "--library", "p", status=2).stderr
