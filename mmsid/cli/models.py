"""List the models that --model takes by name."""

import argparse
import textwrap


def add_arguments(parser: argparse.ArgumentParser) -> None:
    pass


def run(args: argparse.Namespace) -> None:
    from mmsid.scoring.zoo import DEFAULT, ZOO

    for name, entry in ZOO.items():
        print(f"{name}{' (the default)' if name == DEFAULT else ''}")
        for field in ("purpose", "preprocessing", "limits", "licence", "source"):
            lines = textwrap.wrap(
                getattr(entry, field), 63, break_long_words=False, break_on_hyphens=False
            )
            print(f"  {field:<15}" + f"\n{'':17}".join(lines))
        print()
    print("No face model ships. Train one with `mmsid train acmf_selfblend`.")
