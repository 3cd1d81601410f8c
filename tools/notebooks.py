"""Keep the notebooks' stored outputs and their exported modules up to date.

python tools/notebooks.py run [NOTEBOOK ...]   run notebooks and store what they show
python tools/notebooks.py check                fail if mlbn_nb/ is not what nbs/ exports
"""

import argparse
import filecmp
import shutil
import subprocess
import sys
import tempfile
from pathlib import Path

import nbformat
from nbclient import NotebookClient

ROOT = Path(__file__).resolve().parents[1]
KERNEL = {"display_name": "Python 3", "language": "python", "name": "python3"}
LIVE_WIDGET = "application/vnd.jupyter.widget-view+json"


def run(path: Path) -> None:
    """Run a notebook and store the outputs that mean something without a kernel."""
    notebook = nbformat.read(path, as_version=4)
    NotebookClient(
        notebook,
        kernel_name="python3",
        coalesce_streams=True,
        resources={"metadata": {"path": path.parent}},
        extra_arguments=["--log-level=ERROR"],
    ).execute()
    notebook.metadata = {"kernelspec": KERNEL, "language_info": {"name": "python"}}
    for cell in notebook.cells:
        cell.metadata = {}
        if cell.cell_type == "code":
            cell.execution_count = None
            # Explorers carry a still picture beside the live view; progress bars carry none.
            cell.outputs = [out for out in cell.outputs if not only_live(out.get("data", {}))]
            for output in cell.outputs:
                output.get("data", {}).pop(LIVE_WIDGET, None)
                if "execution_count" in output:
                    output.execution_count = None
                if output.get("name") == "stderr":
                    print(f"{path.name} wrote to standard error:\n{output.text}", file=sys.stderr)
    nbformat.write(notebook, path)


def only_live(data: dict[str, object]) -> bool:
    """Whether an output is a widget with nothing to show once the kernel is gone."""
    return set(data) == {LIVE_WIDGET, "text/plain"}


def stale_modules() -> list[str]:
    """The modules that a fresh export would add, change or leave out."""
    with tempfile.TemporaryDirectory() as folder:
        fresh = Path(folder, "mlbn_nb")
        fresh.mkdir()
        shutil.copytree(ROOT / "nbs", Path(folder, "nbs"))
        shutil.copy(ROOT / "pyproject.toml", folder)
        shutil.copy(ROOT / "mlbn_nb" / "__init__.py", fresh)
        subprocess.run([Path(sys.executable).with_name("nbdev-export")], cwd=folder, check=True)
        names = {file.name for side in (fresh, ROOT / "mlbn_nb") for file in side.glob("*.py")}
        _, changed, missing = filecmp.cmpfiles(fresh, ROOT / "mlbn_nb", names, shallow=False)
    return sorted(changed + missing)


def main() -> None:
    """Do what the command line asks."""
    parser = argparse.ArgumentParser(usage=__doc__)
    parser.add_argument("action", choices=["run", "check"])
    parser.add_argument("notebooks", nargs="*", type=Path)
    arguments = parser.parse_args()
    if arguments.action == "run":
        everything = [*ROOT.glob("nbs/*.ipynb"), *ROOT.glob("nbs/appendix/*.ipynb")]
        for path in arguments.notebooks or sorted(everything):
            run(path)
    elif stale := stale_modules():
        sys.exit(f"Out of step with nbs/: {', '.join(stale)}. Run `make export`.")


if __name__ == "__main__":
    main()
