"""Find the configs that ship with the package."""

from pathlib import Path

from mmsid.errors import require


def config_path(name: str) -> str:
    """Return the file of a shipped config, such as ``safe_folder``.

    Another project inherits from it with
    ``_base_ = [__import__('mmsid').config_path('safe_folder')]``.
    """
    package = Path(__file__).parent
    # A wheel holds the configs inside the package; a checkout holds them beside it.
    folder = package / "configs" if (package / "configs").is_dir() else package.parent / "configs"
    files = {file.stem: file for file in sorted(folder.glob("[!_]*/*.py"))}
    stem = name.removesuffix(".py")
    require(stem in files, f"There is no config '{name}'. Shipped configs: {', '.join(files)}.")
    return str(files[stem])
