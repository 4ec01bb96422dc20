"""What pyproject.toml cannot say: the experiment notebooks ship inside the package, but live with the others."""

from setuptools import find_packages, setup

EXPERIMENTS = "irostereo.resources.experiments"

setup(
    packages=[*find_packages(include=["irostereo*"]), EXPERIMENTS],
    package_dir={EXPERIMENTS: "nbs/experiments"},
    package_data={"irostereo": ["py.typed", "resources/**/*"], EXPERIMENTS: ["*.ipynb"]},
    include_package_data=False,
)
