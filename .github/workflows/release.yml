name: Release

on:
  push:
    tags: ["v[0-9]*"]
  # A rehearsal on a branch, which builds and tries everything, and publishes nothing.
  workflow_dispatch:

permissions:
  contents: read

jobs:
  checks:
    uses: ./.github/workflows/checks.yml

  archive:
    name: Archive on ${{ matrix.runner }}
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    container: rust:1.95-bookworm
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - name: Build and pack
        run: .github/archive.sh "$(.github/build-static.sh)" dist
      - name: Try it
        run: |
          tar --extract --strip-components 1 --directory "$RUNNER_TEMP" --file dist/*.tar.gz
          "$RUNNER_TEMP/bin/brc" sample/requests.csv
      - name: Check that the tag names this version
        if: github.ref_type == 'tag'
        run: test "$("$RUNNER_TEMP/bin/brc-coord" --version)" = "brc-coord ${GITHUB_REF_NAME#v}"
      - uses: actions/upload-artifact@v4
        with:
          name: archive-${{ runner.arch }}
          path: dist
          if-no-files-found: error

  wheel:
    name: Wheel on ${{ matrix.runner }}
    strategy:
      matrix:
        runner: [ubuntu-24.04, ubuntu-24.04-arm]
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    steps:
      - uses: actions/checkout@v5
      - uses: PyO3/maturin-action@v1
        with:
          manylinux: "2_28"
          rust-toolchain: "1.95"
          args: --profile dist --out dist
      - name: Try it
        run: |
          python3 -m venv /tmp/fresh
          /tmp/fresh/bin/pip install dist/*.whl
          /tmp/fresh/bin/python -c 'import brc; print(brc.describe("sample/requests.csv"))'
      - uses: actions/upload-artifact@v4
        with:
          name: archive-wheel-${{ runner.arch }}
          path: dist
          if-no-files-found: error

  image:
    name: Image for ${{ matrix.arch }}
    needs: [checks, archive, wheel]
    strategy:
      matrix:
        include:
          - {runner: ubuntu-24.04, arch: amd64}
          - {runner: ubuntu-24.04-arm, arch: arm64}
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 45
    permissions:
      contents: read
      packages: write
    steps:
      - uses: actions/checkout@v5
      - run: docker build -f deploy/Dockerfile -t brc .
      - name: Try it
        run: docker run --rm -v "$PWD/sample:/sample:ro" brc brc-coord run /sample/measurements.txt
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - name: Push it
        if: github.ref_type == 'tag'
        run: |
          image="ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}-${{ matrix.arch }}"
          docker tag brc "$image"
          docker push "$image"

  publish:
    needs: image
    if: github.ref_type == 'tag'
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    permissions:
      contents: write
      packages: write
    steps:
      - uses: docker/login-action@v3
        with:
          registry: ghcr.io
          username: ${{ github.actor }}
          password: ${{ github.token }}
      - name: Join the images under one tag
        run: |
          image="ghcr.io/${GITHUB_REPOSITORY,,}:${GITHUB_REF_NAME#v}"
          docker buildx imagetools create --tag "$image" "$image-amd64" "$image-arm64"
      - uses: actions/download-artifact@v5
        with:
          pattern: archive-*
          merge-multiple: true
      - name: Make the release
        env:
          GH_REPO: ${{ github.repository }}
          GH_TOKEN: ${{ github.token }}
        run: |
          sha256sum -- *.tar.gz *.whl > SHA256SUMS
          gh release create "$GITHUB_REF_NAME" --verify-tag --generate-notes -- *.tar.gz *.whl SHA256SUMS
