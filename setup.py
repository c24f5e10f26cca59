"""Ship the top-level ``configs`` folder inside the package; pyproject.toml has the rest."""

from setuptools import find_namespace_packages, setup

code = find_namespace_packages(include=["mmsid", "mmsid.*"], exclude=["*.__pycache__"])
configs = [f"mmsid.configs.{name}" for name in find_namespace_packages("configs")]

setup(
    packages=[*code, "mmsid.configs", *configs],
    package_dir={"mmsid": "mmsid", "mmsid.configs": "configs"},
    package_data={"": ["*.md", "*.webp", "*.html", "*.safetensors", "py.typed"]},
)
