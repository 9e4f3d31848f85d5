"""Readers for users' own files."""

from .photos import read_photo

__all__ = ["read_photo"]
