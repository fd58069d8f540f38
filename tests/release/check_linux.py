"""The Linux archives and wheels, where nothing else is installed. Run by `make test-release`."""

import importlib
import json
import os
import platform
import re
import shlex
import shutil
import ssl
import zipfile
from pathlib import Path

import numpy as np
import pytest
from PIL import Image

from tests.catalogue.finding import EVERYTHING, NAMES, install_model
from tests.helpers import BUILD, CAT, FIND, PROGRAM, ROOT, add_photos, run
from tests.image.pictures import as_heic, photo, saved
from tests.image.test_colour import PROPHOTO, SRGB, as_image, linear, profile
from tests.serve.serving import Server
from tests.tiny.siglip import WEIGHTS
from tests.tiny.siglip2 import TinySiglip2

serving = importlib.import_module("tests.import.test_pull").serving  # `import` is a keyword

VERSION = run(PROGRAM, "--version").stdout.split()[1]
CPUS, NATIVE = os.environ["CAPTION_CPUS"].split(), platform.machine()
DEPENDENCIES = Path(os.environ["CAPTION_DEPENDENCIES"])
PROGRAMS = ("caption", "caption-find", "caption-serve", "caption-score", "caption-translate")
OURS = re.compile(r"lib(jpeg|webp|tiff|lcms|xml2|curl|crypto|sqlite|cjson|utf8proc|isal|microh)")
GLIBC = re.compile(r"lib(c|m|dl|rt|pthread|resolv)\.so|ld-linux")
each_cpu = pytest.mark.parametrize("cpu", CPUS)


def script(path, text):
    path.write_text(f"#!/bin/sh\n{text}\n")
    path.chmod(0o755)
    return path


def entrance(root, shared):
    """Runs a command in the root, where the tests' folder has the same path as outside."""
    assert [file for file in root.glob("usr/lib/*/lib*") if OURS.match(file.name)] == []
    inside = Path(f"{root}{shared}")
    inside.mkdir(parents=True, exist_ok=True)
    steps = (
        f"mount --rbind /proc {root}/proc && mount --bind {shared} {inside} && "
        f'exec {shutil.which("chroot")} {root} env -C "$PWD" "$@"'
    )
    return script(
        shared / f"enter-{root.name}", f'exec unshare -m sh -c {shlex.quote(steps)} - "$@"'
    )


@pytest.fixture(scope="session")
def unpacked(tmp_path_factory):
    folder = tmp_path_factory.mktemp("unpacked") / "moved é"
    folder.mkdir()
    for cpu in CPUS:
        run("tar", "xf", BUILD / f"caption-{VERSION}-linux-{cpu}.tar.gz", cwd=folder)
    return {cpu: folder / f"caption-{VERSION}-linux-{cpu}" for cpu in CPUS}


@pytest.fixture(scope="session")
def python(tmp_path_factory):
    """The command that runs Python in a bare root, once pip has installed the wheels there."""
    enter = entrance(DEPENDENCIES / "bare-python", tmp_path_factory.getbasetemp())
    wheels = tmp_path_factory.mktemp("wheels")
    for wheel in BUILD.glob(f"*-{VERSION}-*.whl"):
        shutil.copy(wheel, wheels)
    install = ["install", "--isolated", "--force-reinstall", "--no-index", "--find-links", wheels]
    run(enter, "/venv/bin/pip", *install, "caption", cwd=wheels)
    return [enter, "/venv/bin/python"]


@pytest.fixture(scope="session", params=["archive", "wheel", *CPUS])
def commands(request, unpacked, tmp_path_factory):
    """A folder of scripts, each of which starts the released program of its name."""
    if request.param == "archive":
        start = [entrance(DEPENDENCIES / "bare", tmp_path_factory.getbasetemp())]
        programs = unpacked[NATIVE] / "bin"
    elif request.param == "wheel":
        start, programs = request.getfixturevalue("python")[:1], Path("/venv/bin")
    else:  # on glibc 2.28 itself
        cpu = request.param
        glibc = DEPENDENCIES / f"linux-{cpu}/sysroot/lib64"
        emulator = [] if cpu == NATIVE else [f"qemu-{cpu}"]
        start = [*emulator, glibc / "ld-2.28.so", "--inhibit-cache", "--library-path", glibc]
        programs = unpacked[cpu] / "bin"
    folder = tmp_path_factory.mktemp("commands")
    for name in PROGRAMS:
        script(folder / name, f'exec {shlex.join(map(str, [*start, programs / name]))} "$@"')
    return folder


def test_four_formats_with_a_profile_give_what_a_build_from_source_gives(commands, tiny):
    stored = as_image((linear(photo()) @ (np.linalg.inv(PROPHOTO) @ SRGB).T) ** (1 / 1.8))
    Path("p").mkdir()
    kinds = ("JPEG", "PNG", "WEBP", "TIFF")
    for kind in kinds:
        Path(f"p/wide.{kind}").write_bytes(saved(stored, kind, icc_profile=profile(1.8, PROPHOTO)))
        Path(f"p/plain.{kind}").write_bytes(saved(stored, kind))
    flags = ["-m", tiny.int8, "p", "--json", "--save-features"]
    done = run(commands / "caption", *flags, "released")
    assert done.stdout == run(PROGRAM, *flags, "built").stdout and "needs" not in done.stderr
    for kind in kinds:
        wide, plain = (np.load(f"released/{name}.{kind}.npy") for name in ("wide", "plain"))
        assert np.array_equal(wide, np.load(f"built/wide.{kind}.npy"))
        assert not np.array_equal(wide, plain)


def test_the_included_model_writes_the_same_record_and_a_sidecar_and_heatmaps(commands):
    shutil.copy(CAT, "a.jpg")
    released = run(commands / "caption", "a.jpg", "--json", "--xmp", "--heatmaps", "maps").stdout
    (record,) = json.loads(released)
    assert run("exiftool", "-b", "-Description", "a.jpg.xmp").stdout == record["caption"]
    assert released == run(PROGRAM, "a.jpg", "--json", "--xmp", "--heatmaps", "built").stdout
    from_source, ours = (Image.open(f"{folder}/a.jpg/overview.png") for folder in ("built", "maps"))
    assert ours.tobytes() == from_source.tobytes()


def test_the_other_included_models_and_every_kit_are_found(commands):
    listed = run(commands / "caption", "--list-models").stdout
    models = [file.stem for file in ROOT.glob("models/*") if file.suffix in (".cap", ".kit")]
    assert [name for name in models if name not in listed] == []
    assert "Hund" in run(commands / "caption-translate", "A dog runs.").stdout
    assert VERSION in run(commands / "caption-score", "--version").stdout


def test_it_pulls_over_https_from_a_hub_that_it_trusts(commands, tiny_siglip, tmp_path):
    make = "openssl req -x509 -newkey rsa:2048 -nodes -keyout hub.key -out hub.pem -subj /CN=hub"
    run(*make.split(), "-addext", "subjectAltName=IP:127.0.0.1")
    tls = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
    tls.load_cert_chain("hub.pem", "hub.key")
    with serving((tiny_siglip.published / WEIGHTS).read_bytes(), tls=tls) as hub:
        places = {"CAPTION_MODELS": str(tiny_siglip.kits), "XDG_CACHE_HOME": str(tmp_path)}
        env = places | {"HF_ENDPOINT": hub.url, "PATH": os.environ["PATH"]}
        pull = [commands / "caption", "--pull", "tiny"]
        # This verdict needs a list of authorities, and a bare root has only the bundled one.
        assert "peer certificate" in run(*pull, env=env, status=1).stderr
        run(*pull, env=env | {"SSL_CERT_FILE": "hub.pem"})
    assert Path("caption/models/tiny.cap").read_bytes() == tiny_siglip.model.read_bytes()


def test_it_finds(commands, tmp_path, tmp_path_factory):
    add_photos("p", *NAMES)
    install_model(TinySiglip2(tmp_path_factory.mktemp("siglip2")))
    env = os.environ | {"CAPTION_MODELS": str(tmp_path / "models")}
    query = ["a cat", "p", "--json", *EVERYTHING, "--index-file"]
    found = run(commands / "caption-find", *query, "released.sqlite", env=env).stdout
    assert len(json.loads(found)) == len(NAMES)
    assert found == run(FIND, *query, "built.sqlite", env=env).stdout


def test_it_serves(commands, tiny):
    with Server("-m", tiny.int8, program=commands / "caption-serve") as server:
        caption = server.json("/caption", CAT.read_bytes())["caption"]
    assert f"{caption}\n" == run(PROGRAM, "-m", tiny.int8, CAT).stdout


@pytest.mark.parametrize("commands", ["archive", "wheel"], indirect=True)
def test_a_format_that_is_not_bundled_names_what_to_install(commands):
    Path("a.heic").write_bytes(as_heic(photo()))
    assert "libheif" in run(commands / "caption", "a.heic", status=1).stderr


@pytest.mark.parametrize("commands", ["archive", "wheel"], indirect=True)
def test_a_tiff_is_read_by_the_separate_decoder(commands):
    photo().save("a.tiff")
    env = os.environ | {"LD_DEBUG": "files", "LD_DEBUG_OUTPUT": "loaded"}
    run(commands / "caption", "a.tiff", env=env)
    logs = "".join(log.read_text() for log in Path().glob("loaded.*"))
    assert re.search(r"needed by .*/caption-decode", logs)
    assert not re.search(r"tiff.* dynamically loaded by .*/libcaption.so", logs)


def test_the_systems_libraries_work_beside_the_bundled_ones(unpacked):
    """libvips and Tesseract bring the system's own libtiff, libcurl and libxml2."""
    Path("p").mkdir()
    Path("p/a.heic").write_bytes(as_heic(photo()))
    Path("p/b.svg").write_text('<svg xmlns="http://www.w3.org/2000/svg"><circle r="90"/></svg>')
    photo().save("p/c.tiff")
    flags = ["p", "--json", "--read", "--xmp", "--dry-run"]
    env = os.environ | {"CAPTION_DECODE_SECONDS": "0"}  # so that all are in one process
    released = run(unpacked[NATIVE] / "bin/caption", *flags, env=env)
    assert released.stdout == run(PROGRAM, *flags).stdout != ""


def test_the_binding_captions(python):
    photo().save("a.tiff")
    code = "import caption; print(caption.Captioner().caption('a.tiff').text)"
    assert run(*python, "-c", code).stdout == run(PROGRAM, "a.tiff").stdout


def binaries(folder):
    return [*folder.glob("bin/*"), *folder.glob("*.so"), *folder.glob("lib/*.so*")]


@each_cpu
def test_nothing_is_needed_but_glibc_2_28(unpacked, cpu):
    files = binaries(unpacked[cpu])
    listing = run("readelf", "--dynamic", "--version-info", "--wide", *files).stdout
    versions = set(re.findall(r"Name: GLIBC_(\S+)", listing))
    assert versions and max(tuple(map(int, v.split("."))) for v in versions) <= (2, 28)
    needed = set(re.findall(r"Shared library: \[(.*)\]", listing)) - {file.name for file in files}
    assert needed and [name for name in needed if not GLIBC.match(name)] == []


@each_cpu
def test_there_is_one_copy_of_the_engine(unpacked, cpu):
    engine = b"is not installed yet; run: caption --pull"
    holders = [file.name for file in binaries(unpacked[cpu]) if engine in file.read_bytes()]
    assert holders == ["libcaption.so"]


@each_cpu
def test_the_licences_are_there(unpacked, cpu):
    folders = " ".join(path.parent.name for path in unpacked[cpu].glob("licences/*/*"))
    parts = "jpeg webp tiff lcms xml2 curl openssl sqlite cjson utf8proc isal microhttpd stb xxhash"
    assert [part for part in parts.split() if part not in folders] == []


@each_cpu
def test_the_wheel_holds_what_the_archive_does(unpacked, cpu):
    wheel = BUILD / f"caption-{VERSION}-py3-none-manylinux_2_28_{cpu}.whl"
    with zipfile.ZipFile(wheel) as archive:
        for file in binaries(unpacked[cpu]):
            assert archive.read(f"caption/{file.relative_to(unpacked[cpu])}") == file.read_bytes()
