"""The package runs away from the checkout, with only the dependencies that it declares."""

import shutil
import subprocess
import sys
import zipfile
from pathlib import Path

from hack.cluster import REPOSITORY

UV = Path(sys.executable).with_name("uv")
PINS = ("--constraint", REPOSITORY / "requirements.txt")


def run(*command, cwd, env=None):
    result = subprocess.run(command, cwd=cwd, env=env, capture_output=True, text=True, check=False)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_the_wheel_and_a_git_url_install_the_same_working_commands(ns, make_operator, tmp_path):
    # A repository of its own, so that uncommitted changes are tested too.
    source, python = tmp_path / "source", tmp_path / "venv/bin/python"
    caches = shutil.ignore_patterns("__pycache__")
    shutil.copytree(REPOSITORY / "operator", source / "operator", ignore=caches)
    for name in ("pyproject.toml", "README.md", ".gitignore"):
        shutil.copy(REPOSITORY / name, source)
    author = ("-c", "user.name=test", "-c", "user.email=test@example.com")
    run("git", "init", cwd=source)
    run("git", "add", ".", cwd=source)
    run("git", *author, "commit", "--no-gpg-sign", "--no-verify", "-m", "test", cwd=source)

    run(UV, "build", "--wheel", "--python", sys.executable, "-o", tmp_path, cwd=source)
    [wheel] = tmp_path.glob("foo_operator-*.whl")
    run(UV, "venv", "--python", sys.executable, "venv", cwd=tmp_path)
    install = (UV, "pip", "install", "--python", python)
    run(*install, *PINS, wheel, cwd=tmp_path)
    run(*install, "--no-deps", "--target", "from-git", f"git+{source.as_uri()}", cwd=tmp_path)
    shutil.rmtree(source)

    with zipfile.ZipFile(wheel) as archive:
        files = [name for name in archive.namelist() if ".dist-info/" not in name]
        assert {name.split("/")[0] for name in files} == {"foo_operator"}
        for name in files:
            assert (tmp_path / "from-git" / name).read_bytes() == archive.read(name)
    assert {"foo-operator", "kubectl-foo"} <= {p.name for p in tmp_path.glob("from-git/bin/*")}

    operator = make_operator()
    operator.command[:3] = [str(python.with_name("foo-operator"))]
    operator.env.pop("PYTHONPATH", None)
    operator.start()
    ns.foo("shop")
    ns.wait_for("shop")
    assert operator.stop() == 0
    env = operator.env | {"KUBECONFIG": str(ns.kubeconfig)}
    assert "Synced" in run(python.with_name("kubectl-foo"), "status", "shop", cwd=tmp_path, env=env)
