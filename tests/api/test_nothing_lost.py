"""No output replaces an unrelated file, and a fault of the machine gives one message and no verdict."""

import json
import os
import select
import signal
import subprocess
import sys
from contextlib import suppress
from pathlib import Path

import pytest

import treelemma
from treelemma import InputError

pytestmark = pytest.mark.skipif(
    sys.platform != "linux", reason="needs /dev/full, file-size limits and signals"
)

MAIN = "from treelemma.commands import main; main()"
LONG = "n" * 300
EXPORTS = ["--html", "--dot", "--prov"]


@pytest.fixture(autouse=True)
def library(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    write_library()


def write_library(**fields):
    claim = {"id": "a", "kind": "axiom", "statement_origin": "original", **fields}
    Path("library.json").write_text(json.dumps({"claims": [claim]}))


def python(code, *arguments, most_bytes=None, **options):
    if most_bytes:
        code = f"import resource; resource.setrlimit(resource.RLIMIT_FSIZE, ({most_bytes},) * 2); {code}"
    options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, "text": True, **options}
    return subprocess.run([sys.executable, "-B", "-c", code, *arguments], **options)


@pytest.mark.parametrize("option", EXPORTS)
@pytest.mark.parametrize(
    "content", ["x,y\n1,2\n", "<!doctype html><title>Mine</title>", "digraph { a }", "{}"]
)
def test_an_unrelated_file_is_kept(cli, option, content):
    Path("mine").write_text(content)
    ran = cli("provenance", "library.json", option, "mine")
    assert (ran.code, Path("mine").read_text()) == (2, content)
    assert "would be overwritten" in ran.err


def test_python_keeps_an_unrelated_file_too():
    with pytest.raises(InputError, match="not a page that treelemma wrote"):
        treelemma.provenance("library.json").write_html("library.json")


@pytest.mark.parametrize("first", EXPORTS)
@pytest.mark.parametrize("second", EXPORTS)
def test_only_an_empty_file_or_one_of_the_same_kind_is_replaced(cli, first, second):
    Path("out").touch()
    assert cli("provenance", "library.json", first, "out").code == 0
    write_library(id="changed")
    assert cli("provenance", "library.json", second, "out").code == (0 if first == second else 2)


@pytest.mark.parametrize(
    ("option", "opening"),
    [
        ("--html", '<!doctype html>\n<html lang="en">\n<head>\n<title>Report · treelemma</title>\n'),
        ("--dot", "digraph claims {\n  rankdir=LR;\n"),
        ("--dot", "digraph claims {\r\n  rankdir=LR;\r\n"),
        ("--prov", '{"prefix": {"claim": "urn:treelemma:claim:", "source": "urn:treelemma:source:"}, '),
    ],
)
def test_what_the_first_release_wrote_is_replaced(cli, option, opening):
    Path("out").write_bytes(opening.encode())
    assert cli("provenance", "library.json", option, "out").code == 0


def test_solver_queries_replace_only_their_like():
    report = treelemma.check("doubling")
    for _ in range(2):
        report.write_smtlib("queries")
    first, *others = sorted(Path("queries").iterdir(), reverse=True)
    first.write_text("; mine: keep\n")
    for path in others:
        path.unlink()
    with pytest.raises(InputError, match="would be overwritten"):
        report.write_smtlib("queries")
    assert (list(Path("queries").iterdir()), first.read_text()) == ([first], "; mine: keep\n")


def test_a_link_is_followed_and_the_mode_is_kept(cli):
    Path("link").symlink_to("page")
    assert cli("provenance", "library.json", "--html", "link").code == 0
    Path("page").chmod(0o604)
    write_library(kind=None, id="changed")
    cli("provenance", "library.json", "--html", "link")
    assert Path("link").is_symlink()
    assert "changed" in Path("page").read_text(encoding="utf-8")
    assert Path("page").stat().st_mode & 0o777 == 0o604


def test_a_pipe_is_written_to_and_stays(cli):
    os.mkfifo("pipe")
    with open(os.open("pipe", os.O_RDONLY | os.O_NONBLOCK), "rb") as pipe:
        assert cli("provenance", "library.json", "--dot", "pipe").code == 0
        assert pipe.read().startswith(b"digraph")
    assert Path("pipe").is_fifo()


def test_a_full_disk_leaves_every_earlier_file_whole():
    Path("small").write_text("old")
    Path("large").write_text("old")
    code = (
        "from pathlib import Path; from treelemma.output_files import FileKind, write_together;"
        "write_together({Path('small'): 'new', Path('large'): 'new' * 999}, FileKind('', 'old'))"
    )
    assert "InputError: Cannot write large" in python(code, most_bytes=100).stderr
    assert Path("small").read_text() == Path("large").read_text() == "old"
    assert sorted(os.listdir()) == ["large", "library.json", "small"]


@pytest.mark.parametrize("options", [[], ["--json"], ["--help"]])
def test_a_full_standard_output_gives_one_message(options):
    with open("/dev/full", "w") as full:
        ran = python(MAIN, "provenance", "library.json", *options, stdout=full)
    assert (ran.returncode, ran.stderr.count("\n")) == (2, 1)
    assert "No space left" in ran.stderr


def test_a_full_standard_error_keeps_the_exit_code():
    with open("/dev/full", "w") as full:
        assert python(MAIN, "provenance", "library.json", stdout=full, stderr=full).returncode == 2


@pytest.mark.parametrize(
    "line",
    [
        ["provenance", LONG],
        ["provenance", "library.json", "--html", LONG],
        ["provenance", "library.json", "--dot", f"{LONG}/a"],
        ["show", "--claims", f"{LONG}.py"],
        ["audit", LONG],
        ["splits", LONG, "--target", "y"],
        ["check", "doubling", "--html", LONG],
    ],
    ids=lambda line: " ".join(line).replace(LONG, "long"),
)
def test_a_name_that_is_too_long_gives_one_message(cli, line):
    ran = cli(*line)
    assert (ran.code, ran.err.count("\n")) == (2, 1)
    assert LONG in ran.err


@pytest.mark.parametrize("fields", [{"id": "a\ud800"}, {"depends_on": ["a\ud800"]}])
def test_a_lone_surrogate_in_an_id_is_refused(cli, fields):
    write_library(**fields)
    ran = cli("provenance", "library.json", "--prov", "out")
    assert ran.code == 2
    assert r"'a\ud800' holds half of a surrogate pair" in ran.err


def test_a_lone_surrogate_in_other_text_is_written(cli):
    write_library(proof_origin="\ud800", sources=[{"citation": "\udfff"}])
    cli("provenance", "library.json", "--prov", "prov", "--html", "page")
    assert "\ufffd" in Path("page").read_text(encoding="utf-8")
    assert {"prov:label": "\udfff"} in json.loads(Path("prov").read_bytes())["entity"].values()


@pytest.mark.parametrize(
    ("error", "code"), [(MemoryError(), 2), (OSError(5, "I/O error"), 2), (KeyError(), 70)]
)
def test_no_failure_exits_as_a_verdict_does(cli, monkeypatch, error, code):
    def fail(_):
        raise error

    monkeypatch.setattr("treelemma.jobs.provenance.entries_in", fail)
    ran = cli("provenance", "library.json")
    assert (ran.code, "Traceback" in ran.err) == (code, code == 70)


def test_a_full_cache_neither_stops_a_kernel_nor_revives_an_older_one(monkeypatch):
    def answer(**options):
        ran = python("import kernel; print(kernel.answer(), len(kernel.answer.stats.cache_hits))", **options)
        return ran.stdout.strip() or ran.stderr

    monkeypatch.setenv("NUMBA_CACHE_DIR", os.path.abspath("cache"))
    source = "from treelemma.impl.compiling import jit\n@jit()\ndef answer(): return {}\n"
    Path("kernel.py").write_text(source.format(1))
    assert answer() == "1 0"
    Path("kernel.py").write_text(source.format(22))
    # There is room for the index, and none for the machine code.
    assert answer(most_bytes=next(Path("cache").rglob("*.nbi")).stat().st_size + 200) == "22 0"
    assert [answer(), answer()] == ["22 0", "22 1"]


def test_workers_end_with_a_parent_that_is_terminated():
    code = (
        "import joblib, os, time; from treelemma.impl.workers import in_workers\n"
        "joblib.cpu_count = lambda: 2\n"
        "list(in_workers(lambda _: (os.write(1, b'%d\\n' % os.getpid()), time.sleep(600)), 'ab'))"
    )
    with subprocess.Popen([sys.executable, "-c", code], stdout=subprocess.PIPE) as parent:
        workers = [int(parent.stdout.readline()) for _ in range(2)]
        parent.terminate()
        # The pipe ends only once every process that shares it has.
        has_ended = select.select([parent.stdout], [], [], 60)[0]
        for worker in [] if has_ended else workers:
            with suppress(ProcessLookupError):
                os.kill(worker, signal.SIGKILL)
    assert has_ended
