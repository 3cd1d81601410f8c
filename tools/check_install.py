"""Install the wheel, the sdist and the git URL into clean environments, and use each.

Name the Pythons to try: `python tools/check_install.py python3.11 python3.13`. The git URL
installs the last commit. This downloads every dependency, so it is not part of `make test`.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

ROOT = Path(__file__).resolve().parents[1]
RIVER = "import mlbn_nb; mlbn_nb.chain(4).sample(300, rng=0).add_prefix('g').to_csv('river.csv')"


def use(python: str, source: str, folder: Path) -> None:
    """Install `source`, run the paper's notebooks from a copy, and learn a small river."""

    def run(*command: str | Path) -> str:
        return subprocess.check_output(command, cwd=folder, text=True)

    run(python, "-m", "venv", "env")
    programs = folder / "env" / "bin"
    run(programs / "pip", "install", "--quiet", source)
    run(programs / "mlbn", "paper", "paper", "--version")  # JupyterLab prints that, and exits
    run(programs / "python", ROOT / "tools" / "notebooks.py", "test", *folder.glob("paper/*.ipynb"))
    run(programs / "python", "-c", RIVER)
    edges = {
        tuple(line.split(",")[:2]) for line in run(programs / "mlbn", "learn", "river.csv").split()
    }
    if edges != {("source", "target"), ("g1", "g2"), ("g2", "g3"), ("g3", "g4")}:
        sys.exit(f"mlbn learn found {edges}")


def main() -> None:
    """Build the distributions, and try each on each Python."""
    with tempfile.TemporaryDirectory() as dist:
        build = [sys.executable, "-m", "build", "--quiet", "--outdir", dist]
        subprocess.run(build, cwd=ROOT, check=True)
        for python in sys.argv[1:] or [sys.executable]:
            for source in [*map(str, sorted(Path(dist).iterdir())), f"git+{ROOT.as_uri()}"]:
                with tempfile.TemporaryDirectory() as folder:
                    use(python, source, Path(folder))
                print(f"{Path(source).name} works on {python}", flush=True)


if __name__ == "__main__":
    main()
