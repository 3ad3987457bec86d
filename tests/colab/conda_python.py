"""Installs conda-forge's build of Colab's Python in the folder given, with no need for conda."""

import asyncio
import sys

from rattler import VirtualPackage, install, solve


async def main(folder):
    wanted = ["python=3.13", "pip"]
    packages = await solve(["conda-forge"], wanted, virtual_packages=VirtualPackage.detect())
    await install(packages, target_prefix=folder, show_progress=False)


if __name__ == "__main__":
    asyncio.run(main(sys.argv[1]))
