"""Everything is installed from a copy of the source, which is then deleted."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.helpers import CAT, PROGRAM, ROOT, run
from tests.serve.serving import Server

pytestmark = pytest.mark.plain_build
CLIENT = ROOT / "docs/examples/client.c"
SCRIPT = f"import caption; print(caption.Captioner().caption({str(CAT)!r}).text)"


def files_under(folder):
    return [path for path in folder.rglob("*") if not path.is_dir()]


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    home = tmp_path_factory.mktemp("home")
    checkout, git = (
        home / "checkout",
        ["git", "-c", "user.name=t", "-c", "user.email=t@example.com"],
    )
    shutil.copytree(
        ROOT,
        checkout,
        symlinks=True,
        ignore=shutil.ignore_patterns(".*", "build*", "demo", "__pycache__"),
    )
    for command in (["init"], ["add", "."], ["commit", "-m", "Copy"]):
        run(*git, *command, cwd=checkout)
    run("make", "dist", cwd=checkout)
    run("tar", "xf", *checkout.glob("build/*.tar.gz"), cwd=home)
    (source,) = home.glob("caption-*")

    make = ["make", "-j2", "-C", source, "CFLAGS=-O0"]
    staged = ["PREFIX=/usr", f"DESTDIR={home}/staged root"]
    run(*make, "install", f"PREFIX={home}/prefix")
    run(*make, "install", *staged)
    shutil.copytree(home / "staged root", home / "moved")
    run(*make, "uninstall", *staged)

    pip = [sys.executable, "-m", "pip"]
    quick = os.environ | {"CFLAGS": "-O0"}
    run(*pip, "wheel", source, "-w", home, env=quick)
    run(*pip, "install", *home.glob("*.whl"), "--target", home / "from-wheel")
    run(*pip, "install", f"git+{checkout.as_uri()}", "--target", home / "from-git", env=quick)
    shutil.rmtree(checkout)
    shutil.rmtree(source)
    return home


@pytest.fixture(scope="module")
def expected():
    return run(PROGRAM, CAT).stdout


def test_the_command_finds_its_model_wherever_the_tree_is(home, expected):
    Path("link").symlink_to(home / "moved/usr/bin/caption")
    assert run(home / "prefix/bin/caption", CAT).stdout == run("./link", CAT).stdout == expected
    assert "Hund" in run(home / "moved/usr/bin/caption-translate", "A dog runs.").stdout
    assert (home / "prefix/share/man/man1/caption.1").exists()


def test_every_installed_form_has_caption_find(home):
    assert (home / "prefix/share/man/man1/caption-find.1").exists()
    for folder in ("moved/usr", "from-wheel"):
        env = {"PYTHONPATH": str(home / folder), "HOME": os.getcwd()}
        done = run(home / folder / "bin/caption-find", "a cat", ".", env=env, status=2)
        assert "caption --pull siglip2-transformer" in done.stderr


def test_the_probes_are_installed_with_their_models(home):
    for models in (home / "prefix/share/caption/models", home / "from-wheel/caption/models"):
        assert (models / "siglip-transformer.probes.json").exists()


def test_every_installed_form_finds_its_decoder(home):
    """Only a decoder in a process of its own has a limit to be over."""
    dots = '<circle r="9"/>' * 100_000
    Path("a.svg").write_text(f'<svg xmlns="http://www.w3.org/2000/svg">{dots}</svg>')
    libraries = "-lcjson -ljpeg -lwebpdemux -lwebp -lutf8proc -lm".split()
    static = [CLIENT, f"-I{home}/prefix/include", home / "prefix/lib/libcaption.a", *libraries]
    run("cc", *static, "-o", "client")
    python = [sys.executable, "-S", "-c", "import caption; caption.Captioner().caption('a.svg')"]
    env = {"CAPTION_DECODE_MEGABYTES": "1", "PYTHONPATH": str(home / "from-wheel")}
    for command in ([home / "moved/usr/bin/caption", "a.svg"], ["./client", "a.svg"], python):
        assert "over the limit" in run(*command, env=env, status=1).stderr


def test_uninstall_leaves_no_file(home):
    assert len(files_under(home / "moved")) > 8 and files_under(home / "staged root") == []


@pytest.mark.parametrize("static", [False, True])
def test_a_c_client_links_and_captions(home, expected, static):
    lib = home / "prefix/lib"
    query = ["pkg-config", "--cflags", "--libs", *["--static"] * static, "caption"]
    flags = run(*query, env={**os.environ, "PKG_CONFIG_PATH": str(lib / "pkgconfig")}).stdout
    flags = flags.replace("-lcaption", "-l:libcaption.a") if static else flags
    run("cc", "-Wall", "-Wextra", "-Werror", CLIENT, *flags.split(), "-o", "client")
    assert (
        run("./client", CAT, env={} if static else {"LD_LIBRARY_PATH": str(lib)}).stdout == expected
    )


def test_the_libraries_export_only_the_public_names(home):
    header = (ROOT / "src/caption.h").read_text()
    for flag, name in {"-D": "libcaption.so", "-g": "libcaption.a"}.items():
        symbols = run("nm", flag, "--defined-only", "-j", home / "prefix/lib" / name).stdout.split()
        assert len(symbols) > 30 and [s for s in symbols if f"{s}(" not in header] == []


@pytest.mark.parametrize("folder", ["from-wheel", "from-git"])
def test_the_binding_captions_with_nothing_else_installed(home, expected, folder):
    assert (
        run(sys.executable, "-S", "-c", SCRIPT, env={"PYTHONPATH": str(home / folder)}).stdout
        == expected
    )
    assert (home / folder / "caption/py.typed").exists()


@pytest.mark.parametrize("folder", ["prefix", "from-git"])
def test_an_installed_copy_pulls_captions_and_serves(home, folder, users_cache, tmp_path):
    env = users_cache | {"XDG_CACHE_HOME": str(tmp_path), "PYTHONPATH": str(home / folder)}
    command = home / folder / "bin/caption"
    pull = subprocess.run([command, "--pull", "siglip-transformer"], env=env, capture_output=True)
    if pull.returncode != 0 and not os.environ.get("CI"):
        pytest.skip(f"the model cannot be pulled: {pull.stderr.decode()}")
    assert pull.returncode == 0, pull.stderr
    (record,) = json.loads(run(command, CAT, "--json", env=env).stdout)
    assert record["model"] == "siglip-transformer" and "cat" in record["caption"]
    with Server(program=command.with_name("caption-serve"), env=env) as server:
        assert server.json("/caption", CAT.read_bytes())["caption"] == record["caption"]
