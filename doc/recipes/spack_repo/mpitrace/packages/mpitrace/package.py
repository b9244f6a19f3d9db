# Spack's modules exist only inside Spack.
# mypy: ignore-errors
import os

from spack.package import conflicts, depends_on, license, variant, version
from spack_repo.builtin.build_systems.autotools import AutotoolsPackage


class Mpitrace(AutotoolsPackage):
    """Records the MPI calls of a parallel program as OTF2, and reports who waits for whom."""

    license("MIT")

    # From a checkout with spack dev-build, or from the tarball of make dist in the current folder.
    url = f"file://{os.getcwd()}/mpitrace-0.1.0.tar.gz"
    manual_download = True
    version("0.1.0")

    variant("fortran", default=True, description="Trace Fortran programs")
    variant("openmp", default=True, description="Record OpenMP through OMPT")

    depends_on("c", type="build")
    depends_on("fortran", type="build", when="+fortran")
    depends_on("autoconf@2.69:", type="build")
    depends_on("automake@1.15:", type="build")
    depends_on("libtool", type="build")
    depends_on("m4", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("python@3.8:", type="build")
    depends_on("llvm-openmp", type="build", when="+openmp")

    depends_on("mpi")
    depends_on("otf2@3:")
    depends_on("zlib-api")
    depends_on("elfutils")
    depends_on("jansson@2.11:")
    depends_on("hwloc@2.1:2")

    conflicts("platform=darwin", msg="mpitrace needs Linux")

    def configure_args(self) -> list:
        mpi = self.spec["mpi"]
        fortran = mpi.mpifc if self.spec.satisfies("+fortran") else "no"
        openmp = "no"
        if self.spec.satisfies("+openmp"):
            openmp = self.spec["llvm-openmp"].prefix.include
        return [f"MPICC={mpi.mpicc}", f"MPIFC={fortran}", f"--with-ompt={openmp}"]
