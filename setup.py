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


def kernels(name, source, flags):
    return Extension(
        f"leca.inference.{name}",
        [f"leca/inference/kernels/{source}.cpp"],
        depends=sorted(glob("leca/inference/kernels/*")),
        extra_compile_args=["-std=c++17", "-O3", "-g0", "-fno-math-errno", *flags],
        define_macros=[("Py_LIMITED_API", "0x030A0000")],
        py_limited_api=True,
        optional=True,
    )


# leca.inference.extension loads a build only on a processor that has its instructions.
builds = [kernels("_kernels", "module", [])]
if platform.machine() in ("x86_64", "AMD64"):
    avx2 = ["-mavx2", "-mfma"]
    avx512 = [*avx2, *(f"-mavx512{part}" for part in ("f", "bw", "dq", "vl", "vnni"))]
    builds = [
        kernels("_kernels", "module", avx2),
        kernels("_kernels_avx512", "avx512", [*avx512, "-mprefer-vector-width=512"]),
    ]
setup(
    ext_modules=builds,
    cmdclass={"build_ext": BuildKernels},
    options={"bdist_wheel": {"py_limited_api": "cp310"}},
)
