# For rattler-build; see doc/installing.md.
package:
  name: mpitrace
  version: 0.1.0

source:
  - path: ../../..
    target_directory: mpitrace
  # conda-forge has no OTF2, so it is built here and linked statically.
  - if: env.exists("OTF2_TARBALL")
    then:
      path: ${{ env.get("OTF2_TARBALL") }}
      target_directory: otf2
    else:
      url: https://perftools.pages.jsc.fz-juelich.de/cicd/otf2/tags/otf2-3.0.3/otf2-3.0.3.tar.gz
      sha256: 18a3905f7917340387e3edc8e5766f31ab1af41f4ecc5665da6c769ca21c4ee8
      target_directory: otf2

build:
  number: 0
  string: mpi_${{ mpi }}_h${{ hash }}_0
  skip: not linux
  script: build.sh

requirements:
  build:
    - ${{ compiler('c') }}
    - ${{ compiler('cxx') }} # for OTF2's tools, which are not packaged
    - ${{ compiler('fortran') }}
    - ${{ stdlib('c') }}
    - autoconf
    - automake
    - libtool
    - make
    - pkg-config
    - python >=3.8
    - llvm-openmp # only for omp-tools.h
  host:
    - ${{ mpi }}
    - elfutils
    - jansson >=2.11
    - libhwloc >=2.1,<3
    - libxml2-devel # hwloc.pc names it
    - liblzma-devel # libdw.pc names it
    - zlib
  ignore_run_exports:
    from_package:
      - ${{ compiler('cxx') }}
      - ${{ compiler('fortran') }}
      - libxml2-devel
      - liblzma-devel
      - llvm-openmp

tests:
  - script:
      # A build machine may have one CPU, no network and only root.
      - export OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1
      - export OMPI_MCA_pml=ob1 OMPI_MCA_btl=self,sm OMPI_MCA_oob_tcp_if_include=lo
      - export PRTE_MCA_rmaps_default_mapping_policy=:oversubscribe
      - export HYDRA_IFACE=lo UCX_TLS=sm,self FI_PROVIDER=shm
      - mpicc -g -O2 "$PREFIX/share/doc/mpitrace/example/pairs.c" -o pairs
      - timeout 120 mpitrace --dir trace mpiexec -n 2 ./pairs </dev/null
      - mpitrace-stats --report call-sites trace | grep 'MPI_Allreduce.*pairs.c:'
    requirements:
      run:
        - ${{ compiler('c') }}

about:
  summary: Records the MPI calls of a parallel program as OTF2, and reports who waits for whom
  license: MIT AND BSD-3-Clause
  license_file:
    - mpitrace/LICENSE
    - otf2/COPYING
