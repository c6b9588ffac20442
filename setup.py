"""Compiles the kernel. Everything else about the package is in pyproject.toml."""

import gc
import os
import sysconfig
from pathlib import Path

from Cython.Build import cythonize
from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

# The fingerprint scan needs the popcount instruction, which compilers do not assume on x86.
FLAGS = ["-O3", "-g0", *(["-mpopcnt"] if sysconfig.get_platform().endswith("x86_64") else [])]

gc.set_threshold(200_000)  # or Cython spends a quarter of its time collecting garbage


class BuildKernel(build_ext):
    """Runs Cython only when the kernel is built, and not for an sdist or for the package's metadata."""

    def run(self) -> None:
        translated = cythonize(
            self.extensions,
            nthreads=self.parallel,
            build_dir="build/cython",
            compiler_directives={"language_level": 3, "boundscheck": False, "cdivision": True},
        )
        sources = {extension.name: extension.sources for extension in translated}
        for extension in self.extensions:
            extension.sources = sources[extension.name]
        super().run()


# Cython's worker processes may import this file.
if __name__ == "__main__":
    setup(
        ext_modules=[
            Extension(".".join(source.with_suffix("").parts), [source.as_posix()], extra_compile_args=FLAGS)
            for source in sorted(Path("logsim/kernel").glob("*.pyx"))
        ],
        cmdclass={"build_ext": BuildKernel},
        options={"build_ext": {"parallel": os.cpu_count()}},
    )
