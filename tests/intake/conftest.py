"""Builds hand-ins from dictionaries. A dictionary as a value is a zip of its own."""

import io
import json
import zipfile
from pathlib import Path

import pytest


class Build:
    def __init__(self, root: Path) -> None:
        self.root = root

    @staticmethod
    def notebook(*code: str, **top: object) -> str:
        cells = [{"cell_type": "code", "source": source.splitlines(True)} for source in code]
        return json.dumps({"cells": cells, "nbformat": 4, **top}, indent=1)

    @classmethod
    def data(cls, content, method=zipfile.ZIP_DEFLATED) -> bytes:
        if not isinstance(content, dict):
            return content.encode() if isinstance(content, str) else content
        buffer = io.BytesIO()
        with zipfile.ZipFile(buffer, "w", method) as archive:
            for name, member in content.items():
                archive.writestr(name, cls.data(member))
        return buffer.getvalue()

    def file(self, name: str, content) -> Path:
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(self.data(content))
        return path

    def folder(self, files: dict) -> Path:
        for name, content in files.items():
            self.file(f"work/{name}", content)
        return self.root / "work"

    def zip(self, files: dict) -> Path:
        return self.file("work.zip", files)


@pytest.fixture
def build(tmp_path: Path) -> Build:
    return Build(tmp_path)


@pytest.fixture(params=["folder", "zip"])
def pack(request: pytest.FixtureRequest, build: Build):
    """The same files as a folder and as a zip, which must read alike."""
    return getattr(build, request.param)
