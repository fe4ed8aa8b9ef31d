# rattler-build build --recipe python/recipe.yaml -c conda-forge
package:
  name: faro
  version: "0.1.0"

source:
  - path: ..
  # conda-forge has no libpg_query, so Debian's static library is linked in.
  - url: https://deb.debian.org/debian/pool/main/libp/libpg-query/libpg-query-dev_15-4.0.0-2_amd64.deb
    sha256: b7064021ec8452ff6faf9fb961f0142fa051654cc11973382e23a147e95c1b70
    file_name: libpg-query.deb

build:
  skip: not (linux and x86_64)
  script:
    - $AR x libpg-query.deb data.tar.xz && mkdir pg-query && tar -xf data.tar.xz -C pg-query
    - export CXXFLAGS="$CXXFLAGS -isystem $PWD/pg-query/usr/include"
    - export CMAKE_ARGS="$CMAKE_ARGS -DFARO_PG_QUERY=$PWD/pg-query/usr/lib/x86_64-linux-gnu/libpg_query.a"
    - python -m pip install . --no-deps --no-build-isolation -v

requirements:
  build: [cmake, gxx_linux-64 14.*, ninja, pkg-config, sysroot_linux-64 >=2.34, xz]
  host:
    - python
    - pip
    - nanobind
    - scikit-build-core
    - openmpi
    - brotli
    - bzip2
    - fast_float
    - flatbuffers
    - fmt
    - isa-l
    - libboost-devel
    - libdeflate
    - libiconv
    - liblzma-devel
    - libmd
    - libthrift
    - libutf8proc
    - lz4-c
    - nlohmann_json
    - protobuf-c
    - re2
    - snappy
    # Older builds bring a copy of fmt, which clashes with the package.
    - spdlog >=1.14
    - xxhash
    - zstd
  run: [python]
  # These are only headers.
  ignore_run_exports:
    from_package: [flatbuffers, protobuf-c]

tests:
  - script:
      - faro sql "select 1"
      - python -c "import faro; assert faro.sql('select 1').count() == 1"

about:
  summary: Sort, group, join and shuffle tables larger than memory, alone or under MPI
