"""Print the side-by-side table. `run.py NAME ...` runs speed_NAME.py alone."""

import importlib
import sys
from pathlib import Path

from harness import HEADER

if __name__ == "__main__":
    everything = [path.stem[6:] for path in sorted(Path(__file__).parent.glob("speed_*.py"))]
    for name in sys.argv[1:] or everything:
        module = importlib.import_module(f"speed_{name}")
        print(f"\n### {(module.__doc__ or name).splitlines()[0].rstrip('.')}\n\n{HEADER}")
        for row in module.rows():
            print(row, flush=True)
