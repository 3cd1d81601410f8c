"""Build mlbn_nb from settings.ini, with the paper's notebooks inside the wheel."""

import shutil
from configparser import ConfigParser
from pathlib import Path

from setuptools import setup
from setuptools.command.build_py import build_py

settings = ConfigParser()
settings.read("settings.ini", encoding="utf-8")
package = settings["package"]


class BuildWithNotebooks(build_py):
    """Copy nbs/ into the built package, where `mlbn paper` looks for it."""

    def run(self) -> None:
        super().run()
        if not self.editable_mode:
            target = Path(self.build_lib, "mlbn_nb", "nbs")
            shutil.rmtree(target, ignore_errors=True)
            shutil.copytree("nbs", target, ignore=shutil.ignore_patterns(".*", "__pycache__"))


setup(
    version=package["version"],
    description=package["description"],
    author=package["author"],
    keywords=package["keywords"].split(),
    python_requires=package["python"],
    install_requires=package["requirements"].split(),
    extras_require={name: value.split() for name, value in settings["extras"].items()},
    entry_points={"console_scripts": [package["command"]]},
    cmdclass={"build_py": BuildWithNotebooks},
)
