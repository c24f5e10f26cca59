"""Hooks."""

from mmsid.engine.hooks.seeding import EpochSeedHook

__all__ = ["EpochSeedHook"]
