"""The compiled kernels. Without a C++ compiler the package installs too, and decodes with torch."""

import platform
from glob import glob

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext


class BuildKernels(build_ext):
    def build_extensions(self):
        if self.compiler.compiler_type == "msvc":  # It has no vector extensions.
            print("LeCA's kernels need GCC or Clang, so they are left out.")
            self.extensions.clear()
        else:
            super().build_extensions()


# leca.inference.compiled loads them only on a processor that has these instructions.
vectors = ["-mavx2", "-mfma"] if platform.machine() == "x86_64" else []
kernels = Extension(
    "leca.inference._kernels",
    ["leca/inference/kernels/module.cpp"],
    depends=sorted(glob("leca/inference/kernels/*.h")),
    extra_compile_args=["-std=c++17", "-O3", "-g0", "-fno-math-errno", *vectors],
    define_macros=[("Py_LIMITED_API", "0x030A0000")],
    py_limited_api=True,
    optional=True,
)
setup(
    ext_modules=[kernels],
    cmdclass={"build_ext": BuildKernels},
    options={"bdist_wheel": {"py_limited_api": "cp310"}},
)
