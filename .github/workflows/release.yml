# Builds both installers, installs each on a clean runner, and chats with a real model there.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

env:
  # Compiled ahead of time for these, beside the SPIR-V that serves every other card.
  ARCLIGHT_SYCL_TARGETS: acm-g10,bmg-g21,bmg-g31

jobs:
  linux:
    runs-on: ubuntu-24.04
    container: debian:12 # what it builds also runs on Ubuntu 22.04, and the build checks that
    steps:
      - uses: actions/checkout@v4
      - name: Install the compilers and Qt's libraries
        env:
          NVIDIA: https://developer.download.nvidia.com/compute/cuda/repos/debian12/x86_64
        run: |
          apt-get update
          apt-get install -y ca-certificates curl python3
          curl -fsSL -o /tmp/cuda-keyring.deb "$NVIDIA/cuda-keyring_1.1-1_all.deb"
          dpkg -i /tmp/cuda-keyring.deb
          apt-get update
          python3 -m installers.system | xargs apt-get install -y cuda-nvcc-13-0 cuda-cudart-dev-13-0
          echo /usr/local/cuda-13.0/bin >> "$GITHUB_PATH"
          python3 -m installers.arc_check.ocloc /usr/local/bin
      - run: python3 -m installers.package
        env:
          ARCLIGHT_RELEASES_URL: ${{ github.api_url }}/repos/${{ github.repository }}/releases
      - uses: actions/upload-artifact@v4
        with:
          name: linux
          path: |
            dist/*.deb
            dist/*.tar.gz

  windows:
    runs-on: windows-2022
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - run: choco install nsis --no-progress
      - name: Install oneAPI, which has Intel's GPU compiler
        env:
          SOURCE: https://registrationcenter-download.intel.com/akdlm/IRC_NAS/b60765d1-2b85-4e85-86b6-cb0e9563a699
        run: |
          curl.exe -fsSL -o "$env:RUNNER_TEMP\oneapi.exe" "$env:SOURCE/intel-deep-learning-essentials-2025.3.3.18_offline.exe"
          Start-Process "$env:RUNNER_TEMP\oneapi.exe" "-s -a --silent --eula accept" -Wait
      - name: Install NVIDIA's compiler
        env:
          SOURCE: https://developer.download.nvidia.com/compute/cuda/13.0.2/network_installers
        run: |
          curl.exe -fsSL -o "$env:RUNNER_TEMP\cuda.exe" "$env:SOURCE/cuda_13.0.2_windows_network.exe"
          Start-Process "$env:RUNNER_TEMP\cuda.exe" "-s nvcc_13.0 crt_13.0 nvvm_13.0 cudart_13.0 thrust_13.0" -Wait
          Add-Content $env:GITHUB_PATH "$env:ProgramFiles\NVIDIA GPU Computing Toolkit\CUDA\v13.0\bin"
      - run: installers\windows\build.cmd
        shell: cmd
        env:
          ARCLIGHT_RELEASES_URL: ${{ github.api_url }}/repos/${{ github.repository }}/releases
      - uses: actions/upload-artifact@v4
        with:
          name: windows
          path: dist/*-setup.exe

  try-linux:
    needs: linux
    runs-on: ubuntu-24.04
    strategy:
      matrix:
        include:
          - { system: "ubuntu:22.04", python: python3.11 }
          - { system: "ubuntu:24.04", python: python3 }
          - { system: "debian:12", python: python3 }
          - { system: "debian:13", python: python3 }
    container: ${{ matrix.system }}
    env:
      DEBIAN_FRONTEND: noninteractive
    steps:
      - uses: actions/checkout@v4
      - uses: actions/download-artifact@v4
        with:
          name: linux
          path: dist
      - run: apt-get update && apt-get install -y --no-install-recommends ./dist/*.deb ${{ matrix.python }}
      - run: ${{ matrix.python }} -m installers.smoke /usr/bin/arclight
      - run: apt-get purge -y arclight

  try-windows:
    needs: windows
    runs-on: windows-2022
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-python@v5
        with:
          python-version: "3.11"
      - uses: actions/download-artifact@v4
        with:
          name: windows
          path: dist
      - run: Start-Process (Get-Item dist\*-setup.exe) /S -Wait
      - run: python -m installers.smoke "$env:LOCALAPPDATA\Programs\Arclight\arclight.exe"
      - run: Start-Process "$env:LOCALAPPDATA\Programs\Arclight\uninstall.exe" /S -Wait

  publish:
    if: github.ref_type == 'tag'
    needs: [try-linux, try-windows]
    runs-on: ubuntu-24.04
    permissions:
      contents: write
    steps:
      - uses: actions/download-artifact@v4
        with:
          path: dist
          merge-multiple: true
      - run: gh release create "$GITHUB_REF_NAME" dist/* --draft --repo "$GITHUB_REPOSITORY"
        env:
          GH_TOKEN: ${{ github.token }}
